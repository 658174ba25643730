"""Conrad's three footprint features for each informant."""

from collections.abc import Iterable
from typing import ClassVar

import numpy as np

from marlow.api import UNALIGNED, Learned, Strand, Track
from marlow_plugins.features.evidence.comparative import REGIONS, Comparative


class Footprints(Comparative):
    """Where each informant is aligned, in each kind of sequence, as in Conrad."""

    name: ClassVar[str] = "footprints"

    def tracks(self, strand: Strand, learned: Learned) -> Iterable[Track]:
        for informant in self.informants(strand, learned):
            aligned = (informant.bases != UNALIGNED).astype(np.float32)
            for region, labels in REGIONS.items():
                for label in labels:
                    yield Track(f"{learned['species'][informant.number]}_{region}", label, aligned)

    def initial_weight(self, name: str) -> float:
        return 0.0
