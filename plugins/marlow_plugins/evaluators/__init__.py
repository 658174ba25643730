"""The built-in evaluators."""

from marlow.api import Evaluator, hookimpl
from marlow_plugins.evaluators.burset_guigo import BursetGuigo
from marlow_plugins.evaluators.calibration import Calibration
from marlow_plugins.evaluators.error_kinds import ErrorKinds
from marlow_plugins.evaluators.transcript_agreement import TranscriptAgreement


@hookimpl
def marlow_evaluators() -> list[type[Evaluator]]:
    return [BursetGuigo, Calibration, ErrorKinds, TranscriptAgreement]
