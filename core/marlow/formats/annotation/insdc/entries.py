"""An annotation dealt out to its sequences, with a locus tag on each gene."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from urllib.parse import unquote

from marlow.data.annotation import Annotation, Attributes, Gene
from marlow.errors import MarlowError
from marlow.formats.annotation.bare_genes import bare_genes
from marlow.formats.annotation.gff3_output import values_of
from marlow.formats.gff_row import attribute_lists, gff_row
from marlow.formats.sequence_names import some_names

_WHOLE_SEQUENCE = {"region", "chromosome", "contig", "supercontig", "scaffold"}

log = logging.getLogger(__name__)


@dataclass
class Entry:
    """One sequence, and all that is said of it."""

    name: str
    letters: bytes
    #: By start. Each states its genetic code and has a `locus_tag`.
    genes: list[Gene] = field(default_factory=list)
    circular: bool = False
    #: "mitochondrion", "chloroplast" and so on, from the `genome` of its `region` row.
    organelle: str = ""


def text_of(attributes: Attributes, tag: str) -> str:
    """An attribute that has one value, in which GFF3 may have left commas unescaped."""
    return ",".join(values_of(attributes.get(tag, ())))


def entries_of(
    annotation: Annotation, genome: Mapping[str, bytes], prefix: str | None
) -> list[Entry]:
    """In the genome's order. Genes without a locus tag get one from `prefix`, or else their ID."""
    entries = {name: Entry(name, letters) for name, letters in genome.items() if letters}
    bare, others = bare_genes(annotation.other_rows)
    _read_other_rows(others, entries)
    genes = [*annotation, *bare]
    if missing := {gene.seqid for gene in genes} - entries.keys():
        raise MarlowError(f"the genome lacks sequences that have genes: {some_names(missing)}")
    ranks = {name: rank for rank, name in enumerate(entries)}
    genes.sort(key=lambda gene: (ranks[gene.seqid], gene.extent, gene.strand, gene.id))
    stated = [_stated_tag(gene) for gene in genes]
    taken = Counter(filter(None, stated))
    if shared := {tag for tag, times in taken.items() if times > 1}:
        log.warning("Several genes share a locus tag, which NCBI rejects: %s", some_names(shared))
    if not (prefix or all(stated)):
        log.warning("IDs stand in for missing locus tags; a submission needs --locus-tag PREFIX")
    free = (tag for number in count(1) if (tag := f"{prefix}_{number:06}") not in taken)
    for gene, tag in zip(genes, stated, strict=True):
        entry = entries[gene.seqid]
        entry.circular |= gene.flaw == "crosses the origin"
        tags = {**gene.attributes, "locus_tag": [tag or (next(free) if prefix else gene.id)]}
        code = gene.genetic_code or annotation.genetic_code
        entry.genes.append(replace(_with_slippage(gene), attributes=tags, genetic_code=code))
    for entry in entries.values():
        _check_places(entry)
    return list(entries.values())


def _stated_tag(gene: Gene) -> str:
    everywhere = gene.attributes, *(each.attributes for each in gene.transcripts)
    return next(filter(None, (text_of(each, "locus_tag") for each in everywhere)), "")


def _with_slippage(gene: Gene) -> Gene:
    """A programmed frameshift that has a row of its own, as in SGD, becomes INSDC's exception."""
    if gene.flaw != "frameshifted" or "_translational_frameshift\t" not in "".join(gene.rows):
        return gene
    slips = {"exception": ["ribosomal slippage"]}
    isoforms = (replace(t, attributes={**slips, **t.attributes}) for t in gene.transcripts)
    return replace(gene, transcripts=tuple(isoforms))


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
            if (place := text_of(tags, "genome")).endswith(("mitochondrion", "plast", "plastid")):
                entry.organelle = place
        else:
            left_out[columns[2]] += 1
    if left_out:
        log.warning("Left out %d rows of no gene: %s", left_out.total(), some_names(set(left_out)))


def _check_places(entry: Entry) -> None:
    length = len(entry.letters)
    for gene in entry.genes:
        start, end = gene.extent
        if end > length and not (entry.circular and end - start <= length > start):
            raise MarlowError(
                f"the gene '{gene.id}' ends at {end:,}, but '{entry.name}' has {length:,} bases; "
                "is this the annotation's genome? A circular sequence needs Is_circular=true"
            )
