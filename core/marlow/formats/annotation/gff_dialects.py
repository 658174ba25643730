"""How the dialects of GFF name coding rows, and how they tie rows together without a Parent."""

from collections.abc import Mapping

#: SNAP's coding exons. It calls those between the first and the last `Exon`.
SNAP_EXONS = {"einit", "eterm", "esngl"}
#: Row types, in lower case, that stand for a piece of CDS.
CODING_EXONS = {
    *("coding_exon", "coding-exon", "cds_exon", "cds-exon", "coding_sequence"),
    *SNAP_EXONS,
    *("first", "initial", "internal", "terminal", "single"),  # geneid, AUGUSTUS, GlimmerHMM
    *("initial_exon", "internal_exon", "terminal_exon", "final_exon", "single_exon"),
    *("initial-exon", "internal-exon", "terminal-exon", "final-exon", "single-exon"),
    *("init", "intr", "term", "sngl"),  # GENSCAN
    *("cdsf", "cdsi", "cdsl", "cdso"),  # FGENESH
}
PROTEINS = {"polypeptide", "protein"}

#: The likeliest to be on all rows of a gene come first. `group` is GFF2's bare ninth column.
_SHARED_TAGS = (
    *("name", "gene_id", "locus_tag", "protein_id", "proteinId", "transcriptId"),
    *("Transcript", "mRNA", "CDS", "GenePrediction", "Sequence", "group", "Name", "Gene", "gene"),
)


def first_of(tags: Mapping[str, str], *names: str) -> str:
    """The value of the first of these tags that has one."""
    return next(filter(None, map(tags.get, names)), "")


def stated_transcripts(tags: Mapping[str, str]) -> list[str]:
    """The transcripts that a row names outright."""
    origins = tags.get("Derives_from")
    return [
        name
        for name in (origins.split(",") if origins else [tags.get("transcript_id", "")])
        if name
    ]


def shared_name(tags: Mapping[str, str]) -> str:
    """What a row has in common with the others of its gene, and perhaps with a namesake's."""
    return first_of(tags, *_SHARED_TAGS)
