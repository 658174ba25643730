"""The marks from one file, and pooling those of several."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from marlow.evidence.kinds import Kind
from marlow.evidence.marks import TRANSCRIPT_EXONS, TRANSCRIPT_INTRONS, Marks
from marlow.evidence.pileup import summed_junctions, summed_runs

_POOL = {TRANSCRIPT_EXONS: summed_runs, TRANSCRIPT_INTRONS: summed_junctions}


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    kind: Kind
    #: By sequence, then by channel. A sequence or a channel without marks is left out.
    marks: Mapping[str, Mapping[str, Marks]]
    #: Gene models that were given as transcripts.
    predicted: bool = False


def pooled(sources: Iterable[Source]) -> dict[str, dict[str, Marks]]:
    parts: dict[tuple[str, str], list[Marks]] = defaultdict(list)
    for source in sources:
        for seqid, channels in source.marks.items():
            for channel, marks in channels.items():
                parts[seqid, channel].append(marks)
    whole: dict[str, dict[str, Marks]] = {}
    for (seqid, channel), each in parts.items():
        marks = each[0] if len(each) == 1 else _POOL.get(channel, Marks.joined)(each)
        whole.setdefault(seqid, {})[channel] = marks
    return whole
