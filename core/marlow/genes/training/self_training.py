"""Training with no known genes: predict, learn from the confident predictions, and repeat.

Weights that are trained on a model's own predictions only learn to repeat them. So they stay those
that suit many species, and what is learned anew is what the features know: composition, motifs and
intron lengths. In the end the start is blended back in, as far as it has proved right.
"""

import json
import logging
from bisect import bisect_left
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files

import numpy as np

from marlow.data.annotation import Gene, Interval, Transcript
from marlow.data.sequences import Record
from marlow.evidence.kinds import Kind
from marlow.evidence.sources import GenomeEvidence
from marlow.evidence.vetting import vet
from marlow.genes.curation.curated import Places
from marlow.genes.lattice.sieve import Pruning
from marlow.genes.model.blending import blended
from marlow.genes.model.model_file import DEFAULT_CONFIG, ModelFile, load_model_file
from marlow.genes.model.shipped import DEFAULT_MODEL, load_model
from marlow.genes.model.trained import Model
from marlow.genes.prediction.finding_code import with_found_code
from marlow.genes.prediction.weighing import typical_kinds
from marlow.genes.prediction.windows import confident, find_genes
from marlow.genes.training.pinned import Pinned, favouring_introns
from marlow.genes.training.relatives import close_relative, structures
from marlow.genes.training.sampling import Sample
from marlow.genes.training.seeds import Repeats, open_frames
from marlow.genes.training.supervised import check_evidence, train_from
from marlow.genes.training.training_set import TrainingSet, training_set
from marlow.progress import progress, silently

#: The sample grows until the start has found so many genes in it, or it has so many bases.
SAMPLE_GENES, SAMPLE_BASES = 1800, 20_000_000
#: Fewer confident genes teach nothing that the start does not know better.
FEWEST_GENES = 60
#: Genes that are learned from in each round, and in the last.
ROUND_GENES, FINAL_GENES = 900, 2500
MOST_ROUNDS = 8
#: There are no rounds if the mean gene is longer.
LONG_GENE = 10_000
#: It is stable when this share of the genes is as in the round before.
STABLE = 0.92
#: A missed intron teaches the next round to miss it. So while their number grows by this factor,
#: introns get a bonus. It is withdrawn for good if it makes the exons less sure, as it then adds
#: false introns, which would earn the next bonus.
GAINING, INTRON_BONUS = 1.2, 2.0
#: A gene is learned from if each of its exons has this probability.
LIKELY = 0.1
SHORT_CDS = 450
#: A sieve that is trained on predictions is too sure of them, and would bar every correction.
PRUNING = Pruning(site_recall=0.99999, posterior=1e-4)
#: The start's part in the blend is the product of two curves: of how many of the new model's sure
#: exons it had found already, and of how many genes the new model has learned from.
BY_AGREEMENT = {0.45: 0.0, 0.9: 1.0}
BY_GENES = {100: 0.85, 300: 0.7, 700: 0.38}
#: Two models that err differently are surer together than their mean is.
BLEND_SCALE = 1.2
#: Of that, for a shipped model that knows the species.
RELATIVES_SHARE = 0.85

log = logging.getLogger(__name__)


def self_train(
    genome: Mapping[str, bytes],
    *,
    evidence: GenomeEvidence | None = None,
    start: Model | None = None,
    config: ModelFile | None = None,
    curated: Sequence[Gene] = (),
    genetic_code: int | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Model:
    """A model for this genome, from one of other species; that one, if there is little to learn.

    The features are those of `config`, or else the default's and those of the start. `curated`
    coding genes are learned from in every round, in place of the predictions that they overlap.
    """
    start = load_model(start or DEFAULT_MODEL).given(())
    if genetic_code is not None:
        start = start.with_genetic_code(genetic_code)
    start, _ = with_found_code(start, map(Record._make, genome.items()), threads)
    if config:
        config = config.with_genetic_code(start.genetic_code)
        start = replace(start, config=start.config.model_copy(update={"grammar": config.grammar}))
    evidence = evidence or GenomeEvidence()
    must_train = config or evidence.kinds - typical_kinds(start)
    fewest = FEWEST_GENES // 2 if must_train else FEWEST_GENES
    with progress("Self-training, rounds", MOST_ROUNDS + 2) as advance, silently():
        learner = _Learner(genome, evidence, start, seed, threads, curated)
        advance()
        genes = learner.first + learner.missed_frames()
        data = learner.examples(genes, ROUND_GENES)
        if data.counts["used"] < fewest:
            log.info("The genome has too few genes to learn from, so the starting model is kept")
            return start
        # Where genes are long, only the network can tell an intron from the space between genes.
        compact = np.mean([gene.span[1] - gene.span[0] for gene in genes]) < LONG_GENE
        if not (compact or must_train or curated or _is_general(start.config)):
            log.info("Self-training does not improve on the network where genes are so long")
            # The same best parse. Weights that are pooled over species are too unsure of it.
            return replace(start, weights={n: BLEND_SCALE * w for n, w in start.weights.items()})
        if compact:
            genes = learner.rounds(genes, data, fewest, advance)
        if not (must_train or curated or _is_general(start.config)) and (
            relative := close_relative(learner.sample.sequences, genes, start.genetic_code, threads)
        ):
            return blended(relative, RELATIVES_SHARE, start, BLEND_SCALE - RELATIVES_SHARE)
        model = learner.final(genes, config)
    share = _starts_share(learner.first, genes, model.training["used"])
    if config:
        start = _within(start, config)
    if not share or not start.features or not _is_general(model.config):
        return model
    log.info("Self-training: the starting model keeps a share of %.0f%%", 100 * share)
    return blended(model, BLEND_SCALE * (1 - share), start, BLEND_SCALE * share)


def check_config(config: ModelFile, kinds: frozenset[Kind]) -> None:
    """Refuse evidence that it does not read, but for alignments, which can still be screened."""
    check_evidence(config, kinds - ({"alignments"} - config.reads))


class _Learner:
    def __init__(
        self,
        genome: Mapping[str, bytes],
        evidence: GenomeEvidence,
        start: Model,
        seed: int,
        threads: int | None,
        curated: Sequence[Gene] = (),
    ) -> None:
        self.start, self.threads = start, threads
        #: Set once introns have grown fast. The start was then poor, and false genes can multiply.
        self.wary = False
        self.rng = np.random.default_rng(seed)
        self.sample = Sample(genome, SAMPLE_BASES, self.rng, curated)
        #: The genes that the start finds without evidence.
        self.first = self.sample.cut_after(SAMPLE_GENES, start, threads)
        self.curated = self.sample.curated()
        self.curated_spans = Places((gene.seqid, gene.span) for gene in self.curated)
        self.first_spans: dict[tuple[str, str], list[Interval]] = {}
        for gene in self.first:
            self.first_spans.setdefault((gene.seqid, gene.strand), []).append(gene.span)
        self.evidence = evidence
        if evidence.kinds:
            sure = list(map(self.sample.placed, confident(self.first)))
            self.evidence = vet(evidence, sure, quietly=True)
        repeats = Repeats(genome, threads)
        self.repeats = {n: repeats.positions(each) for n, each in self.sample.sequences.items()}

    def missed_frames(self) -> list[Gene]:
        """Long open reading frames, if the start is so far from the species that it missed most."""
        known: dict[str, list[Gene]] = {name: [] for name in self.sample.sequences}
        for gene in self.first:
            known[gene.seqid].append(gene)
        frames = [
            frame
            for name, letters in self.sample.sequences.items()
            for frame in open_frames(name, letters, self.start.config.grammar, known[name])
        ]
        return frames if len(frames) > 2 * len(self.first) else []

    def rounds(
        self, genes: list[Gene], data: TrainingSet, fewest: int, advance: Callable[[], None]
    ) -> list[Gene]:
        """Learn from `data`, which is of these genes, and predict anew, until little changes."""
        quick = _pinned(load_model_file(DEFAULT_CONFIG), self.start).model_copy(update={"folds": 2})
        bonus, harmful = False, False
        for _ in range(MOST_ROUNDS):
            model, before = self.train(data, quick), genes
            if bonus:
                genes = self.predict(favouring_introns(model, INTRON_BONUS))
                harmful = _sureness(genes) < _sureness(before)
                bonus = not harmful
            if not bonus:
                genes = self.predict(model)
            advance()
            kept = _share_among(structures(genes), structures(before))
            log.info("Self-training: %d genes, %.0f%% as before", len(genes), 100 * kept)
            data = self.examples(genes, ROUND_GENES)
            if (kept >= STABLE and not bonus) or data.counts["used"] < fewest:
                break
            gaining = _introns(genes) > GAINING * _introns(before)
            bonus = gaining and not harmful
            self.wary |= gaining
        return genes

    def predict(self, model: Model) -> list[Gene]:
        """With the evidence that needs no training."""
        kinds = self.evidence.kinds & typical_kinds(model)
        evidence = self.sample.marks(replace(self.evidence, kinds=kinds))
        records = map(Record._make, self.sample.sequences.items())
        found = find_genes(records, model, evidence=evidence, threads=self.threads)
        return [gene for _, genes in found for gene in genes]

    def examples(self, genes: Sequence[Gene], most: int) -> TrainingSet:
        """A fresh random sample of the genes. The doubtful ones are masked."""
        judged = list(self.curated)
        for gene in filter(self._credible, genes):
            if not self.curated_spans.touch(gene.seqid, gene.span):
                judged.append(replace(gene, flaw=self._doubt(gene)))
            else:
                judged += self._remains(gene)
        grammar = self.start.config.grammar
        data = training_set(self.sample.sequences, judged, grammar, self.rng, whole=True)
        counts = np.cumsum([len(inside) for _, inside in data.pieces])
        return replace(data, pieces=data.pieces[: 1 + np.count_nonzero(counts < most)])

    def train(self, data: TrainingSet, config: ModelFile) -> Model:
        return train_from(data, config, int(self.rng.integers(1 << 31)), self.threads)

    def final(self, genes: Sequence[Gene], config: ModelFile | None) -> Model:
        """On more genes, and with the evidence that has no typical weights."""
        config = config or load_model_file(DEFAULT_CONFIG).model_copy(
            update={"grammar": self.start.config.grammar}
        )
        data = self.examples(genes, FINAL_GENES)
        typical = {each.needs for each in config.features if each.untrained_weights()}
        kinds = self.evidence.kinds & config.reads
        if untrained := kinds - typical if config.optional_evidence else kinds:
            evidence = replace(self.evidence, kinds=frozenset(untrained))
            data = self.sample.informed(data, evidence, config.features)
        used = _pinned(config, self.start) if _is_general(config) else config
        model = self.train(data, used)
        vetting = self.evidence.vetting
        plugins = {name: each for name, each in model.plugins.items() if name != Pinned.name}
        config = config.model_copy(update={"features": used.features})
        return replace(
            model, config=config, plugins=plugins, profile=dict(vetting.profile) if vetting else {}
        )

    def _remains(self, gene: Gene) -> list[Gene]:
        """What a prediction has beside curated genes may be a neighbour, so much is masked."""
        rest = []
        for start, end in self.curated_spans.gaps(gene.seqid, *gene.span):
            # A base apart, as genes that touch are both unfit to learn from.
            exons = ((max(a, start + 1), min(b, end - 1)) for a, b in gene.transcripts[0].cds)
            cds = tuple((a, b) for a, b in exons if a < b)
            if sum(b - a for a, b in cds) >= SHORT_CDS:
                rest.append(replace(gene, transcripts=(Transcript("", cds),), flaw="displaced"))
        return rest

    def _credible(self, gene: Gene) -> bool:
        """A short gene where the start saw nothing is not, and is learned as intergenic."""
        if not self.wary or sum(b - a for a, b in gene.transcripts[0].cds) >= SHORT_CDS:
            return True
        spans = self.first_spans.get((gene.seqid, gene.strand), [])
        before = bisect_left(spans, (gene.span[1],))
        return before > 0 and spans[before - 1][1] > gene.span[0]

    def _doubt(self, gene: Gene) -> str | None:
        [transcript] = gene.transcripts
        at, repeated = self.repeats[gene.seqid]
        inside = np.concatenate([repeated[a:b] for a, b in np.searchsorted(at, transcript.cds)])
        if 2 * inside.sum() > len(inside):
            return "repeat"
        return "not confident" if min(transcript.exon_probabilities, default=1) < LIKELY else None


@cache
def _general_weights() -> dict[str, float]:
    """For the default model file's features, trained on several species at once."""
    return dict(json.loads((files("marlow") / "configs" / "self-training.json").read_text()))


def _general_features() -> set[str]:
    return {name.partition(".")[0] for name in _general_weights()}


def _is_general(config: ModelFile) -> bool:
    """Whether the general weights suit it. If not, its own trainer learns from the predictions."""
    return 2 * len(_names(config) & _general_features()) > len(_general_features())


def _names(config: ModelFile) -> set[str]:
    return {each.name for each in config.features}


def _pinned(config: ModelFile, start: Model) -> ModelFile:
    """Without the features that only the start has weights for: blending brings those back."""
    started = {name.partition(".")[0] for name in start.weights}
    theirs = (started | _names(load_model_file(DEFAULT_CONFIG))) - _general_features()
    changes = {
        "features": tuple(
            each for each in config.features if each.needs or each.name not in theirs
        ),
        "trainer": Pinned(weights=_general_weights()),
        "pruning": PRUNING,
        "grammar": start.config.grammar,
    }
    return config.model_copy(update=changes)


def _within(start: Model, config: ModelFile) -> Model:
    """Blending must not bring back a feature that the model file has left out."""
    features = tuple(each for each in start.config.features if each.name in _names(config))
    return replace(start, config=start.config.model_copy(update={"features": features}))


def _starts_share(first: Sequence[Gene], own: Sequence[Gene], learned_from: int) -> float:
    sure = _exons(confident(own))
    agreement = _share_among(sure, _exons(first))
    log.debug("The start had found %.0f%% of the sure exons", 100 * agreement)
    curves = (agreement, BY_AGREEMENT), (learned_from, BY_GENES)
    return float(np.prod([np.interp(x, list(at), list(at.values())) for x, at in curves]))


def _sureness(genes: Collection[Gene]) -> float:
    """The mean probability of an exon."""
    chances = [each for gene in genes for each in gene.transcripts[0].exon_probabilities]
    return sum(chances) / max(len(chances), 1)


def _introns(genes: Collection[Gene]) -> int:
    return sum(len(gene.transcripts[0].cds) - 1 for gene in genes)


def _exons(genes: Collection[Gene]) -> set[object]:
    return {(gene.seqid, gene.strand, exon) for gene in genes for exon in gene.transcripts[0].cds}


def _share_among(some: set[object], others: set[object]) -> float:
    return len(some & others) / max(len(some), 1)
