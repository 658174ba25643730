"""The built-in evaluators."""

from marlow.api import Evaluator, hookimpl
from marlow_plugins.evaluators.burset_guigo import BursetGuigo
from marlow_plugins.evaluators.calibration import Calibration
from marlow_plugins.evaluators.error_kinds import ErrorKinds
from marlow_plugins.evaluators.rna_agreement import RnaAgreement
from marlow_plugins.evaluators.rna_dinucleotides import RnaDinucleotides
from marlow_plugins.evaluators.rna_identity import RnaIdentity
from marlow_plugins.evaluators.rna_precision import RnaPrecision
from marlow_plugins.evaluators.rna_real_shuffled import RnaRealShuffled
from marlow_plugins.evaluators.transcript_agreement import TranscriptAgreement
from marlow_plugins.evaluators.whole_transcripts import WholeTranscripts


@hookimpl
def marlow_evaluators() -> list[type[Evaluator]]:
    return [
        BursetGuigo,
        Calibration,
        ErrorKinds,
        WholeTranscripts,
        TranscriptAgreement,
        RnaPrecision,
        RnaIdentity,
        RnaAgreement,
        RnaDinucleotides,
        RnaRealShuffled,
    ]
