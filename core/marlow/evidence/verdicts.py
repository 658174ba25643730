"""What vetting found: how well each source of evidence agrees with the genes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import log, prod
from typing import NamedTuple

#: No sample shows an error rate to be nearer than this to 0 or 1.
_LEAST_RATE = 0.01
#: A sample of confident genes overstates what a source reaches, so it misses at least this share.
_LEAST_SILENCE = 0.05
#: How the names of weights begin that are for an exon, or an intron, of which a source is silent.
SILENT = "silent_exon", "silent_intron"


def worth(error_rate: float) -> float:
    """The log-likelihood ratio of what a source says. It is 0 if that is wrong half the time."""
    rate = min(max(error_rate, _LEAST_RATE), 1 - _LEAST_RATE)
    return log((1 - rate) / rate)


def silence_worth(reached: float) -> float:
    """The log-likelihood ratio of its silence, if a source speaks of this share of real genes."""
    return -log(max(1 - reached, _LEAST_SILENCE))


def trusted(trust: Mapping[str, float], kind: str, name: str) -> float:
    """What a typical weight is multiplied by. Those for silence count by what that is worth."""
    silent = [trust.get(f"{kind}.{each}", 0) for each in SILENT if name.startswith(each)]
    return trust.get(kind, 1) * trust.get(f"{kind}.introns", 1) * prod(silent)


def for_introns(mean_length: float) -> float:
    """A model errs by more where introns are long, so it takes more to overrule it."""
    return float((1 + mean_length / 1000) ** 0.35)


class Verdict(NamedTuple):
    """On one source. Shares run from 0 to 1."""

    source: str
    #: Of the genes' coding bases, and of their introns.
    covered: float
    confirmed: float
    #: Of the introns that it says anything about, those that it confirms.
    agreement: float
    #: 0 if it is left out.
    trust: float
    remark: str
    #: Whether the strands of its coverage hold.
    is_stranded: bool = True
    #: Of another tool's genes: their share of the vote, and whether they say where there is none.
    vote: float = 1
    is_complete: bool = False


@dataclass(frozen=True)
class Vetting:
    verdicts: Sequence[Verdict]
    #: By kind, what its typical weights are multiplied by. See `trusted` for the other names.
    trust: Mapping[str, float]
    #: By channel or informant, the share of coding bases covered; by kind, of introns confirmed.
    profile: Mapping[str, float]
    #: The assembly's indels for each coding base, if proteins show that it has such errors.
    indel_rate: float = 0
