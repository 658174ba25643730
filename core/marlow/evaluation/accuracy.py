"""Judging a prediction against a reference annotation, or against transcripts."""

import logging
from collections.abc import Sequence

from marlow.data.annotation import Annotation
from marlow.errors import MarlowError
from marlow.evaluation.evaluator import Evaluation, Evaluator, Results
from marlow.evidence.sources import Evidence
from marlow.formats.annotation.reading import (
    collection_paused,
    name_of,
    read_genes,
    require_genes,
)
from marlow.formats.files import FilePath
from marlow.formats.genomes import RECORDS, GenomeSource, genome_sequences, path_of
from marlow.formats.sequence_names import require_shared_names, some_names
from marlow.plugin.defaults import default_plugins
from marlow.plugin.registry import create

DEFAULT_EVALUATORS = default_plugins("evaluate")

log = logging.getLogger(__name__)


@collection_paused()
def evaluate(
    reference: FilePath | Annotation | None,
    prediction: FilePath | Annotation,
    *,
    genome: "GenomeSource | None" = None,
    transcripts: Sequence[FilePath] = (),
    evaluators: Sequence[str | Evaluator] | None = None,
    genetic_code: int = 1,
    allow_empty: bool = False,
) -> dict[str, Evaluation]:
    """Judge an annotation or its file, and return each evaluator's verdict under its name.

    With a genome, only genes on its sequences count, and both files are checked against it.
    Transcripts need the genome, and make the reference optional. `genetic_code` is for genes that
    state none. A file without genes is refused, unless it is the prediction and `allow_empty`.
    """
    judges = [
        create(Evaluator, entry) if isinstance(entry, str) else entry  # type: ignore[type-abstract]
        for entry in (DEFAULT_EVALUATORS if evaluators is None else evaluators)
    ]
    if reference is None and not transcripts:
        raise MarlowError("a prediction is judged by a reference or by transcripts: give either")
    if transcripts and genome is None:
        raise MarlowError("transcripts are read against their genome: give it too (--genome)")
    sequences = {} if genome is None else genome_sequences(genome)
    predicted = read_genes(prediction, sequences, genetic_code, utrs=True)
    utrs = any(each.untranslated for gene in predicted for each in gene.transcripts)
    known = [] if reference is None else read_genes(reference, sequences, genetic_code, utrs=utrs)
    if reference is not None:
        require_genes(known, name_of(reference, "the reference"))
    if not allow_empty:
        require_genes(predicted, name_of(prediction, "the prediction"))
    known_names = {gene.seqid for gene in known}
    predicted_names = {gene.seqid for gene in predicted}
    labels = name_of(reference, "the reference"), name_of(prediction, "the prediction")
    require_shared_names(labels[0], known_names, labels[1], predicted_names)
    if sequences and (absent := (known_names | predicted_names) - sequences.keys()):
        log.warning(
            "genes on sequences not in %s are left out: %s",
            path_of(genome) or RECORDS,
            some_names(absent),
        )
        known = [gene for gene in known if gene.seqid in sequences]
        predicted = [gene for gene in predicted if gene.seqid in sequences]
    marks = Evidence(transcripts=transcripts).read(sequences).marks if transcripts else None
    results = Results(None if reference is None else known, predicted, marks)
    verdicts = {judge.name: verdict for judge in judges if (verdict := judge.evaluate(results))}
    for judge in judges if evaluators is not None and not verdicts else []:
        log.warning("the evaluator '%s' has nothing to judge by in these inputs", judge.name)
    return verdicts
