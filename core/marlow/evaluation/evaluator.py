"""The evaluator plugin kind: it turns results into figures, tables and charts."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Literal

from marlow.data.annotation import Gene
from marlow.evidence.marks import Marks
from marlow.plugin.base import Plugin
from marlow.rna.benchmark.scores import BenchmarkScores


@dataclass(frozen=True)
class Results:
    """What there is to judge about a prediction or benchmark. What was not made is None."""

    reference: Sequence[Gene] | None = None
    predicted: Sequence[Gene] | None = None
    #: Aligned transcripts, by sequence and then by channel.
    transcripts: Mapping[str, Mapping[str, Marks]] | None = None
    #: The scores of an ncRNA benchmark.
    rna: BenchmarkScores | None = None

    @cached_property
    def exact(self) -> tuple[list[bool], list[bool]]:
        """For each isoform of the reference, and of the prediction: has the other its CDS?"""
        numbers: dict[object, int] = {}
        ours, theirs = (
            [
                numbers.setdefault((gene.seqid, gene.strand, each.cds), len(numbers))
                for gene in genes or ()
                for each in gene.transcripts
            ]
            for genes in (self.reference, self.predicted)
        )
        shared = set(ours).intersection(theirs)
        return [each in shared for each in ours], [each in shared for each in theirs]


@dataclass(frozen=True)
class Table:
    """Rows of plain text and numbers, a cell for each column."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str | int | float]]
    #: Whether a benchmark's report folds it away.
    detail: bool = False


@dataclass(frozen=True)
class Chart:
    """Named series, each with a value for every `x`: bars, stacks, lines, points or a heat map.

    A heat map has a row for each series, and its colours, named by `y_label`, are centred on 0.
    """

    title: str
    x: Sequence[str] | Sequence[float]
    series: Mapping[str, Sequence[float]]
    x_label: str = ""
    y_label: str = ""
    kind: Literal["bar", "stacked", "line", "rows", "scatter", "heat"] = "bar"
    #: For lines whose `x` are bins: where in each bin the point of a series lies.
    exact_x: Mapping[str, Sequence[float]] = field(default_factory=dict)
    #: Whether to draw y = x from 0 to 1, as the ideal.
    diagonal: bool = False
    #: Error bars: how far they reach on each side of a series' values.
    spread: Mapping[str, Sequence[float]] = field(default_factory=dict)
    #: For lines: a dotted companion to a series, in its colour.
    dotted: Mapping[str, Sequence[float]] = field(default_factory=dict)


@dataclass(frozen=True)
class Evaluation:
    """An evaluator's verdict. The metrics go to JSON; the report draws the rest."""

    metrics: dict[str, float]
    tables: Sequence[Table] = ()
    charts: Sequence[Chart] = ()
    #: How to read them, for the report.
    summary: str = ""


class Evaluator(Plugin):
    """Judges results."""

    kind: ClassVar[str] = "evaluator"

    @abstractmethod
    def evaluate(self, results: Results) -> Evaluation | None:
        """The verdict, or None if `results` lacks what this evaluator judges."""
