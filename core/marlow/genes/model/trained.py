"""Trained models."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import methodcaller

from pydantic import FiniteFloat, PositiveFloat, ValidationError

from marlow.errors import MarlowError, file_error
from marlow.evidence.kinds import Kind
from marlow.evidence.verdicts import trusted
from marlow.formats.files import FilePath
from marlow.formats.overwriting import check_outputs
from marlow.genes.lattice.scoring import Fitted
from marlow.genes.lattice.sieve import Sieve
from marlow.genes.model.archive import open_archive, read_arrays, read_manifest, write_archive
from marlow.genes.model.model_file import ModelFile
from marlow.genes.model.trial import try_features
from marlow.plugin.base import Learned, Settings
from marlow.plugin.defaults import default_plugins
from marlow.plugin.registry import missing_package
from marlow.plugin.validation import first_problem

#: Format 2 added `profile` and `any_code`; 3 added the fields after those, and named networks.
FORMAT = 3


class Weighting(Settings):
    """The weights and the sieve for one set of features."""

    weights: dict[str, float]
    sieve: Sieve | None


class _Manifest(Settings):
    format: int
    config: ModelFile
    plugins: dict[str, str]
    weights: dict[str, float]
    sieve: Sieve | None
    evidence: tuple[Kind, ...]
    genome_alone: Weighting | None
    longest_gene: int
    training: dict[str, int]
    profile: dict[str, float] = {}  # noqa: RUF012
    any_code: bool = False
    experts: tuple[str, ...] = ()
    by_window: bool = False
    temperature: PositiveFloat = 1
    gene_bonus: FiniteFloat = 0
    #: The names of each feature's arrays. A damaged ZIP directory can lose members silently.
    arrays: dict[str, list[str]]


_SHARED_FIELDS = _Manifest.model_fields.keys() - {"format", "arrays"}


@dataclass(frozen=True, eq=False)
class Model:
    """All that prediction needs."""

    config: ModelFile
    #: The package and version that each plugin came from.
    plugins: dict[str, str]
    #: By "feature.name".
    weights: dict[str, float]
    sieve: Sieve | None
    #: The kinds of evidence that the weights are for.
    evidence: tuple[Kind, ...]
    #: If there are any: the same model, trained without them.
    genome_alone: Weighting | None
    #: The span of all but the longest 1% of training genes. It sets how far chunks overlap.
    longest_gene: int
    #: How many genes were used, and how many were masked for each reason.
    training: dict[str, int]
    learned: Mapping[str, Learned]
    #: What the evidence in training was like, as in `Vetting.profile`.
    profile: dict[str, float] = field(default_factory=dict)
    #: Whether it is for any species, so that a genome's genetic code has to be found.
    any_code: bool = False
    #: Shipped models, each for one clade, that take its place on a genome that they know better.
    experts: tuple[str, ...] = ()
    #: Whether its network reads each window anew, as in format 2. Where the network's grid lies
    #: changes a tenth of the genes, so only thus does such a model keep its own.
    by_window: bool = False
    #: Scores are divided by it. That changes the genes' probabilities, and not the best parse.
    temperature: float = 1
    #: Without evidence, each gene earns this in the best parse, though not in its probability.
    #: A doubtful gene can be filtered out by that, while a missed one is lost.
    gene_bonus: float = 0

    @property
    def genetic_code(self) -> int:
        return self.config.grammar.genetic_code

    @property
    def network(self) -> Learned | None:
        """What it keeps of a network that reads the genome once, for every pass."""
        return None if self.by_window else self._network

    @property
    def reads_by_window(self) -> bool:
        """Whether it has a network, and that reads each window anew."""
        return self.by_window and bool(self._network)

    @property
    def _network(self) -> Learned | None:
        return self.learned.get(*default_plugins("network"))

    def with_genetic_code(self, table: int) -> "Model":
        """The same scores, with another code's stop codons and translation."""
        return replace(self, config=self.config.with_genetic_code(table), any_code=False)

    @cached_property
    def features(self) -> list[Fitted]:
        return [
            Fitted(each, self.learned.get(each.name, {}))
            for each in self.config.features
            if each.needs in (None, *self.evidence)
        ]

    def given(self, kinds: Collection[Kind], trust: Mapping[str, float] | None = None) -> "Model":
        """The model for these kinds of evidence. `trust` scales the weights of untrained kinds."""
        model = self
        if self.genome_alone and set(kinds).isdisjoint(self.evidence):
            model = replace(self, evidence=(), genome_alone=None, **dict(self.genome_alone))
        for kind in sorted(set(kinds).difference(model.evidence)):
            model = replace(model, config=model.config.reading(kind))
            readers = [each for each in model.config.features if each.needs == kind]
            added, for_sites = (
                {
                    f"{feature.name}.{name}": weight * trusted(trust or {}, kind, name)
                    for feature in readers
                    for name, weight in of(feature).items()
                }
                for of in map(methodcaller, ("untrained_weights", "sieve_weights"))
            )
            if not added:
                raise MarlowError(f"this model cannot use {kind}, as it was trained without any")
            sieve = model.sieve.with_weights(added, for_sites) if model.sieve else None
            evidence = (*model.evidence, kind)
            model = replace(model, weights=model.weights | added, sieve=sieve, evidence=evidence)
        return model

    def save(self, path: FilePath, *, force: bool = False) -> None:
        """Write the archive. The same model always gives the same bytes."""
        check_outputs([path], [], force)
        fields = {name: getattr(self, name) for name in _SHARED_FIELDS}
        fields["arrays"] = {feature: list(arrays) for feature, arrays in self.learned.items()}
        manifest = _Manifest(format=FORMAT, **fields).model_dump_json(indent=1)
        write_archive(path, manifest, self.learned)

    @classmethod
    def load(cls, path: FilePath) -> "Model":
        """Read an archive. Nothing in it is run."""
        with open_archive(path) as archive:
            stored = read_manifest(archive)
            if stored["format"] not in range(1, FORMAT + 1):
                raise file_error(path, None, "this model needs a newer version of Marlow")
            try:
                manifest = _Manifest.model_validate({"by_window": stored["format"] < 3, **stored})
            except ValidationError as error:
                cause = missing_package(stored.get("plugins")) or first_problem(error, _Manifest)
                raise file_error(path, None, str(cause)) from error
            learned = read_arrays(archive, manifest.arrays)
        model = cls(learned=learned, **{name: getattr(manifest, name) for name in _SHARED_FIELDS})
        if stored["format"] < 3:  # Whole alignments are newer, and would change its genes.
            model.weights.update({f"{kind}.offers": 0 for kind in model.evidence})
        try:
            try_features(model.features, model.config.grammar)
        except MarlowError as error:
            raise file_error(path, None, str(error)) from error
        return model
