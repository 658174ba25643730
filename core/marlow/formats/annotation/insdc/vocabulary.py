"""The controlled words of the INSDC feature table, for its reader and its writers."""

from collections.abc import Sequence

from marlow.data.annotation import Interval

#: Opens the note that keeps a gene's or a transcript's ID, for which INSDC has no qualifier.
ID_NOTE = "GFF3 ID: "
PSEUDOGENES = {"processed", "unprocessed", "unitary", "allelic", "unknown"}
_CLASSES = (
    "antisense_RNA autocatalytically_spliced_intron ribozyme hammerhead_ribozyme lncRNA "
    "RNase_P_RNA RNase_MRP_RNA telomerase_RNA guide_RNA sgRNA rasiRNA scRNA scaRNA siRNA "
    "pre_miRNA miRNA piRNA snoRNA snRNA SRP_RNA vault_RNA Y_RNA"
)
#: The values of `ncRNA_class`, by a type's name in lower case and without underscores.
NCRNA_CLASSES = {name.replace("_", "").lower(): name for name in _CLASSES.split()} | {
    "lincrna": "lncRNA",
    "cdboxsnorna": "snoRNA",
    "hacaboxsnorna": "snoRNA",
    **{f"u{name}snrna": "snRNA" for name in (1, 2, 4, 5, 6, 11, 12, "4atac", "6atac")},
}


def location(pieces: Sequence[Interval], strand: str) -> str:
    """As a qualifier states it. The pieces ascend."""
    text = ",".join(f"{start + 1}..{end}" if end - start > 1 else str(end) for start, end in pieces)
    text = f"join({text})" if len(pieces) > 1 else text
    return f"complement({text})" if strand == "-" else text
