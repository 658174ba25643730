"""Conrad's six gap features."""

from collections.abc import Iterable
from typing import ClassVar

import numpy as np

from marlow.api import Learned, Strand, Track
from marlow_plugins.features.evidence.comparative import REGIONS, Comparative


class Gaps(Comparative):
    """Bases beside a gap that keeps or shifts the frame, in each kind of sequence, as in Conrad."""

    name: ClassVar[str] = "gaps"

    def tracks(self, strand: Strand, learned: Learned) -> Iterable[Track]:
        beside = np.zeros((2, len(strand)), np.float32)
        for informant in self.informants(strand, learned):
            before, after, length = informant.gaps()
            shifts = np.minimum(length % 3, 1)
            beside[shifts, before] = beside[shifts, after] = 1
        for kind, values in zip(("in_frame", "frameshift"), beside, strict=True):
            for region, labels in REGIONS.items():
                for label in labels:
                    yield Track(f"{kind}_{region}", label, values)

    def initial_weight(self, name: str) -> float:
        return 0.0
