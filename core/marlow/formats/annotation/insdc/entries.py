"""An annotation dealt out to its sequences, with a locus tag on each gene."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from marlow.data.annotation import Annotation, Gene, along
from marlow.data.cds_exceptions import Piece
from marlow.data.genetic_code import bases_along
from marlow.errors import MarlowError
from marlow.formats.annotation.bare_genes import bare_genes
from marlow.formats.annotation.details import OF_HEADER, Details
from marlow.formats.annotation.exception_tags import text_of, with_exceptions
from marlow.formats.annotation.gff3_output import CONTAMINANT
from marlow.formats.annotation.locus_tags import locus_tag_of
from marlow.formats.gff_row import row_of
from marlow.formats.modifiers import ORGANELLE, Modifiers, usual_name
from marlow.formats.sequence_names import some_names

_WHOLE_SEQUENCE = {"region", "chromosome", "contig", "supercontig", "scaffold"}

log = logging.getLogger(__name__)


@dataclass
class Entry:
    """One sequence, and all that is said of it."""

    name: str
    letters: bytes
    #: What its FASTA header says, as in `[topology=circular]`.
    modifiers: Mapping[str, str]
    #: By start. Each has a strand, a genetic code and a `locus_tag`.
    genes: list[Gene] = field(default_factory=list)
    circular: bool = False
    #: "mitochondrion", "chloroplast" and so on.
    organelle: str = ""
    #: Whether its `region` row says that it is not of the organism.
    contaminant: bool = False
    #: That of its first coding gene.
    genetic_code: int = 1

    def described(self, details: Details) -> Details:
        """The details of the whole genome, under what its own header states."""
        own = {usual_name(key): value for key, value in self.modifiers.items() if value}
        stated = {key: [own[key]] for key in OF_HEADER if key in own}
        return {**details, **stated, **({"sra": own["sra"].split(",")} if "sra" in own else {})}

    def within(self, path: Iterable[Piece]) -> list[Piece]:
        """What is past the end of the sequence lies after the origin."""
        pieces, length = [], len(self.letters)
        for start, end, strand in path:
            if end > length:
                halves = [(start, length), (max(start - length, 0), end - length)]
                pieces += along([(a, b) for a, b in halves if a < b], strand)
            elif start < end:
                pieces.append((start, end, strand))
        return pieces

    def bases(self, path: Iterable[Piece]) -> bytes:
        return bases_along(self.letters, self.within(path))


def entries_of(
    annotation: Annotation,
    genome: Mapping[str, bytes],
    titles: Mapping[str, str],
    prefix: str | None,
) -> list[Entry]:
    """In the genome's order. Warnings name the sequences and the rows that are left out."""
    entries = {
        name: Entry(name, letters, said.values, [], said.circular, said.organelle)
        for name, letters in genome.items()
        if letters and (said := Modifiers.of(name, titles[name]))
    }
    bare, others = bare_genes(annotation.other_rows)
    _read_other_rows(others, entries)
    genes = [*annotation, *bare]
    if missing := {gene.seqid for gene in genes} - entries.keys():
        raise MarlowError(f"the genome lacks sequences that have genes: {some_names(missing)}")
    ranks = {name: rank for rank, name in enumerate(entries)}
    genes.sort(key=lambda gene: (ranks[gene.seqid], gene.extent, gene.strand, gene.id))
    for gene, tag in zip(genes, _locus_tags(genes, prefix), strict=True):
        tagged = replace(
            gene,
            strand="-" if gene.strand == "-" else "+",
            transcripts=tuple(map(with_exceptions, gene.transcripts)),
            attributes={**gene.attributes, "locus_tag": [tag]},
            genetic_code=gene.genetic_code or annotation.genetic_code,
        )
        entries[gene.seqid].circular |= gene.across_origin
        entries[gene.seqid].genes.append(tagged.with_rows(gene.rows))
    for entry in entries.values():
        _check_places(entry)
        codes = (gene.genetic_code for gene in entry.genes if gene.main.cds)
        entry.genetic_code = next(codes, None) or annotation.genetic_code
    return _without_contaminants(list(entries.values()))


def _without_contaminants(entries: list[Entry]) -> list[Entry]:
    """One that has genes stays, as someone has put them there."""
    called = [each for each in entries if each.contaminant]
    if stay := some_names([each.name for each in called if each.genes]):
        log.warning("These were called contaminants, but have genes, and stay: %s", stay)
    kept = [each for each in entries if each.genes or not each.contaminant]
    if gone := some_names([each.name for each in called if not each.genes]):
        advice = f"If that is wrong, delete their rows with {CONTAMINANT}= from the annotation"
        if not kept:
            raise MarlowError(f"every sequence was called a contaminant. {advice}")
        log.warning("Left out as contaminants, not to be submitted: %s. %s", gone, advice)
    return kept


def warn_of_overruled(entries: Sequence[Entry], details: Details) -> None:
    """A header may be left from another sample."""
    for key, values in details.items():
        if names := [each.name for each in entries if each.described(details)[key] != values]:
            log.warning("The FASTA headers of %s state another %s", some_names(names), key)


def counted(counts: Counter[str]) -> str:
    return ", ".join(f"{name} ({times:,})" for name, times in sorted(counts.items()))


def _locus_tags(genes: Sequence[Gene], prefix: str | None) -> list[str]:
    """A gene without a tag of its own gets one from `prefix`, or else its ID stands in."""
    stated, owners = list(map(locus_tag_of, genes)), dict[str, int]()
    copies = {n for n, tag in enumerate(stated) if tag and owners.setdefault(tag, n) != n}
    if copies:
        outcome = "all but the first get new ones" if prefix else "which NCBI rejects"
        shared = some_names({stated[n] for n in copies})
        log.warning("Several genes share a locus tag, %s: %s", outcome, shared)
    if not prefix:
        if not all(stated):
            log.warning(
                "IDs stand in for missing locus tags; a submission needs --locus-tag PREFIX"
            )
        return [tag or gene.id for gene, tag in zip(genes, stated, strict=True)]
    if foreign := {tag for tag in owners if not tag.startswith(f"{prefix}_")}:
        log.warning(
            "A submission needs the prefix %s on these tags: %s", prefix, some_names(foreign)
        )
    free = (tag for number in count(1) if (tag := f"{prefix}_{number:06}") not in owners)
    return [tag if tag and n not in copies else next(free) for n, tag in enumerate(stated)]


def _read_other_rows(lines: Iterable[str], entries: Mapping[str, Entry]) -> None:
    """Note what rows say of whole sequences."""
    left_out: Counter[str] = Counter()
    for line in lines:
        row = row_of(line)
        tags, entry = row.attributes, entries.get(row.seqid)
        circular = text_of(tags, "Is_circular").lower() == "true"
        if entry and (circular or (row.type in _WHOLE_SEQUENCE and row.span[0] == 0)):
            entry.circular |= circular
            entry.contaminant |= CONTAMINANT in tags
            if ORGANELLE.fullmatch(place := text_of(tags, "genome")):
                # The header may say which kind of plastid it is.
                entry.organelle = (entry.organelle if place == "plastid" else "") or place
        else:
            left_out[text_of(tags, "gbkey") or line.split("\t")[2]] += 1
    if left_out:
        log.warning("Left out %d rows of no gene: %s", left_out.total(), counted(left_out))


def _check_places(entry: Entry) -> None:
    length = len(entry.letters)
    for gene in entry.genes:
        start, end = gene.extent
        if end > length and not (entry.circular and end - start <= length > start):
            raise MarlowError(
                f"the gene '{gene.id}' ends at {end:,}, but '{entry.name}' has {length:,} bases; "
                "is this the annotation's genome? A circular sequence needs Is_circular=true"
            )
