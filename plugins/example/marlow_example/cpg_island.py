import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from marlow.api import Feature, Learned, Site, Sites, Strand, Values

C, G, WIDTH = 1, 2, 200


class CpgIsland(Feature):
    """1 at a start codon that has a CpG island within 2 kb upstream."""

    name = "cpg-island"
    reach: int = Field(2000, ge=WIDTH)

    def sites(self, strand: Strand, sites: Sites, learned: Learned) -> Values:
        if sites.kind != Site.START:
            return {}
        islands = strand.cached(self.name, lambda: island_starts(strand.bases))
        first, last = strand.clip(sites.position, -self.reach), sites.position - WIDTH
        return {"upstream": islands.searchsorted(first) < islands.searchsorted(last, "right")}

    def initial_weight(self, name: str) -> float:
        return 0.0


def island_starts(bases: NDArray[np.uint8]) -> NDArray[np.intp]:
    """Where 200 bases begin that are over half G or C, with over 0.6 of the expected CpG."""

    def counts(found: NDArray[np.bool_], width: int) -> NDArray[np.intp]:
        sums: NDArray[np.intp] = np.append(0, found.cumsum())
        return sums[width:] - sums[:-width]

    c, g = counts(bases == C, WIDTH), counts(bases == G, WIDTH)
    cpg = counts((bases[:-1] == C) & (bases[1:] == G), WIDTH - 1)
    return np.flatnonzero((c + g > WIDTH / 2) & (cpg * WIDTH > 0.6 * c * g))
