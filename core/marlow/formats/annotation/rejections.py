"""Warning of what the databases would reject in the entries of a submission."""

import logging
from collections import defaultdict
from collections.abc import Sequence

from marlow.data.annotation import Annotation
from marlow.formats.annotation.insdc.entries import Entry, editing
from marlow.formats.annotation.reading import read_stated
from marlow.formats.annotation.validation import faults_of
from marlow.formats.sequence_names import some_names

log = logging.getLogger(__name__)


def warn_of_rejections(entries: Sequence[Entry]) -> None:
    """They are judged as they are written, with the ends that lack a codon open."""
    genome = {entry.name: entry.letters for entry in entries}
    circles = {entry.name: len(entry.letters) for entry in entries if entry.circular}
    genes = Annotation([gene for entry in entries for gene in entry.genes]).coding()
    stated = read_stated(Annotation(genes), genome, 1)
    for cds in stated:
        cds.circle, cds.has_protein = circles.get(cds.seqid, 0), True
    faults = defaultdict(set)
    for fault in faults_of(stated, genome, 1):
        faults[fault.rule].add(fault.transcript)
    for rule, names in sorted(faults.items()):
        log.warning("A submission is rejected for the fault %s in %s", rule, some_names(names))
    isoforms = (each for gene in genes for each in gene.transcripts)
    if unstated := {t.id for t in isoforms if editing(t) and "translation" not in t.attributes}:
        log.warning(
            "The unedited protein stands in for that of %s; state it in the CDS's translation=",
            some_names(unstated),
        )
