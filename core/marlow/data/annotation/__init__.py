"""The one record of an annotation, as it is read, predicted, judged and written."""

from marlow.data.annotation.genes import (
    PROTEIN_CODING,
    UNTYPED_RNA,
    Attributes,
    Gene,
    Transcript,
    rna_class,
)
from marlow.data.annotation.spans import (
    along,
    between,
    hull,
    joined,
    length_of,
    outside,
    part_of,
    shared_bases,
    spans_of,
)
from marlow.data.annotation.whole import Annotation
from marlow.data.cds_exceptions import Interval

__all__ = [
    "PROTEIN_CODING",
    "UNTYPED_RNA",
    "Annotation",
    "Attributes",
    "Gene",
    "Interval",
    "Transcript",
    "along",
    "between",
    "hull",
    "joined",
    "length_of",
    "outside",
    "part_of",
    "rna_class",
    "shared_bases",
    "spans_of",
]
