"""The likely class of a scan's loci, and how a sure one is written into an annotation."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from marlow.data.sequences import coded_row
from marlow.formats.annotation.gff3_merging import Element
from marlow.parallel import bundled, ordered_map
from marlow.rna.scan.results import Locus
from marlow.rna.shuffle.controls import derive_seed
from marlow.rna.tool import RNA_CLASSES, RnaTool, checked_classes, in_batches

#: From this probability on, a locus is annotated as one of its class.
SURE = 0.9
_LOCI_PER_JOB = 100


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


def classed(tool: RnaTool, loci: Sequence[Locus], seed: int, threads: int | None) -> list[Locus]:
    """Each with its likeliest class, if the tool tells classes."""
    jobs = (
        (np.array([coded_row(row.encode()) for row in locus.rows]), derive_seed(seed, "class", n))
        for n, locus in enumerate(loci)
    )
    work = partial(in_batches, partial(checked_classes, tool))
    found = ordered_map(work, bundled(jobs, lambda _: 1, _LOCI_PER_JOB), threads)
    return list(map(_with_class, loci, chain.from_iterable(found)))


def _with_class(locus: Locus, probabilities: NDArray[np.float64]) -> Locus:
    if np.isnan(probabilities).any():
        return locus
    best = int(np.argmax(probabilities))
    both = locus.probability * float(probabilities[best])
    return locus._replace(likely_class=RNA_CLASSES[best], class_probability=both)


def as_its_class(locus: Element) -> Element:
    """A sure one gets the type and product of its class, unless it is a known gene."""
    tags = locus.gene.attributes
    [name], [probability] = tags.get("likely_class", [""]), tags.get("class_probability", [0])
    if name not in _NAMINGS or float(probability) < SURE or "known_gene" in tags:
        return locus
    kind, ncrna_class, product = _NAMINGS[name]
    return locus.tagged({"ncRNA_class": [ncrna_class], "product": [product]}, kind)
