"""The best path through a scored lattice, where offered genes earn their scores as wholes.

Such a score is no sum over parts, so the gene gets an edge from its first site to its last.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from marlow.genes.lattice.graph import Lattice
from marlow.genes.lattice.states import Site
from marlow_kernels.genes import paths


class Parse(NamedTuple):
    """The sites on the best path, from left to right."""

    slots: NDArray[np.int32]
    #: Of each site, and of the segment on its left.
    probability: NDArray[np.float64]
    segment_probability: NDArray[np.float64]
    #: Between two sites of one gene, it grows by log P(all between them | the right one).
    log_arrival: NDArray[np.float64]


def best_parse(
    lattice: Lattice, scores: NDArray[np.float64], temperature: float = 1, gene_bonus: float = 0
) -> Parse:
    """`temperature` changes only the probabilities, and `gene_bonus` only the path."""
    offered = lattice.candidates.offered_genes()
    shortcuts = Shortcuts(lattice, list(routes(lattice, [slots for slots, _ in offered])))
    graph, added, ways = shortcuts.graph, shortcuts.edges, shortcuts.routes
    gains = np.array([offered[row][1] for row in shortcuts.rows])
    inner = np.array([scores[way.inner_parts(lattice)].sum() for way in ways])
    scores = np.insert(scores, shortcuts.places, inner + gains)
    favoured, (sites, slots) = scores.copy(), lattice.sites
    kinds = lattice.candidates.role[slots // 3] % len(Site)
    favoured[sites[(kinds == Site.START) | (kinds == Site.STOP)]] += gene_bonus / 2
    _, nodes, edges = paths.best_path(*graph, favoured)
    scores, gains = scores / temperature, gains / temperature
    # A gene's own edge stands beside its way through the others, which has the rest of its weight.
    own_share = -np.expm1(-gains)
    scores[lattice.nodes + added] += np.log(own_share)
    _, marginal, arrival = paths.marginals(*graph, scores)
    arrival[added] /= own_share
    through = np.delete(marginal, lattice.nodes + added)
    for way, share in zip(ways, marginal[lattice.nodes + added], strict=True):
        through[way.inner_parts(lattice)] += share

    log_arrival = np.cumsum(np.log(arrival[edges] + 1e-300))
    number = added.searchsorted(edges)
    columns = [nodes, edges - number, log_arrival]
    for step in np.flatnonzero(np.isin(edges, added))[::-1].tolist():
        way = ways[number[step]]
        spread = way.nodes[1:], way.edges, [log_arrival[step]] * len(way.edges)
        columns = [
            np.concatenate([c[:step], s, c[step + 1 :]])
            for c, s in zip(columns, spread, strict=True)
        ]
    nodes, edges, log_arrival = (each[lattice.slot[columns[0]] >= 0] for each in columns)
    return Parse(lattice.slot[nodes], through[nodes], through[lattice.nodes + edges], log_arrival)


class Route(NamedTuple):
    """A gene's way through a lattice, from left to right."""

    nodes: NDArray[np.intp]
    #: Between each two nodes; -1 for a long intron, which passes through a chain and scores 0.
    edges: NDArray[np.intp]

    def inner_parts(self, lattice: Lattice) -> NDArray[np.intp]:
        """All but its first and last node."""
        return np.append(self.nodes[1:-1], lattice.nodes + self.edges[self.edges >= 0])


def routes(lattice: Lattice, genes: Sequence[NDArray[np.intp]]) -> Iterator[Route | None]:
    """From the slots of each gene; None for one that the lattice lacks, or that is barred."""
    if not genes or not (candidates := lattice.candidates).offered:
        return
    node_of = np.append(lattice.to_slots(np.arange(lattice.nodes)).ravel(), [0, 0, 0])
    target = np.arange(lattice.nodes).repeat(np.diff(lattice.first_edge))
    keys = target * lattice.nodes + lattice.source
    order = np.append(np.argsort(keys), -1)
    keys = np.append(keys, lattice.nodes**2)[order]
    slots = np.concatenate(genes)
    nodes = node_of[slots]
    wanted = nodes[1:] * lattice.nodes + nodes[:-1]
    found = keys.searchsorted(wanted)
    edges = np.where(keys[found] == wanted, order[found], -1)
    position = np.append(candidates.forward_position, 0)[slots // 3]
    odd = np.append(candidates.are(candidates.offered.without_motif), False)[slots // 3]
    long = np.diff(position) > candidates.chunk.grammar.explicit_intron
    missing = (edges < 0) & (~long | odd[1:] | odd[:-1])
    for start, end in pairwise(np.cumsum([0, *map(len, genes)]).tolist()):
        route = Route(nodes[start:end], edges[start : end - 1])
        whole = route.nodes.all() and route.edges[::2].min() >= 0
        yield route if whole and not missing[start : end - 1].any() else None


class Shortcuts:
    """A lattice's graph, with one more edge along each of some routes."""

    def __init__(self, lattice: Lattice, routes: Sequence[Route | None]) -> None:
        found = sorted((way.nodes[-1], row, way) for row, way in enumerate(routes) if way)
        #: In the order of their edges: where each was among those given, and the route itself.
        self.rows, self.routes = [row for _, row, _ in found], [way for _, _, way in found]
        first, last = (
            np.array([way.nodes[end] for way in self.routes], np.intp) for end in (0, -1)
        )
        before = lattice.first_edge[last + 1]
        #: Where they are inserted among the lattice's parts, and their numbers among all edges.
        self.places, self.edges = lattice.nodes + before, before + np.arange(len(before))
        earlier = last.searchsorted(np.arange(lattice.nodes + 1)).astype(np.int32)
        self.graph = lattice.first_edge + earlier, np.insert(lattice.source, before, first)
