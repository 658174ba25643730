"""An annotation dealt out to its sequences, with a locus tag on each gene."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import TypeAlias
from urllib.parse import unquote

from marlow.data.annotation import Annotation, Attributes, Gene, Interval, Transcript
from marlow.data.genetic_code import coding_sequence
from marlow.errors import MarlowError
from marlow.formats.annotation.bare_genes import bare_genes
from marlow.formats.annotation.gff3_output import CONTAMINANT, values_of
from marlow.formats.annotation.insdc.qualifiers import in_insdc_terms
from marlow.formats.annotation.insdc.vocabulary import OTHER_PROTEIN, location
from marlow.formats.gff_row import attribute_lists, gff_row
from marlow.formats.modifiers import ORGANELLE, Modifiers
from marlow.formats.sequence_names import some_names

Qualifiers: TypeAlias = list[tuple[str, str]]

_WHOLE_SEQUENCE = {"region", "chromosome", "contig", "supercontig", "scaffold"}

log = logging.getLogger(__name__)


@dataclass
class Entry:
    """One sequence, and all that is said of it."""

    name: str
    letters: bytes
    #: What its FASTA header says, as in `[topology=circular]`.
    modifiers: Mapping[str, str]
    #: By start. Each states its genetic code and has a `locus_tag`; its attributes are qualifiers.
    genes: list[Gene] = field(default_factory=list)
    circular: bool = False
    #: "mitochondrion", "chloroplast" and so on.
    organelle: str = ""
    #: Whether its `region` row says that it is not of the organism.
    contaminant: bool = False
    #: That of its first coding gene.
    genetic_code: int = 1

    def pieces(self, spans: Sequence[Interval]) -> list[Interval]:
        """Within the sequence: what is past its end lies after the origin."""
        pieces, length = [], len(self.letters)
        for start, end in spans:
            pieces += [(start, min(end, length))] * (start < length)
            pieces += [(max(start - length, 0), end - length)] * (end > length)
        return pieces

    def bases(self, spans: Sequence[Interval], strand: str) -> bytes:
        return coding_sequence(self.letters, strand, Transcript("", tuple(self.pieces(spans))))

    def location(self, spans: Sequence[Interval], strand: str) -> str:
        return location(self.pieces(spans), strand)


def text_of(attributes: Attributes, tag: str) -> str:
    """An attribute that has one value, in which GFF3 may have left commas unescaped."""
    return ",".join(values_of(attributes.get(tag, ())))


def obstacle(gene: Gene, transcript: Transcript) -> str:
    """Why it can have no CDS: the record keeps neither its pieces' order, nor those elsewhere."""
    if gene.flaw in ("trans-spliced", "continues on another sequence"):
        return gene.flaw
    return "trans-spliced" * ("trans-splicing" in transcript.attributes.get("exception", ()))


def editing(transcript: Transcript) -> str:
    """The exception by which its protein is not its CDS's translation, if any."""
    reasons = transcript.attributes.get("exception", ())
    return next((why for why in reasons if why in OTHER_PROTEIN), "")


def entries_of(
    annotation: Annotation,
    genome: Mapping[str, bytes],
    titles: Mapping[str, str],
    prefix: str | None,
) -> list[Entry]:
    """In the genome's order. Warnings name all that the annotation states and they lack."""
    entries = {name: _entry(name, each, titles[name]) for name, each in genome.items() if each}
    bare, others = bare_genes(annotation.other_rows)
    _read_other_rows(others, entries)
    genes = [*annotation, *bare]
    if missing := {gene.seqid for gene in genes} - entries.keys():
        raise MarlowError(f"the genome lacks sequences that have genes: {some_names(missing)}")
    ranks = {name: rank for rank, name in enumerate(entries)}
    genes.sort(key=lambda gene: (ranks[gene.seqid], gene.extent, gene.strand, gene.id))
    left_out, products = Counter[str](), set[tuple[str, str]]()
    for gene, tag in zip(genes, _locus_tags(genes, prefix), strict=True):
        gene, lost = in_insdc_terms(_with_slippage(gene))
        left_out.update(lost)
        gene = replace(
            gene,
            transcripts=tuple(_with_own_ids(each, products) for each in gene.transcripts),
            attributes={**gene.attributes, "locus_tag": [tag]},
            genetic_code=gene.genetic_code or annotation.genetic_code,
        )
        entries[gene.seqid].circular |= gene.flaw == "crosses the origin"
        entries[gene.seqid].genes.append(gene)
    if left_out:
        log.warning("Left out, as INSDC has no place for it: %s", _counted(left_out))
    for entry in entries.values():
        _check_places(entry)
        codes = (gene.genetic_code for gene in entry.genes if gene.main.cds)
        entry.genetic_code = next(codes, None) or annotation.genetic_code
    return _without_contaminants(list(entries.values()))


def _without_contaminants(entries: list[Entry]) -> list[Entry]:
    """One that has genes stays, as someone has put them there."""
    advice = f"If that is wrong, delete their rows with {CONTAMINANT}= from the annotation"
    if stay := [each.name for each in entries if each.contaminant and each.genes]:
        log.warning(
            "These were called contaminants, but have genes, and stay: %s", some_names(stay)
        )
    kept = [each for each in entries if each.genes or not each.contaminant]
    if gone := [each.name for each in entries if each.contaminant and not each.genes]:
        if not kept:
            raise MarlowError(f"every sequence was called a contaminant. {advice}")
        log.warning(
            "Left out as contaminants, not to be submitted: %s. %s", some_names(gone), advice
        )
    return kept


def _entry(name: str, letters: bytes, title: str) -> Entry:
    said = Modifiers.of(name, title)
    return Entry(name, letters, said.values, circular=said.circular, organelle=said.organelle)


def _counted(counts: Counter[str]) -> str:
    return ", ".join(f"{name} ({times:,})" for name, times in sorted(counts.items()))


def _locus_tags(genes: Sequence[Gene], prefix: str | None) -> list[str]:
    """A gene without a tag of its own gets one from `prefix`, or else its ID stands in."""
    stated, owners = list(map(_stated_tag, genes)), dict[str, int]()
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


def _stated_tag(gene: Gene) -> str:
    everywhere = gene.attributes, *(each.attributes for each in gene.transcripts)
    return next(filter(None, (text_of(each, "locus_tag") for each in everywhere)), "")


def _with_own_ids(transcript: Transcript, used: set[tuple[str, str]]) -> Transcript:
    """A copy that was lifted from one gene with others has their `protein_id`, which is dropped."""
    ids = {(tag, text_of(transcript.attributes, tag)) for tag in ("protein_id", "transcript_id")}
    shared = {tag: () for tag, name in ids & used if name}
    used |= ids
    return (
        replace(transcript, attributes={**transcript.attributes, **shared})
        if shared
        else transcript
    )


def _with_slippage(gene: Gene) -> Gene:
    """A programmed frameshift that has a row of its own, as in SGD, becomes INSDC's exception."""
    if gene.flaw != "frameshifted" or "_translational_frameshift\t" not in "".join(gene.rows):
        return gene
    slips = {"exception": ["ribosomal slippage"]}
    isoforms = (replace(t, attributes={**slips, **t.attributes}) for t in gene.transcripts)
    return replace(gene, transcripts=tuple(isoforms)).with_rows(gene.rows)


def _read_other_rows(lines: Iterable[str], entries: Mapping[str, Entry]) -> None:
    """Note what rows say of whole sequences."""
    left_out: Counter[str] = Counter()
    for line in lines:
        columns = line.rstrip("\n").split("\t")
        row, tags = gff_row(columns), attribute_lists(columns[-1])
        entry = entries.get(unquote(columns[0]))
        circular = text_of(tags, "Is_circular").lower() == "true"
        if entry and (circular or (row.type in _WHOLE_SEQUENCE and row.span[0] == 0)):
            entry.circular |= circular
            entry.contaminant |= CONTAMINANT in tags
            if ORGANELLE.fullmatch(place := text_of(tags, "genome")):
                # The header may say which kind of plastid it is.
                entry.organelle = (entry.organelle if place == "plastid" else "") or place
        else:
            left_out[text_of(tags, "gbkey") or columns[2]] += 1
    if left_out:
        log.warning("Left out %d rows of no gene: %s", left_out.total(), _counted(left_out))


def _check_places(entry: Entry) -> None:
    length = len(entry.letters)
    for gene in entry.genes:
        start, end = gene.extent
        if end > length and not (entry.circular and end - start <= length > start):
            raise MarlowError(
                f"the gene '{gene.id}' ends at {end:,}, but '{entry.name}' has {length:,} bases; "
                "is this the annotation's genome? A circular sequence needs Is_circular=true"
            )
