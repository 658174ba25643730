"""A re-implementation of the method of EvoFold (Pedersen et al. 2006)."""

from collections.abc import Sequence
from functools import cache
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from marlow.api import GAP_CODE, UNKNOWN_CODE, Codes, RnaTool
from marlow_plugins.rna_tools.grammar import structure_log_odds, trained

Floats = NDArray[np.float64]
#: Two nodes and the length of the branch to each. Rows are the first nodes; a join adds the next.
Join = tuple[tuple[int, float], tuple[int, float]]

#: The bases that each code allows: a gap, like N, is missing data.
_BASES = np.vstack([np.eye(4), np.ones((2, 4))])
_BASE_PAIRS = np.einsum("ax,by->abxy", _BASES, _BASES).reshape(6, 6, 16)


class EvoFold(RnaTool):
    """Log odds of a phylogenetic grammar against unpaired columns; re-implements EvoFold."""

    name: ClassVar[str] = "evofold"
    min_rows: ClassVar[int] = 2
    deepest: ClassVar[int | None] = 1000

    def score(self, alignments: Codes, seeds: Sequence[int]) -> Floats:
        return np.array([_score(alignment) for alignment in alignments], np.float64)


def _score(alignment: Codes) -> float:
    columns = np.ascontiguousarray(alignment.T[(alignment != GAP_CODE).any(axis=0)])
    # Likelihoods are worked out once for each distinct column.
    whole = columns.view(f"V{len(alignment)}").ravel()
    _, first, kinds = np.unique(whole, return_index=True, return_inverse=True)
    return structure_log_odds(kinds, pairing_odds(columns[first].T, average_linkage(alignment)))


def average_linkage(alignment: Codes) -> list[Join]:
    """The UPGMA tree of the rows, from Jukes-Cantor distances."""
    rows = len(alignment)
    known = (alignment < UNKNOWN_CODE).astype(np.float64)
    bases = (alignment[..., None] == np.arange(4)).reshape(rows, -1).astype(np.float64)
    shared = known @ known.T
    # The pseudocount keeps branches above zero, and the cap keeps them finite.
    different = np.minimum((shared - bases @ bases.T + 0.5) / (shared + 1), 0.7)
    distances = -0.75 * np.log1p(-different / 0.75)
    np.fill_diagonal(distances, np.inf)
    nodes, sizes, heights = list(range(rows)), [1] * rows, [0.0] * rows
    joins: list[Join] = []
    for node in range(rows, 2 * rows - 1):
        a, b = divmod(int(distances.argmin()), rows)
        height = float(distances[a, b]) / 2
        joins.append(((nodes[a], height - heights[a]), (nodes[b], height - heights[b])))
        size = sizes[a] + sizes[b]
        distances[a] = distances[:, a] = (sizes[a] * distances[a] + sizes[b] * distances[b]) / size
        distances[b] = distances[:, b] = np.inf
        nodes[a], sizes[a], heights[a] = node, size, height
    return joins


def pairing_odds(alignment: Codes, tree: Sequence[Join]) -> Floats:
    """For every two columns, their likelihood as a pair over their likelihood apart."""
    single, double = evolution("unpaired"), evolution("paired")

    # Felsenstein's pruning under both models at once. Both are divided by the unpaired
    # likelihoods at each node, which prevents underflow and leaves the odds at the root.
    def below(node: int) -> tuple[Floats, Floats]:
        if node < len(alignment):
            row = alignment[node]
            return _BASES[row], _BASE_PAIRS[row[:, None], row]
        return pending.pop(node)

    pending: dict[int, tuple[Floats, Floats]] = {}
    for node, ((a, to_a), (b, to_b)) in enumerate(tree, len(alignment)):
        (alone_a, paired_a), (alone_b, paired_b) = below(a), below(b)
        alone = single.ascend(alone_a, to_a) * single.ascend(alone_b, to_b)
        paired = double.ascend(paired_a, to_a) * double.ascend(paired_b, to_b)
        scale = alone @ single.frequencies
        pending[node] = alone / scale[:, None], paired / np.outer(scale, scale)[..., None]
    [(_, paired)] = pending.values()
    return paired @ double.frequencies


class Evolution(NamedTuple):
    """A reversible substitution process, whose rates are `left @ diag(decay) @ right`."""

    frequencies: Floats
    left: Floats
    decay: Floats
    right: Floats

    def ascend(self, likelihoods: Floats, time: float) -> Floats:
        """Likelihoods by state at the top of a branch, from those at its foot."""
        change = (self.left * np.exp(self.decay * time)) @ self.right
        return likelihoods @ change.T


@cache
def evolution(model: str) -> Evolution:
    """The trained process of `unpaired` bases (4 states) or `paired` ones (16)."""
    process = trained()["evofold"][model]
    frequencies, flows = np.array(process["frequencies"]), np.array(process["flows"])
    root = np.sqrt(frequencies)
    decay, vectors = np.linalg.eigh((flows - np.diag(flows.sum(axis=1))) / np.outer(root, root))
    return Evolution(frequencies, vectors / root[:, None], decay, vectors.T * root)
