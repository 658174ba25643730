"""Everything that a plugin may import from Marlow."""

from typing import TYPE_CHECKING

from marlow.data.annotation import Annotation, Gene, Transcript
from marlow.data.genetic_code import genetic_code
from marlow.data.intervals import Axis, Intervals
from marlow.data.sequences import other_strand
from marlow.errors import MarlowError
from marlow.evaluation.evaluator import Chart, Evaluation, Evaluator, Results, Table
from marlow.evidence.informants import DELETED, UNALIGNED, Informants, by_nearness
from marlow.evidence.kinds import Kind
from marlow.evidence.marks import (
    GENE_EXONS,
    GENE_INTRONS,
    GENE_SCOPE,
    GENE_STARTS,
    GENE_STOPS,
    PROTEIN_CHAINS,
    PROTEIN_EXONS,
    PROTEIN_INTRONS,
    PROTEIN_STARTS,
    PROTEIN_STOPS,
    TRACK,
    TRANSCRIPT_CHAINS,
    TRANSCRIPT_EXONS,
    TRANSCRIPT_FRAMES,
    TRANSCRIPT_INTRONS,
    Chain,
    Marks,
)
from marlow.genes.lattice.feature import Example, Feature, Lookup, Similarity, Track, Value, Values
from marlow.genes.lattice.optimisation import maximise, maximum_likelihood
from marlow.genes.lattice.states import (
    CODING,
    SIGNALS,
    WHOLE_EXONS,
    Break,
    Edge,
    ExtraSite,
    Label,
    Offer,
    Segment,
    Segments,
    Site,
    Sites,
    WholeGene,
)
from marlow.genes.lattice.strand import Strand
from marlow.genes.lattice.trainer import Trainer, TrainingProblem, Vector
from marlow.lazy import on_first_use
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
from marlow.rna.tool import RNA_CLASSES, RnaTool
from marlow_kernels.genes.scanning import flank_sums, kmers, matrix_scores, word_sums

__all__ = [
    "CODING",
    "DEFAULT_MODEL",
    "DELETED",
    "EARLIER_IDS",
    "GAP_CODE",
    "GENE_EXONS",
    "GENE_INTRONS",
    "GENE_SCOPE",
    "GENE_STARTS",
    "GENE_STOPS",
    "PROTEIN_CHAINS",
    "PROTEIN_EXONS",
    "PROTEIN_INTRONS",
    "PROTEIN_STARTS",
    "PROTEIN_STOPS",
    "RNA_ALPHABET",
    "RNA_CLASSES",
    "SCREEN_OUTPUTS",
    "SIGNALS",
    "SUPPORTING",
    "TRACK",
    "TRANSCRIPT_CHAINS",
    "TRANSCRIPT_EXONS",
    "TRANSCRIPT_FRAMES",
    "TRANSCRIPT_INTRONS",
    "UNALIGNED",
    "UNKNOWN_CODE",
    "WHOLE_EXONS",
    "Aligned",
    "AlignmentJob",
    "Annotation",
    "Axis",
    "BenchmarkScores",
    "Break",
    "Chain",
    "Chart",
    "Claims",
    "Codes",
    "Copies",
    "CuratedFiles",
    "Edge",
    "Estimate",
    "Evaluation",
    "Evaluator",
    "Evidence",
    "Example",
    "ExtraSite",
    "Feature",
    "Gene",
    "GeneModel",
    "GeneticCodeOption",
    "Informants",
    "InputFile",
    "InputFolder",
    "InputPath",
    "Intervals",
    "Kind",
    "Label",
    "Learned",
    "LocusTagOption",
    "LocusTags",
    "Lookup",
    "MarkerResult",
    "Marks",
    "MarlowError",
    "Model",
    "ModelFileOption",
    "ModelOption",
    "Naming",
    "Offer",
    "Plugin",
    "ProfileHit",
    "Record",
    "Results",
    "RnaScreen",
    "RnaTool",
    "Run",
    "Segment",
    "Segments",
    "Settings",
    "Several",
    "Similarity",
    "Site",
    "Sites",
    "Step",
    "Strand",
    "Table",
    "Track",
    "Trainer",
    "TrainingProblem",
    "Transcript",
    "Value",
    "Values",
    "Vector",
    "Vetting",
    "WholeGene",
    "align",
    "alignment_names",
    "as_transposon",
    "best_rows",
    "by_nearness",
    "check_config",
    "choose",
    "choose_loci",
    "consensus_energies",
    "cross_references",
    "derive_seed",
    "draw_locus",
    "filled_in",
    "find_domains",
    "find_markers",
    "find_rna_genes",
    "findings",
    "flank_sums",
    "fold_energies",
    "genetic_code",
    "hookimpl",
    "in_file_order",
    "is_same_gene",
    "kmers",
    "locus_tag_of",
    "main_proteins",
    "matrix_scores",
    "maximise",
    "maximum_likelihood",
    "merge_gff3",
    "mostly_misfit",
    "name_proteins",
    "names_of",
    "on_rrnas",
    "organelle_genes",
    "other_strand",
    "pair_rows",
    "pair_shuffles",
    "parse_locus",
    "plan_screen",
    "predict_genes",
    "product_of_domain",
    "read_earlier",
    "read_families",
    "read_genome",
    "read_lineage",
    "read_named_proteins",
    "read_profiles",
    "repeat_rows",
    "repeats_to_mask",
    "rnas_with_lasting_ids",
    "screen",
    "search_profiles",
    "self_train",
    "shuffles",
    "soft_masked",
    "summarise",
    "support_shares",
    "transposon_genes",
    "transposon_profiles",
    "with_alignments",
    "with_found_code",
    "with_lasting_ids",
    "word_sums",
    "write_gene_files",
    "write_gene_table",
    "write_table",
]

# What only steps need is imported on first use, so that `predict` starts quickly.
if TYPE_CHECKING:
    from marlow.data.sequences import Record
    from marlow.evidence.aligning.job import AlignmentJob
    from marlow.evidence.aligning.raw_files import Aligned, align, alignment_names, with_alignments
    from marlow.evidence.sources import Evidence
    from marlow.evidence.support import SUPPORTING, support_shares
    from marlow.evidence.verdicts import Vetting
    from marlow.experiments.screening import SCREEN_OUTPUTS, plan_screen, screen
    from marlow.formats.annotation.gene_files import in_file_order, main_proteins, write_gene_files
    from marlow.formats.annotation.gene_table import write_gene_table
    from marlow.formats.annotation.gff3_merging import merge_gff3
    from marlow.formats.annotation.locus_tags import LocusTags, locus_tag_of
    from marlow.formats.annotation.misfits import mostly_misfit
    from marlow.formats.fasta import read_genome
    from marlow.formats.repeats.writing import repeat_rows
    from marlow.formats.tables import write_table
    from marlow.genes.assembly.copies import Copies
    from marlow.genes.curation.claims import Claims, is_same_gene
    from marlow.genes.curation.curated import CuratedFiles
    from marlow.genes.curation.earlier import EARLIER_IDS, names_of, read_earlier
    from marlow.genes.curation.filling import filled_in
    from marlow.genes.curation.naming import rnas_with_lasting_ids, with_lasting_ids
    from marlow.genes.model.shipped import DEFAULT_MODEL
    from marlow.genes.model.trained import Model
    from marlow.genes.organelles.finding import organelle_genes
    from marlow.genes.prediction.finding_code import with_found_code
    from marlow.genes.prediction.predicting import predict_genes
    from marlow.genes.training.self_training import check_config, self_train
    from marlow.homology.completeness import MarkerResult, find_markers
    from marlow.homology.domains import cross_references, find_domains
    from marlow.homology.lineages import read_lineage
    from marlow.homology.naming import Naming, name_proteins, read_named_proteins
    from marlow.homology.products import product_of_domain
    from marlow.homology.profiles import ProfileHit, read_profiles, search_profiles
    from marlow.pipeline.options import (
        GeneModel,
        GeneticCodeOption,
        InputFile,
        InputFolder,
        InputPath,
        LocusTagOption,
        ModelFileOption,
        ModelOption,
        Several,
    )
    from marlow.pipeline.step import Run, Step
    from marlow.repeats.masking import repeats_to_mask, soft_masked
    from marlow.repeats.transposons import (
        as_transposon,
        transposon_genes,
        transposon_profiles,
    )
    from marlow.report.findings import findings
    from marlow.report.gene_summary import summarise
    from marlow.report.locus_choice import choose_loci, parse_locus
    from marlow.report.locus_drawing import draw_locus
    from marlow.report.results import RnaScreen
    from marlow.rna.homology.families import read_families
    from marlow.rna.homology.genes import find_rna_genes, on_rrnas
else:
    __getattr__ = on_first_use(__name__, __file__, __all__)
