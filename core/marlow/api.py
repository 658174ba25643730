"""Everything that a plugin may import from Marlow."""

from marlow.data.annotation import Gene, Transcript
from marlow.data.genetic_code import genetic_code
from marlow.data.intervals import Axis, Intervals
from marlow.data.sequences import other_strand
from marlow.errors import MarlowError
from marlow.evaluation.evaluator import Chart, Evaluation, Evaluator, Results, Table
from marlow.evidence.informants import DELETED, UNALIGNED, Informants, by_nearness
from marlow.evidence.marks import (
    PROTEIN_EXONS,
    PROTEIN_INTRONS,
    PROTEIN_STARTS,
    PROTEIN_STOPS,
    TRACK,
    TRANSCRIPT_EXONS,
    TRANSCRIPT_INTRONS,
    Marks,
)
from marlow.evidence.sources import Kind
from marlow.genes.lattice.feature import Example, Feature, Lookup, Similarity, Track, Value, Values
from marlow.genes.lattice.optimisation import maximise, maximum_likelihood
from marlow.genes.lattice.states import (
    CODING,
    SIGNALS,
    WHOLE_EXONS,
    Label,
    Segment,
    Segments,
    Site,
    Sites,
)
from marlow.genes.lattice.strand import Strand
from marlow.genes.lattice.trainer import Trainer, TrainingProblem, Vector
from marlow.plugin.base import Learned, Plugin, Settings, hookimpl
from marlow.plugin.registry import choose
from marlow.report.cells import Estimate
from marlow.rna.alignment.encoding import (
    GAP_CODE,
    RNA_ALPHABET,
    UNKNOWN_CODE,
    Codes,
    best_rows,
    pair_rows,
)
from marlow.rna.benchmark.scores import BenchmarkScores
from marlow.rna.fold.folding import consensus_energies, fold_energies
from marlow.rna.shuffle.controls import derive_seed, pair_shuffles, shuffles
from marlow.rna.tool import RnaTool
from marlow_kernels.genes.scanning import flank_sums, kmers, matrix_scores, word_sums

# isort: split
# Each serves one built-in plugin. Plugins written for the first release may import them from here.
from marlow_kernels.genes.motifs import best_matches, table_gradient  # noqa: F401
from marlow_kernels.rna.covariation import compensatory_counts, window_surprises  # noqa: F401
from marlow_kernels.rna.ensembles import ensemble_sums  # noqa: F401
from marlow_kernels.rna.grammar import structure_log_sum  # noqa: F401

__all__ = [
    "CODING",
    "DELETED",
    "GAP_CODE",
    "PROTEIN_EXONS",
    "PROTEIN_INTRONS",
    "PROTEIN_STARTS",
    "PROTEIN_STOPS",
    "RNA_ALPHABET",
    "SIGNALS",
    "TRACK",
    "TRANSCRIPT_EXONS",
    "TRANSCRIPT_INTRONS",
    "UNALIGNED",
    "UNKNOWN_CODE",
    "WHOLE_EXONS",
    "Axis",
    "BenchmarkScores",
    "Chart",
    "Codes",
    "Estimate",
    "Evaluation",
    "Evaluator",
    "Example",
    "Feature",
    "Gene",
    "Informants",
    "Intervals",
    "Kind",
    "Label",
    "Learned",
    "Lookup",
    "Marks",
    "MarlowError",
    "Plugin",
    "Results",
    "RnaTool",
    "Segment",
    "Segments",
    "Settings",
    "Similarity",
    "Site",
    "Sites",
    "Strand",
    "Table",
    "Track",
    "Trainer",
    "TrainingProblem",
    "Transcript",
    "Value",
    "Values",
    "Vector",
    "best_rows",
    "by_nearness",
    "choose",
    "consensus_energies",
    "derive_seed",
    "flank_sums",
    "fold_energies",
    "genetic_code",
    "hookimpl",
    "kmers",
    "matrix_scores",
    "maximise",
    "maximum_likelihood",
    "other_strand",
    "pair_rows",
    "pair_shuffles",
    "shuffles",
    "word_sums",
]
