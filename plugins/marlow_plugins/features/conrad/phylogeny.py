"""Conrad's five phylogenetic features."""

from collections.abc import Iterable, Sequence
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from marlow.api import Example, Label, Learned, Lookup, Strand, Track
from marlow_plugins.features.conrad import kimura
from marlow_plugins.features.evidence.comparative import Comparative

#: Each label's rates are fitted on a sample of at most this many columns.
MOST_COLUMNS = 100_000


class Phylogeny(Comparative):
    """How likely the informants' bases are under each label's rates of change, as in Conrad."""

    name: ClassVar[str] = "phylogeny"

    def fit(self, examples: Sequence[Example], rng: np.random.Generator) -> Learned:
        learned = super().fit(examples, rng)
        aligned = [each for each in examples if each.strand.evidence.informants]
        if not aligned or not (rows := aligned[0].strand.evidence.informants):
            return learned
        counts = sum(np.bincount(each.labels, minlength=len(Label) + 1) for each in aligned)
        chances = np.append(MOST_COLUMNS / np.maximum(counts, 1)[: len(Label)], 0)
        taken = [np.flatnonzero(rng.random(len(e.labels)) < chances[e.labels]) for e in aligned]
        sample = list(zip(aligned, taken, strict=True))
        columns = np.hstack([self._columns(each.strand, learned)[:, at] for each, at in sample])
        labels = np.concatenate([each.labels[at] for each, at in sample])
        apart = kimura.distances(columns)
        if rows.tree:
            leaves = [rows.tree.leaves[name] for name in (rows.reference, *learned["species"])]
            parents = kimura.rooted(rows.tree.branches, leaves)
        else:
            parents = kimura.rooted(kimura.join_neighbours(apart), range(len(apart)))
        lengths = kimura.branch_lengths(parents, apart)
        rates = [kimura.fit_rates(columns[:, labels == label], parents, lengths) for label in Label]
        return {**learned, "parents": parents, "lengths": lengths, "rates": np.array(rates)}

    def tracks(self, strand: Strand, learned: Learned) -> Iterable[Track]:
        if not strand.evidence.informants or "rates" not in learned:
            return
        patterns, index = kimura.distinct(self._columns(strand, learned))
        words = index.astype(np.int32)
        for label, (rate, kappa) in zip(Label, learned["rates"], strict=True):
            lengths = rate * learned["lengths"]
            table = kimura.log_likelihoods(patterns, learned["parents"], lengths, kappa)
            yield Track(label.name.lower(), label, Lookup(table, words))

    def _columns(self, strand: Strand, learned: Learned) -> NDArray[np.uint8]:
        columns = np.full((1 + len(learned["species"]), len(strand)), kimura.MISSING, np.uint8)
        columns[0] = strand.bases
        for informant in self.informants(strand, learned):
            columns[1 + informant.number] = np.minimum(informant.bases, kimura.MISSING)
        return columns
