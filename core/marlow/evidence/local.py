"""The evidence on one piece of sequence, and on a strand made of such pieces."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from marlow.evidence.informants import UNALIGNED, Informants
from marlow.evidence.marks import Marks


@dataclass(frozen=True, eq=False)
class LocalEvidence:
    """In the coordinates of its own stretch of sequence."""

    #: By channel. A channel's name starts with its kind of evidence and a dot.
    marks: Mapping[str, Marks] = field(default_factory=dict)
    informants: Informants | None = None

    def without(self, kinds: Collection[str]) -> "LocalEvidence":
        marks = {name: each for name, each in self.marks.items() if name.split(".")[0] not in kinds}
        return LocalEvidence(marks, None if "alignments" in kinds else self.informants)

    def mirrored(self, length: int) -> "LocalEvidence":
        marks = {name: each.mirrored(length) for name, each in self.marks.items()}
        return LocalEvidence(marks, self.informants.mirrored() if self.informants else None)


NO_EVIDENCE = LocalEvidence()


def laid_out(parts: Sequence[LocalEvidence], offsets: Sequence[int], length: int) -> LocalEvidence:
    """The evidence of a sequence that holds each part at its offset."""
    channels: dict[str, list[Marks]] = {}
    informants = None
    for part, offset in zip(parts, offsets, strict=True):
        for name, marks in part.marks.items():
            channels.setdefault(name, []).append(marks.shifted(offset))
        if rows := part.informants:
            if informants is None:
                bases = np.full((len(rows.species), length), UNALIGNED, np.uint8)
                informants = replace(rows, bases=bases, inserted=np.zeros_like(bases))
            columns = slice(offset, offset + rows.bases.shape[1])
            informants.bases[:, columns], informants.inserted[:, columns] = (
                rows.bases,
                rows.inserted,
            )
    return LocalEvidence({name: Marks.joined(each) for name, each in channels.items()}, informants)
