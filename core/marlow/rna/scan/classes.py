"""The likely class of a scan's loci, and how a sure one is written into an annotation."""

from typing import NamedTuple

import numpy as np

from marlow.data.sequences import coded_row
from marlow.formats.annotation.gff3_merging import Element
from marlow.rna.scan.results import Locus
from marlow.rna.tool import RNA_CLASSES, RnaTool, checked_classes

#: From this probability on, a locus is annotated as one of its class.
SURE = 0.9


class _Naming(NamedTuple):
    #: Of the Sequence Ontology.
    type: str
    #: Of INSDC.
    ncrna_class: str
    product: str


#: A tRNA needs an anticodon, and what the search for tRNAs passes over is mostly a dead copy.
_NAMINGS = {
    "miRNA precursor": _Naming("pre_miRNA", "pre_miRNA", "predicted microRNA precursor"),
    "C/D snoRNA": _Naming("C_D_box_snoRNA", "snoRNA", "predicted C/D box snoRNA"),
    "H/ACA snoRNA": _Naming("H_ACA_box_snoRNA", "snoRNA", "predicted H/ACA box snoRNA"),
    "tRNA-like": _Naming("ncRNA", "other", "predicted tRNA-like RNA"),
}


def classed(tool: RnaTool, job: tuple[Locus, int]) -> Locus:
    """A locus with its likeliest class, if the tool tells classes. It comes with its seed."""
    locus, seed = job
    codes = np.array([[coded_row(row.encode()) for row in locus.rows]])
    [found] = checked_classes(tool, codes, [seed])
    if np.isnan(found).any():
        return locus
    best = int(np.argmax(found))
    both = locus.probability * float(found[best])
    return locus._replace(likely_class=RNA_CLASSES[best], class_probability=both)


def as_its_class(locus: Element) -> Element:
    """A sure one gets the type and product of its class, unless it is a known gene."""
    tags = locus.gene.attributes
    [name], [probability] = tags.get("likely_class", [""]), tags.get("class_probability", [0])
    if name not in _NAMINGS or float(probability) < SURE or "known_gene" in tags:
        return locus
    kind, ncrna_class, product = _NAMINGS[name]
    return locus.tagged({"ncRNA_class": [ncrna_class], "product": [product]}, kind)
