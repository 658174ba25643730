"""Recognising the sequences of an assembly that are not nuclear: organelles and bacteria.

What a header declares holds. Else sequences with an organelle's genes, or a bacterium's signs,
show what that genome looks like in this file, and its other pieces are known by their likeness.
Losing a nuclear sequence is the worse mistake, so an odd composition alone is never enough.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from marlow.data.sequences import Record, coded, other_strand
from marlow.genes.assembly.bacteria import is_bacterial, is_dense
from marlow.genes.assembly.headers import Header
from marlow.genes.assembly.markers import Markers, find_markers
from marlow.genes.lattice.strand import with_reverse_strand
from marlow_kernels.genes import scanning

Origin: TypeAlias = Literal["mitochondrion", "plastid", "bacterium"]
_Floats: TypeAlias = NDArray[np.float64]

#: Sequence is judged in windows of this size, from the shortest contig that INSDC takes.
WINDOW, SHORTEST = 1000, 200
#: Shares of the windows with markers. A plant's mitochondrion has only the first, and so may a
#: bacterium. An organelle that has kept a bacterium's signs has the second.
SPARSEST, RICH = 0.03, 0.2
#: A piece with more windows would show genes or signs, so its composition is not asked.
LONGEST_BARE = 100
#: A plant's mitochondrion takes up plastid DNA, but not the other way round.
MITOCHONDRIAL_SHARE = 0.2
#: A clear gain of one composition over another, in nats per window.
CLEAR = 10.0
#: A piece is like a genome only if this share of its windows gain at all.
GAINING = 0.75
#: A composition leans on its prior as on so many more bases after each context.
_PRIOR_BASES = 32
#: Nuclei have odd stretches too, but each is odd in its own way. So a piece's own composition may
#: add only this share to the gain of an organelle's, and `_OVERFIT` nats: half its parameters.
#: A bacterium's piece may add the second share, as it must be dense in frames too.
SHORTFALL, BACTERIAL_SHORTFALL, _OVERFIT = 0.125, 0.5, 100
#: A stretch is nuclear if the nucleus's composition gains so many nats, and one for each window.
NUCLEAR = 40.0
#: A window with these shares of an organelle's words differs from it by under 14%, or under 4%.
AKIN, SAME = 0.12, 0.6
#: Genes work if under this share of their codons are stops, as sequencing errors leave them.
INTACT = 0.002
#: Words of composition and of likeness; and the stretches that stand for a long sequence.
_WORD, _LONG_WORD, _STRETCH, _STRETCHES = 4, 14, 10_000, 40
#: Each round takes what it finds out of the host's composition, which makes the rest clearer.
_ROUNDS = 3


class _Sample:
    """A sequence, or stretches from all along it, so that the cost of a chromosome is bounded."""

    def __init__(self, record: Record) -> None:
        self.name, letters = record
        if len(letters) > _STRETCH * _STRETCHES:
            starts = np.linspace(0, len(letters) - _STRETCH, _STRETCHES, dtype=np.int64).tolist()
            letters = b"".join(letters[start : start + _STRETCH] for start in starts)
        self.letters, self.bases = letters, coded(letters)
        self.size = max(len(letters) // WINDOW, 1)
        words = np.array_split(scanning.kmers(self.bases, _WORD), self.size)
        self.counts = np.array([np.bincount(x, None, 4**_WORD + 1)[:-1] for x in words], float)
        self.total: _Floats = self.counts.sum(axis=0)
        self.whole = self.total * len(record.letters) / len(letters)

    @cached_property
    def markers(self) -> Markers:
        return find_markers(self.bases, self.size)

    @property
    def marked(self) -> NDArray[np.bool_]:
        return np.bincount(self.markers.windows, minlength=self.size) > 0

    def by_itself(self) -> Origin | None:
        """An organelle's own genes must be too spread out to be one copy in a nuclear sequence."""
        windows, is_plastids, codons, _ = self.markers
        share = len(windows) / self.size
        if share < RICH and is_bacterial(self.letters):
            return "bacterium"
        if share > 0.5 or (codons and share >= SPARSEST and np.ptp(windows) + 2 >= self.size / 4):
            return "plastid" if is_plastids.mean() > 1 - MITOCHONDRIAL_SHARE else "mitochondrion"
        return None

    def shared(self, words: NDArray[np.int32]) -> _Floats:
        """The share of each window that is among these sorted words. A repeat's count once."""

        def share(bases: NDArray[np.uint8]) -> _Floats:
            own, at = np.unique(scanning.kmers(bases, _LONG_WORD)[::_LONG_WORD], return_index=True)
            scale = _LONG_WORD * self.size / len(bases)
            known = at[_among(own, words) & (own < 4**_LONG_WORD)]
            return np.asarray(scale * np.bincount((scale * known).astype(int), None, self.size))

        # Read backwards, it has as many by chance: a third, where nearly all is A and T.
        chance = share(self.bases[::-1].copy())[::-1].clip(max=0.9)
        return np.asarray((share(self.bases) - chance) / (1 - chance))

    def is_like(self, chains: Mapping[Origin, _Floats], kind: Origin, host: _Floats) -> bool:
        """Whether a composition fits it clearly better than the host's, and nearly as its own."""
        shortfall = self.total @ (_chain(self.total) - chains[kind]) - _OVERFIT
        gains = self.counts @ (chains[kind] - host)
        clear = gains.sum() > NUCLEAR + CLEAR * self.size and np.mean(gains > 0) >= GAINING
        share = BACTERIAL_SHORTFALL if kind == "bacterium" else SHORTFALL
        return bool(clear and shortfall < share * gains.sum())

    def is_copy(self, shared: _Floats, chain: _Floats, host: _Floats) -> bool:
        """Whether it is a nuclear copy of an organelle: decayed, or with a nuclear part."""
        is_akin = np.mean((shared >= AKIN) & (shared < SAME)) > 0.5
        if is_akin and self.markers.stops + 1 > INTACT * self.markers.codons:
            return True
        gains, known = self.counts @ (host - chain), self.marked | (shared >= AKIN)
        # Twice over, so that both flanks count together.
        sums = np.cumsum(np.tile(np.where(known, np.minimum(gains, -CLEAR), gains), 2))
        return bool((sums - np.minimum.accumulate(sums.clip(max=0))).max() > NUCLEAR + self.size)


class _Genomes:
    """What each genome in a file looks like, from the sequences that are known to be its."""

    def __init__(self) -> None:
        self.found: dict[str, Origin] = {}
        self.counts: dict[Origin, _Floats] = defaultdict(lambda: np.zeros(4**_WORD))
        self._words: dict[Origin, NDArray[np.int32]] = {}

    def add(self, sample: _Sample, kind: Origin) -> None:
        self.found[sample.name] = kind
        self.counts[kind] += sample.total
        if kind != "bacterium":
            both = np.append(sample.bases, other_strand(sample.bases))
            words = np.sort(scanning.kmers(both, _LONG_WORD))
            if (old := self._words.get(kind)) is not None:
                words = np.sort(np.append(old, words[~_among(words, old)]), kind="stable")
            self._words[kind] = words

    def judge(
        self, sample: _Sample, host: _Floats, by_genes: Origin | None = None
    ) -> Origin | None:
        """The genome that it leans to. It is found to be that one's if there is no doubt."""
        chains = {kind: _chain(counts, host) for kind, counts in self.counts.items()}
        shared = {kind: sample.shared(words) for kind, words in self._words.items()}
        known = [kind for kind in shared if np.mean(shared[kind] >= SAME) > 0.5]
        if by_genes and (sample.markers.codons or by_genes in shared):
            known = [by_genes]
        if known and "bacterium" in chains and sample.is_like(chains, "bacterium", host):
            known = []
        kind = max(known or chains, key=lambda kind: float(sample.total @ chains[kind]))
        if not known and (sample.size > LONGEST_BARE or sample.total @ (chains[kind] - host) <= 0):
            return None
        fits = bool(known) or sample.is_like(chains, kind, host)
        if kind == "bacterium" and not is_dense(sample.letters):
            return None
        if fits and kind != "bacterium":
            alike = shared.get(kind, np.zeros(sample.size))
            fits = kind in (*known, *shared) and not sample.is_copy(alike, chains[kind], host)
        if fits and known:
            self.add(sample, kind)
        elif fits:  # Known only by its composition, it must not shift that, or it would drift.
            self.found[sample.name] = kind
        return kind


def foreign_sequences(
    records: Callable[[], Iterable[Record]], headers: Mapping[str, Header]
) -> dict[str, Origin]:
    """What each foreign sequence is. `records` gives them anew."""
    declared = {name: each.location for name, each in headers.items() if each.location}
    genomes, host = _Genomes(), np.zeros(4**_WORD)
    with_genes: list[tuple[_Sample, Origin]] = []
    undecided = set[str]()
    for each in (_Sample(record) for record in records() if len(record.letters) >= SHORTEST):
        kind = declared.get(each.name) or each.by_itself()
        if kind is None or kind == "nucleus":
            host += each.whole
            undecided |= {each.name} - declared.keys()
        elif kind == "bacterium" or each.name in declared:
            genomes.add(each, kind)
        else:
            genomes.counts[kind] += each.marked @ each.counts
            with_genes.append((each, kind))
    # The least decayed come first, so that their copies are known as such.
    with_genes.sort(key=lambda x: -x[0].markers.codons / (x[0].markers.stops + 1))
    for each, kind in with_genes:
        genomes.judge(each, _chain(host), kind)
    undecided |= (doubted := {each.name for each, _ in with_genes})
    for _ in range(_ROUNDS if genomes.found else 0):
        chain, left, undecided = _chain(host), undecided - genomes.found.keys(), set()
        for each in (_Sample(record) for record in records() if record.id in left):
            if kind := genomes.judge(each, chain):
                undecided.add(each.name)
            # A bacterium may outweigh its host, and would hide in the host's composition.
            if (kind == "bacterium" or each.name in genomes.found) and each.name not in doubted:
                doubted.add(each.name)
                host -= each.whole
    return genomes.found | {name: at for name, at in declared.items() if at != "nucleus"}


def _among(words: NDArray[np.int32], in_order: NDArray[np.int32]) -> NDArray[np.bool_]:
    return np.asarray(in_order.take(in_order.searchsorted(words), mode="clip") == words)


def _chain(counts: _Floats, prior: _Floats | None = None) -> _Floats:
    """Log P(a word's last base | the others), on both strands. Few counts stay near the `prior`."""
    extra = 1 if prior is None else _PRIOR_BASES * np.exp(prior)
    table = (with_reverse_strand(np.maximum(counts, 0)) + extra).reshape(-1, 4)
    return np.asarray(np.log(table / table.sum(axis=1, keepdims=True)).ravel())
