"""Checks that an author runs on a plugin, from pytest or from a script.

Each raises `AssertionError`, naming the plugin and the rule that it breaks.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from marlow.errors import MarlowError
from marlow.evaluation.evaluator import Evaluator, Results
from marlow.genes.lattice.feature import Feature, Lookup, Similarity, Track, Value, Values
from marlow.genes.lattice.graph import find_candidates
from marlow.genes.lattice.scoring import Fitted, LatticeTerms
from marlow.genes.lattice.states import CODING, Label, Sites
from marlow.genes.lattice.strand import Strand
from marlow.genes.lattice.trainer import Trainer, TrainingProblem
from marlow.genes.model.archive import as_loaded
from marlow.plugin.base import Learned, Plugin
from marlow.rna.tool import RNA_CLASSES, RnaTool, checked_classes
from marlow.testing import samples
from marlow.testing.steps import check_step

__all__ = ["check_evaluator", "check_feature", "check_rna_tool", "check_step", "check_trainer"]

AnyPlugin = TypeVar("AnyPlugin", bound=Plugin)
#: What a plugin gave, by a description of where.
_Outputs: TypeAlias = Mapping[str, NDArray[Any]]


class _Placed(NamedTuple):
    #: A number for each base, site or segment, which is the same wherever its piece is laid.
    places: NDArray[np.intp]
    values: NDArray[Any]


def check_feature(feature: Feature) -> None:
    """Shapes, finite values, repeatability, save and load, strand symmetry, chunk independence.

    A feature that `needs` evidence is tried both with and without it. A `Similarity` is fitted
    to the very sequence that it scores, as in training.
    """
    pieces = samples.annotated_pieces()
    probes, training = pieces[:2], pieces[2:8]
    learned = _fit(feature, training)
    saved = _saved(feature, learned)
    expected = _values(feature, learned, probes)
    _require(bool(expected), feature, "shapes", "it gave no values at all")
    if feature.needs:
        bare = [(p._replace(evidence=p.evidence.without([feature.needs])), g) for p, g in probes]
        _values(feature, learned, bare)

    def unchanged(rule: str, found: Mapping[str, _Placed]) -> None:
        _same(feature, rule, _shared(expected, found), _shared(found, expected))

    unchanged("repeatability", _values(feature, _fit(feature, training), probes))
    unchanged("save and load", _values(_reloaded(feature), saved, probes))
    first, second = (_values(feature, learned, [probe]) for probe in probes)
    unchanged("chunk independence", first | second)
    unchanged("strand symmetry", _values(feature, learned, probes, mirror=True))


def check_trainer(trainer: Trainer) -> None:
    """Shapes, finite values, repeatability on one thread and two, and save and load."""
    chunks = []
    for piece in samples.annotated_pieces()[:4]:
        truth = samples.truth_of([piece])
        chunks.append(([Fitted(_Simple(), {})], samples.thin_lattice(truth), truth))

    def weights(plugin: Trainer, threads: int) -> _Outputs:
        problem = TrainingProblem(chunks, threads)
        found = plugin.train(problem)
        fits = isinstance(found, np.ndarray) and found.shape == (len(problem.names),)
        _require(fits, trainer, "shapes", "`train` must give an array, a weight for each name")
        return {"the weights": found}

    expected = weights(trainer, 1)
    _finite(trainer, expected)
    _same(trainer, "repeatability", expected, weights(trainer, 2))
    _same(trainer, "save and load", expected, weights(_reloaded(trainer), 1))


def check_rna_tool(tool: RnaTool) -> None:
    """Shapes, finite values, repeatability, save and load, and independence of the batch.

    `score`, `screen` and `classify` are tried. NaN, which means no score, is allowed but not
    everywhere.
    """
    batch = samples.alignments(max(tool.min_rows, 2), min(tool.max_columns, 60))
    rows = list(range(len(batch)))

    def scores(plugin: RnaTool, batches: Sequence[list[int]]) -> _Outputs:
        found = {name: np.empty(len(batch)) for name in ("score", "screen")}
        for name, values in found.items():
            for chosen in batches:
                given = getattr(plugin, name)(batch[chosen], chosen)
                fits = np.shape(given) == (len(chosen),)
                _require(fits, tool, "shapes", f"`{name}` must give one number per alignment")
                values[chosen] = given
        classes = np.empty((len(batch), len(RNA_CLASSES)))
        for chosen in batches:
            try:
                classes[chosen] = checked_classes(plugin, batch[chosen], chosen)
            except MarlowError as error:
                raise _failure(tool, "shapes", str(error)) from error
        return found | {"classify": classes}

    expected = scores(tool, [rows])
    for name in "score", "screen":
        values = expected[name]
        _require(not np.isnan(values).all(), tool, "finite values", f"`{name}` gave only NaN")
        _finite(tool, {name: values[~np.isnan(values)]})
    _same(tool, "repeatability", expected, scores(tool, [rows]))
    _same(tool, "save and load", expected, scores(_reloaded(tool), [rows]))
    _same(tool, "chunk independence", expected, scores(tool, [[row] for row in reversed(rows)]))


def check_evaluator(evaluator: Evaluator, results: Results | None = None) -> None:
    """Shapes of tables and charts, finite metrics, repeatability, and save and load.

    It must also bear results that lack everything. `results` replaces the built-in sample.
    """
    given = results or samples.results()
    evaluator.evaluate(Results())

    def metrics(plugin: Evaluator) -> _Outputs:
        verdict = plugin.evaluate(given)
        if verdict is None:
            raise _failure(evaluator, "shapes", "it gave no evaluation; pass `results` that suit")
        for table in verdict.tables:
            fits = all(len(row) == len(table.columns) for row in table.rows)
            _require(fits, evaluator, "shapes", f"'{table.title}' needs a cell for each column")
        for chart in verdict.charts:
            fits = all(len(series) == len(chart.x) for series in chart.series.values())
            _require(fits, evaluator, "shapes", f"'{chart.title}' needs a value for each x")
        for name, value in verdict.metrics.items():
            _require(isinstance(value, int | float), evaluator, "shapes", f"{name} is not a float")
        return {name: np.array(value) for name, value in verdict.metrics.items()}

    expected = metrics(evaluator)
    _finite(evaluator, expected)
    _same(evaluator, "repeatability", expected, metrics(evaluator))
    _same(evaluator, "save and load", expected, metrics(_reloaded(evaluator)))


class _Simple(Feature):
    """Gives a trainer a few weights to find."""

    name = "simple"

    def tracks(self, strand: Strand, learned: Learned) -> Iterable[Track]:
        for label in CODING:
            yield Track(label.name, label, np.isin(strand.bases, (1, 2)) / 100)

    def sites(self, strand: Strand, sites: Sites, learned: Learned) -> Values:
        return {sites.kind.name: -1.0}


def _fit(feature: Feature, pieces: Sequence[samples.Annotated]) -> Learned:
    truth = samples.truth_of(pieces)
    return feature.fit(truth.examples(find_candidates(truth.chunk)), np.random.default_rng(0))


def _values(
    feature: Feature, learned: Learned, pieces: Sequence[samples.Annotated], mirror: bool = False
) -> dict[str, _Placed]:
    """A feature's values by piece and strand, in a form that does not depend on the layout."""
    laid_out = [samples.mirrored(each) for each in pieces] if mirror else pieces
    truth = samples.truth_of(laid_out)
    if isinstance(feature, Similarity):
        learned = _fit(feature, laid_out)
    try:
        terms = LatticeTerms([Fitted(feature, learned)], samples.thin_lattice(truth))
    except MarlowError as error:
        raise _failure(feature, "shapes", str(error)) from error
    found = {}
    for side, what, position, tag, values in _terms(terms):
        _finite(feature, {what: values})
        bounds = truth.chunk.strands[side].pieces
        for (piece, _), (start, end) in zip(pieces[:: -1 if side else 1], bounds, strict=True):
            where = f"{piece.seqid}:{piece.start + 1}-{piece.end} ({'+-'[side != mirror]})"
            rows = (start <= position) & (position <= end)
            places = position - start + tag * (end - start + 1)
            found[f"{what} of {where}"] = _Placed(places[rows], values[rows])
    return found


def _terms(
    terms: LatticeTerms,
) -> Iterator[tuple[int, str, NDArray[np.intp], int | NDArray[np.intp], NDArray[Any]]]:
    """Each term's strand, description, positions, tags that tell segments apart, and values."""
    candidates = terms.lattice.candidates
    for side, strand in enumerate(candidates.chunk.strands):
        inside = np.concatenate([np.arange(start, end) for start, end in strand.pieces])
        for label, named in zip(Label, terms.tracks[side], strict=True):
            for name, value in named.items():
                values = _spread(value, len(strand))[inside]
                yield side, f"{name} at {label.name} bases", inside, 0, values
    for (side, _, sites), (_, named) in zip(candidates.groups(), terms.sites, strict=True):
        for name, value in named.items():
            values = np.where(sites.phases, _spread(value, len(sites)), 0)
            yield side, f"{name} at {sites.kind.name} sites", sites.position, 0, values
    for (side, _, spans), (_, named) in zip(terms.lattice.segments(), terms.segments, strict=True):
        for name, value in named.items():
            tag, values = 3 * spans.length + spans.phase, _spread(value, len(spans))
            yield side, f"{name} at {spans.kind.name} segments", spans.start, tag, values


def _shared(own: Mapping[str, _Placed], other: Mapping[str, _Placed]) -> _Outputs:
    """`own` at the places that both have: a lattice's dead ends differ with its direction."""
    shared = {}
    for where, (places, values) in own.items():
        theirs = other.get(where, own[where]).places
        if np.array_equal(places, theirs):
            shared[where] = values
        else:
            _, rows, _ = np.intersect1d(places, theirs, assume_unique=True, return_indices=True)
            shared[where] = values[rows]
    return shared


def _spread(value: Value, rows: int) -> NDArray[Any]:
    """A value with a row for each place, and one column or three."""
    if isinstance(value, Lookup):
        value = value.table.take(value.index, mode="clip")
    values = np.asarray(value, np.float64)
    return values.reshape(rows, -1) if values.ndim else np.full((rows, 1), values)


def _saved(feature: Feature, learned: Learned) -> Learned:
    """What comes back from a trained model's archive."""
    try:
        return as_loaded(feature.name, learned)
    except MarlowError as error:
        raise _failure(feature, "save and load", str(error)) from error


def _reloaded(plugin: AnyPlugin) -> AnyPlugin:
    """A new plugin, from the options alone."""
    try:
        return plugin.model_validate_json(plugin.model_dump_json(by_alias=True))
    except ValueError as error:
        raise _failure(plugin, "save and load", f"its options are not JSON: {error}") from error


def _finite(plugin: Plugin, outputs: _Outputs) -> None:
    for where, values in outputs.items():
        _require(bool(np.isfinite(values).all()), plugin, "finite values", where)


def _same(plugin: Plugin, rule: str, expected: _Outputs, found: _Outputs) -> None:
    """To the rounding of float32. A value that is left out counts as 0."""
    for where in sorted({*expected, *found}):
        both = expected.get(where, 0), found.get(where, 0)
        close = np.allclose(*both, rtol=1e-4, atol=1e-4, equal_nan=True)
        _require(close, plugin, rule, f"{where} changed")


def _require(holds: bool, plugin: Plugin, rule: str, cause: str) -> None:
    if not holds:
        raise _failure(plugin, rule, cause)


def _failure(plugin: Plugin, rule: str, cause: str) -> AssertionError:
    return AssertionError(f"the {plugin.kind} '{plugin.name}' fails the check of {rule}: {cause}")
