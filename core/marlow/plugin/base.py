"""The base class of the five plugin kinds."""

from collections.abc import Mapping
from typing import Any, ClassVar, TypeAlias

import pluggy
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

#: What a plugin has learned: named arrays of numbers or text, saved without pickle.
Learned: TypeAlias = Mapping[str, NDArray[Any]]

#: Marks `marlow_features`, `marlow_trainers`, `marlow_rna_tools`, `marlow_evaluators`,
#: `marlow_steps` or `marlow_model_file`.
hookimpl = pluggy.HookimplMarker("marlow")


class Settings(BaseModel):
    """Checked, immutable options. A key that is not a field is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Plugin(Settings):
    """A plugin's fields are its options in YAML, and its docstring is its description."""

    #: What YAML files and the command line call it.
    name: ClassVar[str]
    #: "feature", "trainer", "ncRNA tool", "evaluator" or "step"; set by the class of each kind.
    kind: ClassVar[str]
