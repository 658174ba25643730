"""Warning of what the databases would reject in the entries of a submission."""

import logging
from collections import defaultdict
from collections.abc import Sequence

from marlow.data.annotation import Gene, Transcript
from marlow.data.cds_exceptions import Edited
from marlow.formats.annotation.exception_tags import is_edited
from marlow.formats.annotation.insdc.entries import Entry
from marlow.formats.annotation.insdc_words import EXCEPTIONS
from marlow.formats.annotation.stated_cds import StatedCds, as_stated
from marlow.formats.annotation.validation import faults_of
from marlow.formats.sequence_names import some_names

log = logging.getLogger(__name__)


def warn_of_rejections(entries: Sequence[Entry]) -> None:
    """They are judged as they are written, with the ends that lack a codon open."""
    coding = [(e, gene, t) for e in entries for gene in e.genes for t in gene.transcripts if t.cds]
    genome, faults = {entry.name: entry.letters for entry in entries}, defaultdict(set)
    for fault in faults_of([_as_written(*each) for each in coding], genome, 1):
        faults[fault.rule].add(fault.transcript)
    for rule, names in sorted(faults.items()):
        log.warning("A submission is rejected for the fault %s in %s", rule, some_names(names))
    if unstated := {t.id for *_, t in coding if is_edited(t) and not t.excepted(Edited)[0].protein}:
        log.warning(
            "The unedited protein stands in for that of %s; state it in the CDS's translation=",
            some_names(unstated),
        )


def _as_written(entry: Entry, gene: Gene, each: Transcript) -> StatedCds:
    """An edited one always has a protein, and a cause that INSDC lacks is only a note."""
    cds = as_stated(gene, each, len(entry.letters) * entry.circular)
    known = (e for e in cds.exceptions if e.cause in ("", *EXCEPTIONS))
    cds.exceptions = (*[Edited("M")] * is_edited(each), *known)
    return cds
