"""What vetting found: how well each source of evidence agrees with the genes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import log
from typing import NamedTuple

#: No sample shows an error rate to be nearer than this to 0 or 1.
_LEAST_RATE = 0.01


def worth(error_rate: float) -> float:
    """The log-likelihood ratio of what a source says. It is 0 if that is wrong half the time."""
    rate = min(max(error_rate, _LEAST_RATE), 1 - _LEAST_RATE)
    return log((1 - rate) / rate)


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


@dataclass(frozen=True)
class Vetting:
    verdicts: Sequence[Verdict]
    #: By kind, what its typical weights are multiplied by.
    trust: Mapping[str, float]
    #: By channel or informant, the share of coding bases covered; by kind, of introns confirmed.
    profile: Mapping[str, float]
