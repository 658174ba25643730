"""What a flat file says besides coding sequence: UTRs, RNA genes, qualifiers and topology."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from marlow.data.annotation import (
    Annotation,
    Attributes,
    Gene,
    Interval,
    Transcript,
    joined,
    outside,
    rna_class,
)
from marlow.formats.annotation.genbank import (
    circle_of,
    coding_features,
    kept_id,
    open_sides,
    own_parts,
    pieces_of,
    qualifiers_of,
)
from marlow.formats.annotation.gff3_output import escape_seqid, with_tags
from marlow.formats.annotation.stated_cds import StatedCds

#: These are read elsewhere, or follow from the genes and the sequence.
_IMPLIED = {"source", "CDS", "exon", "intron", "5'UTR", "3'UTR", "gap", "assembly_gap"}


class FlatFeature(NamedTuple):
    """Any but a CDS. A `source` is that of a circle or an organelle."""

    key: str
    seqid: str
    strand: Literal["+", "-"]
    pieces: list[Interval]
    #: The ID that Marlow kept in a note, if any.
    id: str
    tags: Attributes
    #: Whether its 5' end is open, and its 3' end.
    partial: tuple[bool, ...] = (False, False)

    @property
    def locus(self) -> tuple[str, str]:
        return self.seqid, _label(self.tags)


def _label(tags: Attributes) -> str:
    return (tags.get("locus_tag") or tags.get("gene") or [""])[0]


def all_features(record: Any, seqid: str) -> Iterator[StatedCds | FlatFeature]:
    """All that is read of a record."""
    yield from coding_features(record, seqid)
    circle = circle_of(record)
    whole: dict[str, list[str]] = {"Is_circular": ["true"]} if circle else {}
    for feature in record.features:
        if feature.type == "source" and "organelle" in feature.qualifiers:
            whole["genome"] = [feature.qualifiers["organelle"][0].rpartition(":")[2]]
        # A malformed location is refused only where a gene would be lost with it.
        is_read = feature.location or feature.type in ("gene", "mRNA") or rna_class(feature.type)
        if is_read and feature.type not in _IMPLIED and (parts := own_parts(feature)):
            trans = "trans_splicing" in feature.qualifiers or not feature.location.strand
            pieces = joined(pieces_of(parts, 0 if trans else circle))
            strand: Literal["+", "-"] = "-" if feature.location.strand == -1 else "+"
            tags, ends = qualifiers_of(feature), open_sides(parts)[:: -1 if strand == "-" else 1]
            yield FlatFeature(feature.type, seqid, strand, pieces, kept_id(feature), tags, ends)
    if whole:
        yield FlatFeature("source", seqid, "+", [(0, len(record))], "", whole)


def flat_annotation(
    features: list[FlatFeature], stated: list[StatedCds], coding: list[Gene]
) -> Annotation:
    """Complete the `coding` genes, which were settled from `stated`, and add all else."""
    loci: dict[tuple[str, str], list[FlatFeature]] = defaultdict(list)
    for feature in features:
        if _label(feature.tags):
            loci[feature.locus].append(feature)
    tags = {(cds.seqid, cds.id): cds.attributes or {} for cds in stated}
    genes: dict[tuple[str, str], Gene] = {}
    used = set()

    def parent(seqid: str, attributes: Attributes, span: Interval) -> FlatFeature | None:
        for each in loci.get((seqid, _label(attributes)), ()):
            if each.key == "gene" and each.pieces[0][0] < span[1] and span[0] < each.pieces[-1][1]:
                used.add(id(each))
                return each
        return None

    found = []
    for gene in coding:
        first = tags[gene.seqid, gene.main.id]
        mrnas = [each for each in loci.get((gene.seqid, _label(first)), ()) if each.key == "mRNA"]
        isoforms = [_with_utrs(t, tags[gene.seqid, t.id], mrnas) for t in gene.transcripts]
        row = parent(gene.seqid, first, gene.span)
        gene = replace(
            gene,
            id=(row and row.id) or gene.id,
            transcripts=tuple(isoforms),
            attributes=row.tags if row else {},
            source=".",
        )
        if row and row.id and (gene.seqid, gene.id) not in genes:
            genes[gene.seqid, gene.id] = gene
        else:
            found.append(gene)
    counts: dict[str, int] = defaultdict(int)
    for rna in (each for each in features if rna_class(each.key)):
        counts[rna.seqid] += 1
        row = parent(rna.seqid, rna.tags, (rna.pieces[0][0], rna.pieces[-1][1]))
        gene = _rna_gene(rna, row, f"{rna.seqid}.rna{counts[rna.seqid]}")
        if known := genes.get((gene.seqid, gene.id)):
            kind = gene.biotype if known.biotype == "transcript" else known.biotype
            gene = replace(known, transcripts=known.transcripts + gene.transcripts, biotype=kind)
        genes[gene.seqid, gene.id] = gene
    # Marlow writes the main isoform first.
    ranks = {(each.seqid, each.id): n for n, each in enumerate(features) if each.key != "gene"}
    for gene in genes.values():
        isoforms = sorted(
            gene.transcripts, key=lambda t: ranks.get((gene.seqid, t.id), len(features))
        )
        found.append(replace(gene, transcripts=tuple(isoforms)))
    rest = [f for f in features if not (f.key == "mRNA" or rna_class(f.key) or id(f) in used)]
    return Annotation(found, other_rows=tuple(map(_row, rest)))


def _with_utrs(transcript: Transcript, tags: Attributes, mrnas: list[FlatFeature]) -> Transcript:
    """Its mRNA has its ID, or else is the only one of its gene that is spliced as it is."""
    start, end = transcript.cds[0][0], transcript.cds[-1][1]
    fitting = [each for each in mrnas if each.id == transcript.id] or [
        each
        for each in mrnas
        if tuple((max(a, start), min(b, end)) for a, b in each.pieces if a < end and start < b)
        == transcript.cds
    ]
    if len(fitting) != 1:
        return replace(transcript, attributes=tags)
    utrs = outside(fitting[0].pieces, transcript.cds)
    return replace(transcript, untranslated=utrs, attributes={**fitting[0].tags, **tags})


def _is_pseudo(feature: FlatFeature) -> bool:
    return "pseudo" in feature.tags or "pseudogene" in feature.tags


def _rna_gene(rna: FlatFeature, row: FlatFeature | None, default: str) -> Gene:
    kind = rna_class(rna.tags.get("ncRNA_class", [""])[0]) or rna.key
    kind = "lnc_RNA" if kind == "lncRNA" else kind  # As the Sequence Ontology spells it.
    if pseudo := _is_pseudo(rna):
        kind = f"pseudogenic_{kind if kind in ('tRNA', 'rRNA') else 'transcript'}"
    elif rna.id and kind == "misc_RNA":
        kind = "transcript"
    name = (row and row.id) or default
    isoform = Transcript(
        rna.id or f"{name}.t1",
        partial5=rna.partial[0],
        partial3=rna.partial[1],
        untranslated=tuple(rna.pieces),
        type=kind,
        attributes=rna.tags,
    )
    flaw, tags = "pseudogene" if pseudo else None, row.tags if row else {}
    return Gene(name, rna.seqid, rna.strand, (isoform,), flaw, None, flaw or kind, tags, ".")


def _row(feature: FlatFeature) -> str:
    """A line of GFF3 for a whole sequence, a gene without a transcript, or what is no gene."""
    kinds = {"source": "region", "gene": "pseudogene" if _is_pseudo(feature) else "gene"}
    kind, key = (
        kinds.get(feature.key, "sequence_feature"),
        [feature.key] * (feature.key not in kinds),
    )
    place = f"{feature.pieces[0][0] + 1}\t{feature.pieces[-1][1]}\t.\t{feature.strand}\t."
    tags = with_tags("", {"ID": [feature.id], "gbkey": key, **feature.tags})[1:] or "."
    return f"{escape_seqid(feature.seqid)}\t.\t{kind}\t{place}\t{tags}\n"
