"""The built-in evaluators."""

from marlow.api import Evaluator, hookimpl
from marlow_plugins.evaluators.burset_guigo import BursetGuigo


@hookimpl
def marlow_evaluators() -> list[type[Evaluator]]:
    return [BursetGuigo]
