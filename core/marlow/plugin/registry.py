"""Finding plugins by kind and name, through the `marlow` entry points of installed packages."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from inspect import getdoc
from typing import Any, NamedTuple, TypeVar, cast

import pluggy
from pydantic import GetPydanticSchema, ValidationError, ValidationInfo
from pydantic_core import core_schema

from marlow.errors import MarlowError, unknown_name
from marlow.plugin.base import Plugin
from marlow.plugin.validation import first_problem, located_under

Kind = TypeVar("Kind", bound=Plugin)

#: Each kind's hook is `marlow_` and this word, which also names Marlow's own entry point for it.
_HOOKS = {
    "feature": "features",
    "trainer": "trainers",
    "ncRNA tool": "rna_tools",
    "evaluator": "evaluators",
    "step": "steps",
}
_UNREGISTERED = "unregistered"
_hookspec = pluggy.HookspecMarker("marlow")


class _HookSpecs:
    @_hookspec
    def marlow_features(self) -> None:
        """Return a list of `Feature` classes."""

    @_hookspec
    def marlow_trainers(self) -> None:
        """Return a list of `Trainer` classes."""

    @_hookspec
    def marlow_rna_tools(self) -> None:
        """Return a list of `RnaTool` classes."""

    @_hookspec
    def marlow_evaluators(self) -> None:
        """Return a list of `Evaluator` classes."""

    @_hookspec
    def marlow_steps(self) -> None:
        """Return a list of `Step` classes."""

    @_hookspec(firstresult=True)
    def marlow_model_file(self, name: str) -> None:
        """Return the keys of the model file of this name, or None."""


@dataclass(frozen=True)
class PluginInfo:
    """An installed plugin, as `marlow plugins` shows it."""

    kind: str
    name: str
    package: str
    description: str
    #: Each option's default; None if it has none.
    options: dict[str, Any]


class PluginList(NamedTuple):
    """The plugins that can be used, and a sentence on each that cannot."""

    plugins: list[PluginInfo]
    problems: list[str]


class _Source(NamedTuple):
    """What one entry point provides."""

    package: str
    classes: tuple[type[Plugin], ...] = ()
    failure: str | None = None
    model_file: Callable[..., dict[str, Any] | None] = lambda name: None


def create(kind: type[Kind], name: str, /, **options: Any) -> Kind:
    """Make the plugin of this kind and name, with its options checked."""
    plugin = find_plugin(kind.kind, name)
    try:
        return cast(Kind, plugin.model_validate(options))
    except ValidationError as error:
        problem = first_problem(error, plugin, "option")
        raise MarlowError(f"{kind.kind} '{name}': {problem}") from error


def choose(kind: type[Plugin]) -> GetPydanticSchema:
    """For `Annotated[Kind, choose(Kind)]`: a plugin written `name` or `{name: {option: value}}`."""

    def validate(entry: object, info: ValidationInfo) -> Plugin:
        if isinstance(entry, kind):
            return entry
        if isinstance(entry, str):
            entry = {entry: None}
        if not isinstance(entry, dict) or len(entry) != 1:
            raise ValueError(f"expected one {kind.kind}: 'name', or 'name: {{option: value}}'")
        [(name, options)] = entry.items()
        try:
            plugin = find_plugin(kind.kind, str(name))
        except MarlowError as error:
            raise ValueError(str(error)) from error
        try:
            return plugin.model_validate({} if options is None else options, context=info.context)
        except ValidationError as error:
            problem = first_problem(error, plugin, "option")
            raise located_under((name, *problem.location), problem.cause) from error

    def serialise(plugin: Plugin) -> dict[str, Any]:
        return {plugin.name: plugin.model_dump(mode="json", by_alias=True)}

    return GetPydanticSchema(
        lambda _type, _handler: core_schema.with_info_plain_validator_function(
            validate,
            serialization=core_schema.plain_serializer_function_ser_schema(serialise),
            metadata={"plugin_kind": kind.kind},  # For `marlow schema`.
        )
    )


def offered_model_file(name: str) -> dict[str, Any] | None:
    """The keys of a model file that a package of features offers under this name."""
    offers = (_load(entry).model_file(name=name) for entry in _entry_points_for("feature"))
    return next(filter(None, offers), None)


def version_of(plugin: Plugin) -> str:
    """The package that provides a plugin and its version, such as "marlow 0.1.0"."""
    sources = map(_load, _entry_points_for(plugin.kind))
    return next((each.package for each in sources if type(plugin) in each.classes), _UNREGISTERED)


def description_of(plugin: type[Plugin]) -> str:
    """The first paragraph of its docstring."""
    return " ".join((getdoc(plugin) or "").split("\n\n")[0].split())


def missing_package(versions: object) -> str | None:
    """What to install, given what a trained model recorded: `version_of` each plugin, by name."""
    installed = {_load(entry).package.partition(" ")[0] for entry in _entry_points()}
    for name, package in versions.items() if isinstance(versions, dict) else ():
        if str(package).partition(" ")[0] not in {*installed, _UNREGISTERED}:
            return f"needs the plugin '{name}'; install the package {package}"
    return None


def list_plugins() -> PluginList:
    """Load every installed plugin and describe it."""
    found: dict[tuple[str, str], PluginInfo] = {}
    problems = []
    for source in map(_load, _entry_points()):
        if source.failure:
            problems.append(source.failure)
        for plugin in source.classes:
            if first := found.get((plugin.kind, plugin.name)):
                problems.append(_clash(plugin.kind, plugin.name, [first.package, source.package]))
            else:
                found[plugin.kind, plugin.name] = _describe(plugin, source.package)
    kinds = list(_HOOKS)
    plugins = sorted(found.values(), key=lambda info: (kinds.index(info.kind), info.name))
    return PluginList(plugins, problems)


def find_plugin(kind: str, name: str) -> type[Plugin]:
    """The class of the installed plugin of this kind and name."""
    sources, matches = [], {}
    for entry in _entry_points_for(kind):
        sources.append(source := _load(entry))
        for plugin in source.classes:
            if (plugin.kind, plugin.name) == (kind, name):
                if _is_built_in(entry):  # Other packages are not even imported.
                    return plugin
                matches[plugin] = source.package
    if len(matches) > 1:
        raise MarlowError(_clash(kind, name, matches.values()))
    if not matches:
        failures = [source.failure for source in sources if source.failure]
        raise MarlowError("\n".join([unknown_name(kind, name, _names(kind, sources)), *failures]))
    return next(iter(matches))


def _names(kind: str, sources: Iterable[_Source]) -> list[str]:
    return sorted({each.name for source in sources for each in source.classes if each.kind == kind})


def _clash(kind: str, name: str, packages: Iterable[str]) -> str:
    return f"the {kind} '{name}' is provided by both {' and '.join(packages)}; uninstall one"


def _describe(plugin: type[Plugin], package: str) -> PluginInfo:
    options = {
        field.alias or name: None
        if field.is_required()
        else field.get_default(call_default_factory=True)
        for name, field in plugin.model_fields.items()
    }
    return PluginInfo(plugin.kind, plugin.name, package, description_of(plugin), options)


def _is_built_in(entry: EntryPoint) -> bool:
    return entry.module.startswith("marlow_plugins.")


@cache
def _entry_points() -> list[EntryPoint]:
    entries = entry_points(group="marlow")
    return sorted(entries, key=lambda entry: (not _is_built_in(entry), entry.name, entry.value))


def _entry_points_for(kind: str) -> list[EntryPoint]:
    return [each for each in _entry_points() if not _is_built_in(each) or each.name == _HOOKS[kind]]


@cache
def _load(entry: EntryPoint) -> _Source:
    """Import one entry point. Each has a manager to itself, so its failure stays its own."""
    metadata = entry.dist.metadata if entry.dist else None
    package = f"{metadata['Name']} {metadata['Version']}" if metadata else entry.module
    manager = pluggy.PluginManager("marlow")
    manager.add_hookspecs(_HookSpecs)
    classes = []
    try:
        manager.register(entry.load())
        manager.check_pending()
        for kind, hook in _HOOKS.items():
            for provided in getattr(manager.hook, f"marlow_{hook}")():
                classes += [_checked(plugin, kind) for plugin in provided]
    except (Exception, SystemExit) as error:  # Other people's code can fail in any way.
        cause = f"{type(error).__name__}: {error}"
        return _Source(package, failure=f"{entry.value} of {package} failed to load: {cause}")
    return _Source(package, tuple(classes), None, manager.hook.marlow_model_file)


def _checked(plugin: object, kind: str) -> type[Plugin]:
    if not (isinstance(plugin, type) and issubclass(plugin, Plugin) and plugin.kind == kind):
        raise TypeError(f"{plugin!r} is not a class of the kind '{kind}'")
    if not isinstance(getattr(plugin, "name", None), str):
        raise TypeError(f"{plugin.__name__} has no name")
    return plugin
