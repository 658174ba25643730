"""The built-in steps: every public `Step` that a module of this folder defines."""

from importlib import import_module
from pkgutil import iter_modules

from marlow.api import Step, hookimpl


@hookimpl
def marlow_steps() -> list[type[Step]]:
    modules = [import_module(f"{__name__}.{each.name}") for each in iter_modules(__path__)]
    return [
        each
        for module in modules
        for name, each in vars(module).items()
        if not name.startswith("_")
        if isinstance(each, type) and issubclass(each, Step) and each.__module__ == module.__name__
    ]
