"""The lattice: every parse of a chunk that the grammar allows, as paths through a graph.

Nodes are candidate sites, each in one phase, and edges are the segments between them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, product
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from marlow.data.cds_exceptions import LONGEST_BREAK
from marlow.data.intervals import runs_of
from marlow.data.sequences import SHORTEST_GAP, UNKNOWN
from marlow.genes.lattice.grammar import SHORTEST_EXON, intron_classes
from marlow.genes.lattice.states import SEGMENT_BETWEEN, SIGNALS, Segment, Segments, Site, Sites
from marlow.genes.lattice.strand import Chunk, Strand
from marlow_kernels.genes import linking

#: A segment's end is joined to this many of the nearest starts. Only long, stop-free tandem
#: repeats have more, and they would make the lattice grow with the square of their length.
FAN_IN = 1000

Scalar = TypeVar("Scalar", bound=np.generic)

INTERGENIC, EXON, INTRON = range(3)
#: The regions 5' and 3' of each kind of site. Beyond a piece, everything is intergenic.
REGIONS = {
    Site.START: (INTERGENIC, EXON),
    Site.STOP: (EXON, INTERGENIC),
    Site.DONOR: (EXON, INTRON),
    Site.ACCEPTOR: (INTRON, EXON),
    Site.EXON_IN: (INTERGENIC, EXON),
    Site.EXON_OUT: (EXON, INTERGENIC),
    Site.INTRON_IN: (INTERGENIC, INTRON),
    Site.INTRON_OUT: (INTRON, INTERGENIC),
}
#: A site's role is its strand and kind: an index into this list.
ROLES = list(product(range(2), Site))

_ROLE_TABLE = np.array(
    [
        [strand, *REGIONS[kind][:: -1 if strand else 1], kind >= Site.EXON_IN, kind == Site.STOP]
        for strand, kind in ROLES
    ],
    np.int32,
)
# The order of sites at one position: a piece's ends are outermost, and a stop codon's site lies
# next to that codon.
_RANK = np.array([2, 1, 2, 2, 0, 4, 0, 4, 2, 3, 2, 2, 4, 0, 4, 0])


_PHASES = np.array([[True] + 2 * [kind not in (Site.START, Site.STOP)] for _, kind in ROLES])


class Offered(NamedTuple):
    """Extra sites and edges. Sites go by their `Candidates.keys`, which outlast pruning."""

    sites: NDArray[np.intp]
    site_scores: NDArray[np.float64]
    without_motif: NDArray[np.intp]
    #: Shape (edges, 2): three times the key, plus the phase, of the left end and of the right.
    edges: NDArray[np.intp]
    edge_scores: NDArray[np.float64]
    #: Each whole gene's sites in that form, from left to right, with its score.
    genes: dict[tuple[int, ...], float]


@dataclass(frozen=True, eq=False)
class Candidates:
    """A chunk's candidate sites, sorted by role and then by position along their own strand."""

    chunk: Chunk
    role: NDArray[np.uint8]
    position: NDArray[np.intp]
    #: Shape (sites, 3). A *slot* is an index into it when flat: one site in one phase.
    phases: NDArray[np.bool_]
    #: The bases, along the forward strand, that no exon may hold and no track scores.
    barred: NDArray[np.intp] | None = None
    offered: Offered | None = None

    @classmethod
    def of(cls, chunk: Chunk, role: NDArray[np.uint8], position: NDArray[np.intp]) -> "Candidates":
        """In every phase that their kinds can have."""
        return cls(chunk, role, position, _PHASES.take(role, 0))

    def __len__(self) -> int:
        return len(self.role)

    @cached_property
    def keys(self) -> NDArray[np.intp]:
        """Each one's role and position as one number, so in ascending order."""
        return self.role.astype(np.intp) * len(self.chunk) + self.position

    def rows_of(self, keys: NDArray[np.intp]) -> NDArray[np.intp]:
        """-1 for a site that is not among them."""
        rows = self.keys.searchsorted(keys)
        return np.where(self.keys.searchsorted(keys, "right") > rows, rows, -1)

    def are(self, keys: NDArray[np.intp]) -> NDArray[np.bool_]:
        """Which are among these."""
        found = np.zeros(len(self) + 1, np.bool_)
        found[self.rows_of(keys)] = True
        return found[:-1]

    def offered_edges(self) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """The two slots and the score of each that has both its sites, by their right ends."""
        if not self.offered:
            return np.empty((0, 2), np.intp), np.empty(0)
        keys, phases = np.divmod(self.offered.edges, 3)
        rows = self.rows_of(keys)
        whole = np.flatnonzero(rows.min(axis=1) >= 0)
        whole = whole[np.lexsort((phases[whole, 1], self._ranks[rows[whole, 1]]))]
        return (3 * rows + phases)[whole], self.offered.edge_scores[whole]

    def offered_genes(self) -> list[tuple[NDArray[np.intp], float]]:
        """The slots and the score of each. A site that has been pruned has a negative slot."""
        genes = self.offered.genes if self.offered else {}
        return [(self.slots_of(np.array(sites)), score) for sites, score in genes.items()]

    def slots_of(self, sites: NDArray[np.intp]) -> NDArray[np.intp]:
        """From three times their keys, plus their phases."""
        return 3 * self.rows_of(sites // 3) + sites % 3

    def of_offered_genes(self) -> NDArray[np.bool_]:
        """Shape (sites, 3). The sieve cannot see what these earn, so it lets them all pass."""
        genes = self.offered.genes if self.offered else {}
        marked = np.zeros((len(self) + 1, 3), np.bool_)
        marked.ravel()[self.slots_of(np.fromiter(chain(*genes), np.intp))] = True
        return marked[:-1] & self.phases

    def groups(self) -> Iterator[tuple[int, slice, Sites]]:
        """The strand, the rows and the sites of each role."""
        bounds = np.searchsorted(self.role, np.arange(len(ROLES) + 1, dtype=np.uint8)).tolist()
        for role, (strand, kind) in enumerate(ROLES):
            rows = slice(bounds[role], bounds[role + 1])
            yield strand, rows, Sites(kind, self.position[rows], self.phases[rows])

    def keep(self, phases: NDArray[np.bool_]) -> "Candidates":
        """Only the sites and phases that are marked."""
        rows = np.flatnonzero(phases[:, 0] | phases[:, 1] | phases[:, 2])
        role, position = self.role[rows], self.position[rows]
        return replace(self, role=role, position=position, phases=phases.take(rows, 0))

    @cached_property
    def forward_position(self) -> NDArray[np.intp]:
        return np.where(self.role < len(Site), self.position, len(self.chunk) - self.position)

    @cached_property
    def order(self) -> NDArray[np.intp]:
        """The rows from left to right along the forward strand."""
        return np.argsort(8 * self.forward_position + _RANK.take(self.role), kind="stable")

    @property
    def _ranks(self) -> NDArray[np.intp]:
        ranks = np.empty_like(self.order)
        ranks[self.order] = np.arange(len(self))
        return ranks


def find_candidates(chunk: Chunk) -> Candidates:
    """Every motif on both strands, and the ends of every piece that is not closed."""
    is_open = np.array([not piece.closed for piece in chunk.pieces], bool)
    found = [_positions(chunk.strands[strand], kind, is_open) for strand, kind in ROLES]
    role = np.arange(len(ROLES), dtype=np.uint8).repeat([len(each) for each in found])
    return Candidates.of(chunk, role, np.concatenate(found))


def _positions(strand: Strand, kind: Site, is_open: NDArray[np.bool_]) -> NDArray[np.intp]:
    if kind in SIGNALS:
        return strand.signals(kind)
    pieces = strand.pieces[is_open[::-1] if strand.reverse else is_open]
    return pieces[:, int(kind in (Site.EXON_OUT, Site.INTRON_OUT))]


@dataclass(frozen=True, eq=False)
class Lattice:
    """A graph in the form that `marlow_kernels.genes.paths` takes."""

    candidates: Candidates
    #: Each node's slot among the candidates; -1 for a link of a chain, which has no site.
    slot: NDArray[np.int32]
    first_edge: NDArray[np.int32]
    source: NDArray[np.int32]
    #: Whether segments have edges of their own, or all pass through chains.
    explicit: bool

    @property
    def nodes(self) -> int:
        return len(self.slot)

    @property
    def parts(self) -> int:
        return len(self.slot) + len(self.source)

    @cached_property
    def sites(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The nodes that have a site, and their slots."""
        nodes = np.flatnonzero(self.slot >= 0)
        return nodes, self.slot.take(nodes).astype(np.intp)

    def to_parts(self, by_slot: NDArray[np.float64]) -> NDArray[np.float64]:
        """Spread a value per site and phase over the parts: on its node, and 0 elsewhere."""
        values, (nodes, slots) = np.zeros(self.parts), self.sites
        values[nodes] = by_slot.take(slots)
        return values

    def to_slots(self, by_part: NDArray[Scalar]) -> NDArray[Scalar]:
        """Each site's and phase's value, taken from its node; 0 if it has none."""
        values = np.zeros(3 * len(self.candidates) + 1, by_part.dtype)
        values[self.slot] = by_part[: self.nodes]
        return values[:-1].reshape(-1, 3)

    def add_offered(self, scores: NDArray[np.float64], of_sites: NDArray[np.float64]) -> None:
        """Add the scores of extra sites and edges to those of the parts.

        A break gives back `of_sites`, what features made of any motif that happens to lie there.
        """
        if not (offered := self.candidates.offered):
            return
        by_site = np.zeros(len(self.candidates) + 1)
        by_site[self.candidates.rows_of(offered.sites)] = offered.site_scores
        nodes, slots = self.sites
        scores[nodes] += by_site[slots // 3]
        node_of = self.to_slots(np.arange(self.nodes)).ravel()
        ends, own = self.candidates.offered_edges()
        own = own - of_sites.take(ends).sum(axis=1) * self._is_break(*ends.T)
        for (left, right), score in zip(node_of[ends].tolist(), own.tolist(), strict=True):
            edges = np.arange(*self.first_edge[right : right + 2])
            scores[self.nodes + edges[self.source[edges] == left]] += score * bool(left)

    def _is_break(self, left: NDArray[np.integer], right: NDArray[np.integer]) -> NDArray[np.bool_]:
        """Of the edges between these slots."""
        at, role = self.candidates.forward_position, self.candidates.role
        opens_intron = np.isin(role[left // 3], (Site.DONOR, len(Site) + Site.ACCEPTOR))
        closes = np.isin(role[right // 3], (Site.ACCEPTOR, len(Site) + Site.DONOR))
        return opens_intron & closes & (at[right // 3] - at[left // 3] <= LONGEST_BREAK)

    def among(self, slots: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """The parts that join these slots to each other, and to the chains."""
        nodes = np.append(slots.ravel(), True)[self.slot]
        return np.append(nodes, nodes[self.source] & nodes.repeat(np.diff(self.first_edge)))

    def keep(self, parts: NDArray[np.bool_]) -> "Lattice":
        """Only these parts, and of those only what can still be reached. Chains stay whole."""
        slot, first_edge, source = linking.prune(
            self.slot, self.first_edge, self.source, parts.view(np.uint8)
        )
        is_site = slot >= 0
        sites, phase = np.divmod(slot[is_site], 3)
        phases = np.zeros_like(self.candidates.phases)
        phases[sites, phase] = True
        row = np.cumsum(phases[:, 0] | phases[:, 1] | phases[:, 2]) - 1
        slot[is_site] = 3 * row[sites] + phase
        return Lattice(self.candidates.keep(phases), slot, first_edge, source, self.explicit)

    def segments(self) -> Iterator[tuple[int, NDArray[np.intp], Segments]]:
        """The strand, the parts and the segments of each kind that has edges."""
        if not self.explicit:
            return
        left, right = self.slot[self.source], self.slot.repeat(np.diff(self.first_edge))
        edges = np.flatnonzero((left >= 0) & (right >= 0))
        if self.candidates.offered:
            edges = edges[~self._is_break(left[edges], right[edges])]
        left, right = left[edges], right[edges]
        role, position = self.candidates.role, self.candidates.position
        groups = _SEGMENT_GROUP[role[left // 3], role[right // 3]]
        for group, (strand, kind) in enumerate(product(range(2), Segment)):
            if len(rows := np.flatnonzero(groups == group)):
                first, last = (right[rows], left[rows]) if strand else (left[rows], right[rows])
                phase = (first % 3).astype(np.intp)
                segments = Segments(kind, position[first // 3], position[last // 3], phase)
                yield strand, self.nodes + edges[rows], segments


def _segment_groups() -> NDArray[np.int8]:
    """From the roles of an edge's left and right ends to its strand and kind of segment."""
    groups = np.full((len(ROLES), len(ROLES)), -1, np.int8)
    for (first, last), kind in SEGMENT_BETWEEN.items():
        groups[first, last] = kind
        groups[len(Site) + last, len(Site) + first] = len(Segment) + kind
    return groups


_SEGMENT_GROUP = _segment_groups()


def build_lattice(candidates: Candidates, *, explicit: bool = True) -> Lattice:
    """Join the candidates. If not `explicit`, the size is linear in their number."""
    chunk, grammar = candidates.chunk, candidates.chunk.grammar
    shortest = np.array([1, SHORTEST_EXON, grammar.shortest_intron], np.int32)
    longest_explicit = shortest - 1
    if explicit:
        longest_explicit[EXON] = len(chunk)
        longest_explicit[INTRON] = max(grammar.explicit_intron, longest_explicit[INTRON])
    forward = chunk.strands[0]
    barriers = forward.cached("barriers", lambda: _barriers(chunk))
    if candidates.barred is not None:
        barriers = barriers.copy()
        for back in range(3):
            barriers[candidates.barred - back] = 3
    room = (24 if explicit else 12) * len(candidates) + 16
    while True:
        source = np.empty(room, np.int32)
        slot, first_edge, room = linking.link(
            candidates.order,
            candidates.forward_position,
            candidates.role,
            candidates.phases.view(np.uint8),
            _ROLE_TABLE,
            forward.bases,
            barriers,
            forward.pieces[:, 0].copy(),
            *intron_classes(grammar),
            shortest,
            longest_explicit,
            FAN_IN,
            candidates.offered_edges()[0],
            source,
        )
        if room <= len(source):
            return Lattice(candidates, slot, first_edge, source[:room], explicit)


def _barriers(chunk: Chunk) -> NDArray[np.uint8]:
    """Marks the left base of each codon that no exon may hold: bit 0 for +, bit 1 for -."""
    barriers = np.zeros(len(chunk), np.uint8)
    forward, reverse = chunk.strands
    barriers[forward.signals(Site.STOP) - 3] = 1
    barriers[len(chunk) - reverse.signals(Site.STOP)] |= 2
    for start, end in runs_of(forward.bases == UNKNOWN, SHORTEST_GAP).tolist():
        barriers[max(start - 2, 0) : end] = 3
    return barriers
