"""Trained models, and their archive: a ZIP file of `model.json` and NumPy arrays."""

import io
import json
import logging
import math
import zipfile
import zlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from marlow.errors import MarlowError, file_error
from marlow.evidence.sources import GenomeEvidence, Kind
from marlow.formats.files import FilePath, write_bytes
from marlow.formats.sequence_names import some_names
from marlow.genes.model_file import ModelFile
from marlow.genes.scoring import Fitted
from marlow.genes.sieve import Sieve
from marlow.plugin.base import Learned, Settings
from marlow.plugin.validation import first_problem

FORMAT = 1
#: The most that an archive may unpack to, in bytes.
LARGEST_MODEL = 1 << 30

log = logging.getLogger(__name__)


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

    @property
    def genetic_code(self) -> int:
        return self.config.grammar.genetic_code

    def with_genetic_code(self, table: int) -> "Model":
        """The same scores, with another code's stop codons and translation."""
        return replace(self, config=self.config.with_genetic_code(table))

    @cached_property
    def features(self) -> list[Fitted]:
        return [
            Fitted(each, self.learned.get(each.name, {}))
            for each in self.config.features
            if each.needs in (None, *self.evidence)
        ]

    def given(self, kinds: Collection[Kind]) -> "Model":
        """The model to predict with, when these kinds of evidence are at hand."""
        model = self
        if self.genome_alone and set(kinds).isdisjoint(self.evidence):
            model = replace(self, evidence=(), genome_alone=None, **dict(self.genome_alone))
        for kind in sorted(set(kinds).difference(model.evidence)):
            added = {
                f"{feature.name}.{name}": weight
                for feature in self.config.features
                if feature.needs == kind
                for name, weight in feature.untrained_weights().items()
            }
            if not added:
                raise MarlowError(f"this model cannot use {kind}, as it was trained without any")
            sieve = model.sieve.with_weights(added) if model.sieve else None
            evidence = (*model.evidence, kind)
            model = replace(model, weights=model.weights | added, sieve=sieve, evidence=evidence)
        return model

    def check_sources(self, evidence: GenomeEvidence) -> None:
        """Refuse tracks that have no weights, and warn if only part of its evidence is given."""
        if not evidence.kinds:
            return
        missing: list[str] = []
        for kind in self.evidence:
            readers = [fitted for fitted in self.features if fitted.feature.needs == kind]
            known = {name for each, learned in readers for name in each.sources(learned)}
            given = evidence.sources(kind)
            if kind == "tracks" and known and given - known:
                raise MarlowError(
                    f"this model has no weights for the track {some_names(given - known)}; "
                    f"it was trained with {some_names(known)}"
                )
            if known - given:
                missing.append(f"{kind} ({some_names(known - given)})")
            elif kind not in evidence.kinds:
                missing.append(kind)
        if missing:
            log.warning(
                "The model was trained with evidence that is missing here: %s. "
                "One trained with just what you have should be more accurate.",
                "; ".join(missing),
            )

    def save(self, path: FilePath) -> None:
        """Write the archive. The same model always gives the same bytes."""
        fields = {name: getattr(self, name) for name in _SHARED_FIELDS}
        fields["arrays"] = {feature: list(arrays) for feature, arrays in self.learned.items()}
        members = {
            "model.json": _Manifest(format=FORMAT, **fields).model_dump_json(indent=1).encode()
        }
        for feature, arrays in self.learned.items():
            for name, array in arrays.items():
                np.save(buffer := io.BytesIO(), array, allow_pickle=False)
                members[f"{feature}/{name}.npy"] = buffer.getvalue()
        with write_bytes(path) as stream, zipfile.ZipFile(stream, "w") as archive:
            for name, content in members.items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)

    @classmethod
    def load(cls, path: FilePath) -> "Model":
        """Read an archive. Nothing in it is run."""
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > LARGEST_MODEL:
                    raise file_error(path, None, "a model may unpack to 1 GB at most")
                stored = json.loads(archive.read("model.json"))
                if stored["format"] != FORMAT:
                    raise file_error(path, None, "this model needs a newer version of Marlow")
                manifest = _Manifest.model_validate(stored)
                learned = {
                    feature: {name: _array(archive.read(f"{feature}/{name}.npy")) for name in names}
                    for feature, names in manifest.arrays.items()
                }
        except ValidationError as error:
            raise file_error(path, None, str(first_problem(error, _Manifest, "key"))) from error
        except OSError as error:
            raise file_error(path, None, error.strerror or str(error)) from error
        except _DAMAGE as error:
            cause = "not a trained model, or a damaged one; `marlow train` makes one"
            raise file_error(path, None, cause) from error
        return cls(learned=learned, **{name: getattr(manifest, name) for name in _SHARED_FIELDS})


_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, TypeError, ValueError)


def _array(content: bytes) -> NDArray[Any]:
    """Like `np.load`, but a header cannot ask for more memory than the data fills."""
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, fortran, dtype = np.lib.format.read_array_header_1_0(stream)
    values = np.frombuffer(content, dtype, math.prod(shape), stream.tell())
    return values.reshape(shape, order="F" if fortran else "C").copy()
