"""Recognising the sequences of an assembly that are not nuclear: organelles and bacteria.

What a header declares holds. Else sequences with an organelle's genes, or a bacterium's signs,
show what that genome looks like in this file, and its other pieces are known by their likeness.
Losing a nuclear sequence is the worse mistake, so an odd composition is never enough.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from marlow.data.sequences import Record, coded, other_strand
from marlow.genes.assembly.bacteria import is_bacterial, is_dense
from marlow.genes.assembly.headers import Header, Organelle
from marlow.genes.assembly.markers import NO_MARKERS, Markers, find_markers
from marlow.genes.lattice.strand import with_reverse_strand
from marlow_kernels.genes import scanning

Origin: TypeAlias = Literal["mitochondrion", "plastid", "bacterium"]
_Floats: TypeAlias = NDArray[np.float64]

#: Sequence is judged in windows of this size. A shorter one is nuclear unless it is declared.
WINDOW = 1000
#: An organelle's genes lie in this share of its windows, or more: a plant's mitochondrion has few.
SPARSEST = 0.03
#: A piece with more windows would show genes or signs, so its composition is not asked.
LONGEST_BARE = 100
#: Nuclei have stretches of any composition, so a piece needs this share of the usual markers too.
FEWEST_OF_EXPECTED = 1 / 3
#: A plant's mitochondrion takes up plastid DNA, but not the other way round.
MITOCHONDRIAL_SHARE = 0.2
#: In nats per window: a clear gain of one composition over another.
CLEAR = 10.0
#: So far may a genome's composition fall short of a piece's own, in nats per window.
SHORTFALL = 25.0
#: A stretch is nuclear if the nucleus's composition gains so many nats, and one for each window.
NUCLEAR = 40.0
#: A window with these shares of an organelle's words differs from it by under 14%, or under 4%.
AKIN, SAME = 0.12, 0.6
#: Genes work if under this share of their codons are stops, as sequencing errors leave them.
INTACT = 0.002
#: Words of composition and of likeness; and the stretches that stand for a long sequence.
_WORD, _LONG_WORD, _STRETCH, _STRETCHES = 4, 14, 10_000, 40
#: What a composition gains on the very bases that it was counted in: half its parameters.
_OVERFIT = 100
#: Each round takes what it finds out of the host's composition, which makes the rest clearer.
_ROUNDS = 4


class _Sample:
    """A sequence, or stretches from all along it, so that the cost of a chromosome is bounded."""

    def __init__(self, record: Record, markers: Markers | None = None) -> None:
        self.name, letters = record
        if len(letters) > _STRETCH * _STRETCHES:
            starts = np.linspace(0, len(letters) - _STRETCH, _STRETCHES, dtype=np.int64).tolist()
            letters = b"".join(letters[start : start + _STRETCH] for start in starts)
        self.letters, self.bases, self.size = letters, coded(letters), len(letters) // WINDOW
        words = np.array_split(scanning.kmers(self.bases, _WORD), self.size)
        self.counts = np.array(
            [np.bincount(each, None, 4**_WORD + 1)[:-1] for each in words], float
        )
        self.total: _Floats = self.counts.sum(axis=0)
        self.whole = self.total * len(record.letters) / len(letters)
        self.markers = markers or find_markers(self.bases)
        self.marked = self._in_windows(self.markers.place) > 0

    def _in_windows(self, places: NDArray[np.intp]) -> NDArray[np.intp]:
        return np.bincount(places * self.size // len(self.bases), minlength=self.size)

    def kind(self) -> Organelle:
        """By the best match in each window."""
        best = dict(zip(self.markers.place // WINDOW, self.markers.is_plastids, strict=True))
        return "plastid" if np.mean([*best.values()]) > 1 - MITOCHONDRIAL_SHARE else "mitochondrion"

    def has_genes(self) -> bool:
        """Whether an organelle's own genes are there, and are too spread out for one copy."""
        spread = self.markers.codons and np.ptp(self.markers.place) / WINDOW + 2 >= self.size / 4
        return bool(spread and self.marked.mean() >= SPARSEST)

    def shared(self, words: NDArray[np.int32]) -> _Floats:
        """The share of each window that is among these sorted words. A repeat's count once."""
        own, at = np.unique(scanning.kmers(self.bases, _LONG_WORD)[::_LONG_WORD], return_index=True)
        known = _among(own, words) & (own < 4**_LONG_WORD)
        return self._in_windows(_LONG_WORD * at[known]) * _LONG_WORD * self.size / len(self.bases)

    def is_like(self, chain: _Floats, host: _Floats) -> bool:
        """Whether a composition fits it clearly better than the host's, and nearly as its own."""
        shortfall = self.total @ (_chain(self.total) - chain) - _OVERFIT
        gains = self.counts @ (chain - host)
        clear = gains.sum() > NUCLEAR + CLEAR * self.size and np.mean(gains > 0) >= 0.75
        return bool(clear and shortfall < SHORTFALL * self.size)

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
        self.host, self._hosts = np.zeros(4**_WORD), set[str]()
        self._marked: dict[Origin, list[NDArray[np.bool_]]] = {}
        self.counts: dict[Origin, _Floats] = {}
        self.words = dict.fromkeys(get_args(Organelle), np.array([-1], np.int32))

    def add_to_host(self, sample: _Sample) -> None:
        self._hosts.add(sample.name)
        self.host += sample.whole

    def add(self, sample: _Sample, kind: Origin, *, is_typical: bool = True) -> None:
        """One that is known only by its composition must not shift that, or it would drift."""
        self.host -= sample.whole * (sample.name in self._hosts)
        self.found[sample.name] = kind
        if not is_typical:
            return
        self.counts[kind] = self.counts.get(kind, 0) + sample.total
        if kind != "bacterium":
            self._marked.setdefault(kind, []).append(sample.marked)
            both, old = np.append(sample.bases, other_strand(sample.bases)), self.words[kind]
            new = np.sort(scanning.kmers(both, _LONG_WORD))
            self.words[kind] = np.sort(np.append(old, new[~_among(new, old)]), kind="stable")

    def add_organelle(self, candidates: list[_Sample], kind: Organelle) -> None:
        """Those of the candidates, which have its genes, that are no copies and no bacteria."""
        host = _chain(self.host)
        chain = _chain(
            self.counts.get(kind, 0 * host) + sum(x.marked @ x.counts for x in candidates), host
        )
        bacteria = _chain(self.counts["bacterium"]) if "bacterium" in self.counts else host
        for each in sorted(candidates, key=lambda x: (x.markers.stops + 1) / x.markers.codons):
            is_copy = each.is_copy(each.shared(self.words[kind]), chain, host)
            if not (is_copy or each.is_like(bacteria, host)):
                self.add(each, kind)

    def judge(self, sample: _Sample) -> bool:
        """Add it to the genome that it is a piece of. True if it only leans to one, so far."""
        host = _chain(self.host)
        chains = {kind: _chain(counts, host) for kind, counts in self.counts.items()}
        shared = {kind: sample.shared(self.words[kind]) for kind in chains if kind != "bacterium"}
        known = [kind for kind in shared if np.mean(shared[kind] >= SAME) > 0.5]
        if not known and sample.marked.mean() > 0.5 and (own := sample.kind()) in shared:
            known = [own]
        kind = max(known or chains, key=lambda kind: float(sample.total @ chains[kind]))
        if not known and (sample.size > LONGEST_BARE or sample.total @ (chains[kind] - host) <= 0):
            return False
        fits = bool(known) or sample.is_like(chains[kind], host)
        if kind == "bacterium":
            fits = fits and is_dense(sample.letters)
        elif fits:
            expected = sample.size * np.concatenate(self._marked[kind]).mean()
            seen = np.count_nonzero(sample.marked | (shared[kind] >= SAME))
            fits = seen > FEWEST_OF_EXPECTED * expected
            fits = fits and not sample.is_copy(shared[kind], chains[kind], host)
        if fits:
            self.add(sample, kind, is_typical=bool(known))
        return not fits


def foreign_sequences(
    records: Callable[[], Iterable[Record]], headers: Mapping[str, Header]
) -> dict[str, Origin]:
    """What each foreign sequence is. `records` gives them anew."""
    declared = {name: each.location for name, each in headers.items() if each.location}
    genomes, candidates, undecided = _Genomes(), list[_Sample](), dict[str, Markers]()
    for each in (_Sample(record) for record in records() if len(record.letters) >= WINDOW):
        if not (stated := declared.get(each.name)):
            undecided[each.name] = each.markers if each.marked.any() else NO_MARKERS
        if stated and stated != "nucleus":
            genomes.add(each, stated)
        elif not stated and each.has_genes():
            candidates.append(each)
        elif not stated and is_bacterial(each.letters):
            genomes.add(each, "bacterium")
        else:
            genomes.add_to_host(each)
    for kind in get_args(Organelle):
        genomes.add_organelle([each for each in candidates if each.kind() == kind], kind)
    for _ in range(_ROUNDS if genomes.found else 0):
        before = len(genomes.found)
        left = (each for each in records() if each.id in undecided and each.id not in genomes.found)
        samples = (_Sample(each, undecided[each.id]) for each in left)
        undecided = {each.name: each.markers for each in samples if genomes.judge(each)}
        if not undecided or len(genomes.found) == before:
            break
    return genomes.found | {name: at for name, at in declared.items() if at != "nucleus"}


def _among(words: NDArray[np.int32], in_order: NDArray[np.int32]) -> NDArray[np.bool_]:
    return np.asarray(in_order.take(in_order.searchsorted(words), mode="clip") == words)


def _chain(counts: _Floats, prior: _Floats | None = None) -> _Floats:
    """Log P(a word's last base | the others), on both strands. Few counts stay near the `prior`."""
    extra = 1 if prior is None else 32 * np.exp(prior)
    table = (with_reverse_strand(np.maximum(counts, 0)) + extra).reshape(-1, 4)
    return np.asarray(np.log(table / table.sum(axis=1, keepdims=True)).ravel())
