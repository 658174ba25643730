"""The feature plugin kind: anything that says how likely a label, a site or a segment is."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from marlow.evidence.kinds import Kind
from marlow.genes.lattice.states import Label, Offer, Segment, Segments, Site, Sites
from marlow.genes.lattice.strand import Strand
from marlow.plugin.base import Learned, Plugin


class Lookup(NamedTuple):
    """Stands for `table[index]`; an index past the table takes its last entry.

    Values that share one index array cost one pass between them, as their tables are added first.
    """

    table: NDArray[Any]
    index: NDArray[np.integer]  # type: ignore[assignment]


Value: TypeAlias = float | NDArray[Any] | Lookup
#: The value of each of a feature's weights, by the weight's name.
Values: TypeAlias = Mapping[str, Value]

#: In `Example.labels`: a gene on the other strand, or the space between pieces.
UNLABELLED = len(Label)


class Track(NamedTuple):
    """What each base adds to the weight `name` if it gets `label`."""

    name: str
    label: Label
    values: Value


@dataclass(frozen=True)
class Example:
    """One strand of training sequence, with its true parse."""

    strand: Strand
    #: A `Label` or `UNLABELLED` for each base.
    labels: NDArray[np.uint8]
    sites: Mapping[Site, Sites]
    segments: Mapping[Segment, Segments]
    #: The sites that the feature will have to tell apart, the true ones among them.
    candidates: Mapping[Site, Sites]


class Feature(Plugin):
    """Gives values in any of three shapes; the trainer finds a weight for each name it uses.

    Write it for the forward strand: it is called for each strand in turn. A name used in several
    places is one weight. The methods must not change `self`, as threads share it.
    """

    kind: ClassVar[str] = "feature"
    #: The kind of evidence that it reads, if any.
    needs: ClassVar[Kind | None] = None
    #: A costly feature is asked only about the sites that pass the sieve.
    costly: ClassVar[bool] = False
    #: If set, weights are trained on values from fits that never saw the genes in question.
    #: Set it on any feature that can memorise its training data.
    cross_fit: ClassVar[bool] = False

    def fit(self, examples: Sequence[Example], rng: np.random.Generator) -> Learned:
        """Learn what the other methods need. They get it back as `learned`."""
        return {}

    def combine(self, fits: Sequence[Learned]) -> Learned | None:
        """What prediction uses, from the fits of the folds. None fits once more, on everything."""
        return None

    def tracks(self, strand: Strand, learned: Learned) -> Iterable[Track]:
        """Values per base, which are summed over every segment of that label."""
        return ()

    def sites(self, strand: Strand, sites: Sites, learned: Learned) -> Values:
        """Values per site: of shape (sites,), or (sites, 3) if they differ by phase."""
        return {}

    def segments(self, strand: Strand, segments: Segments, learned: Learned) -> Values:
        """Values per exon, and per intron up to the grammar's `explicit_intron`."""
        return {}

    def offers(self, strand: Strand, learned: Learned) -> Iterable[Offer]:
        """What the grammar lacks, or cannot score by parts. Training sees none of it.

        The scores are multiplied by the weight "offers", if the model has one.
        """
        return ()

    def initial_weight(self, name: str) -> float:
        """Where training starts, and what the `fixed` trainer keeps. 1 suits log-probabilities."""
        return 1.0

    def untrained_weights(self) -> Mapping[str, float]:
        """Weights for evidence that prediction has and training lacked. `learned` is empty."""
        return {}

    def sieve_weights(self) -> Mapping[str, float]:
        """`untrained_weights` for the sieve's first passes, which see sites but no segments."""
        return self.untrained_weights()

    def choose_informants(self, nearest_first: Sequence[str]) -> Sequence[str]:
        """Which aligned species it needs, if it needs alignments. Training loads no others."""
        return nearest_first

    def sources(self, learned: Learned) -> Sequence[str]:
        """The informants or tracks that it knows by name. Prediction warns if any are missing."""
        return ()


class Similarity(Feature):
    """A measure of accuracy for MEA training: the unweighted sum of its values over a parse.

    `fit` is shown the very strands that will be scored, forward then reverse, so `learned` can
    hold their truth; `strand.reverse` says which is which.
    """
