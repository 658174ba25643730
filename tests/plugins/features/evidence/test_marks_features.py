"""Transcripts, proteins and tracks, on genes that the genome alone leaves in doubt."""

from itertools import pairwise

import numpy as np
import pytest

from marlow import api
from marlow.errors import MarlowError
from marlow.evidence.local import LocalEvidence
from marlow.genes.lattice.grammar import Grammar
from marlow.genes.lattice.strand import SPACER, Chunk, Piece
from marlow.genes.model.model_file import ModelFile, load_model_file
from marlow.genes.model.trained import Model
from marlow.genes.training.supervised import train_on
from marlow_plugins.features.conrad.ests import Ests
from marlow_plugins.features.evidence.support import codon_positions
from synthetic import one_source, predicted, structures, synthetic_genome


def evidence_of(kind, genes):
    rows = {"exon": [], "intron": []}
    for gene in genes:
        cds, sign = gene.main.cds, 1 if gene.strand == "+" else -1
        phase = 0
        for start, end in cds[::sign]:
            rows["exon"].append((start, end, sign, 1, phase))
            phase = (phase + end - start) % 3
        rows["intron"] += [(a[1], b[0], sign, 1, 0) for a, b in pairwise(cds)]
    marks = {
        f"{kind}.{name}": api.Marks.of(*zip(*found, strict=True)) for name, found in rows.items()
    }
    return one_source(kind, {"chr": marks})


def weak_model_file(feature):
    """With no model of the bases, so that evidence has much to add."""
    return ModelFile(features=["signals", "length-scores", feature], trainer="cml")


@pytest.mark.parametrize(
    ("feature", "kind"),
    [("transcripts",) * 2, ("ests", "transcripts"), ("proteins",) * 2, ("tracks",) * 2],
)
def test_evidence_helps_and_its_absence_costs_nothing(feature, kind, tmp_path):
    genome, genes = synthetic_genome(0, 60)
    config = weak_model_file(feature)
    train_on(genome, genes, config, evidence=evidence_of(kind, genes), threads=1).save(
        tmp_path / "m"
    )
    model = Model.load(tmp_path / "m")
    never = train_on(
        genome, genes, config.model_copy(update={"optional_evidence": True}), threads=1
    )

    genome, genes = synthetic_genome(1, 60)
    alone = predicted(genome, model)
    assert alone == predicted(genome, never)
    informed = predicted(genome, model, evidence=evidence_of(kind, genes))
    right = [len(set(structures(each)) & set(structures(genes))) for each in (alone, informed)]
    assert right[0] + 5 <= right[1]
    cut = predicted(genome, model, evidence=evidence_of(kind, genes), chunk=1)
    assert structures(cut) == structures(informed)


@pytest.mark.parametrize("kind", ["transcripts", "proteins"])
def test_a_model_trained_without_evidence_still_uses_it(default_model, kind):
    genome, genes = synthetic_genome(1, 30)

    def doubt(**options):
        found = predicted(genome, default_model, **options)
        return -sum(np.log(gene.main.probability) for gene in found)

    assert doubt(evidence=evidence_of(kind, genes)) < doubt()


def test_evidence_that_cannot_be_used_is_refused(small_model):
    genome, genes = synthetic_genome(0, 20)
    evidence = evidence_of("tracks", genes)
    with pytest.raises(MarlowError, match="cannot use tracks"):
        predicted(genome, small_model, evidence=evidence)
    with pytest.raises(MarlowError, match=r"no feature .* reads tracks"):
        train_on(genome, genes, load_model_file("conrad-c"), evidence=evidence)
    with pytest.raises(MarlowError, match="'ests' needs transcripts"):
        train_on(genome, genes, weak_model_file("ests"))


def test_a_sequence_without_evidence_is_predicted_from_the_genome_alone(default_model):
    genome, genes = synthetic_genome(0, 40)
    evidence = evidence_of("proteins", genes)
    model = train_on(genome, genes, weak_model_file("proteins"), evidence=evidence, threads=1)
    bare = {"bare": synthetic_genome(1, 30)[0]["chr"]}
    for each in model, default_model:
        apart = predicted(genome, each, evidence=evidence) + predicted(bare, each)
        assert predicted(genome | bare, each, evidence=evidence) == apart


def test_tracks_are_matched_by_name(tmp_path):
    genome, genes = synthetic_genome(0, 40)
    both = evidence_of("tracks", genes)
    exons = both.marks["chr"]["tracks.exon"]
    train_on(genome, genes, weak_model_file("tracks"), evidence=both, threads=1).save(
        tmp_path / "m"
    )
    model = Model.load(tmp_path / "m")

    def predict_with(name):
        return predicted(genome, model, evidence=one_source("tracks", {"chr": {name: exons}}))

    assert predict_with("tracks.exon")
    with pytest.raises(MarlowError, match=r"no weights for the track 'exons'.*'exon', 'intron'"):
        predict_with("tracks.exons")


def test_codon_positions():
    marks = api.Marks.of([1, 4], [6, 8], 1, 1, [2, 0])
    assert codon_positions(marks, 9).tolist() == [0, 4, 1, 2, 4 | 1, 1 | 2, 4, 1, 0]


def test_ests_agree_with_their_own_junction_only():
    marks = {
        api.TRANSCRIPT_EXONS: api.Marks.of([0, 40], [10, 50]),
        api.TRANSCRIPT_INTRONS: api.Marks.of([10], [40], 1),
    }
    strand = Chunk([Piece("s", 0, b"A" * 80, LocalEvidence(marks))], Grammar()).strands[0]
    values = Ests().sites(
        strand, api.Sites(api.Site.DONOR, SPACER + np.array([5, 10, 70]), None), {}
    )
    assert values["donor"].tolist() == [False, True, False]
    assert values["unsupported"].tolist() == [True, False, False]
