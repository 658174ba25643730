from dataclasses import replace

import numpy as np
import pytest

from marlow.data.annotation import Gene, Transcript
from marlow.data.genetic_code import coding_sequence, genetic_code
from marlow.genes.lattice.states import SIGNALS
from marlow.genes.network.definition import INTRON, OUTSIDE, Part
from marlow.pretraining.batches import batch_of
from marlow.pretraining.labels import ALTERNATIVE, PARTS, UNSURE, Labelled, label, with_main_isoform
from marlow.pretraining.mutation import mutated
from synthetic import mirrored, synthetic_genome

LETTERS = b"ACGT" * 750
MAIN = Transcript(
    "a", ((1000, 1010), (1100, 1120)), untranslated=((800, 850), (990, 1000), (1120, 1300))
)
RARE = Transcript("b", ((1000, 1010), (1040, 1070), (1100, 1120)))
GENE = Gene("g", "s", "+", (MAIN, RARE))


def test_each_part_of_a_gene_has_its_label():
    _, labels, sites = label(LETTERS, [replace(GENE, transcripts=(MAIN,))], utrs=True)
    parts = {
        100: Part.INTERGENIC,
        790: Part.PROMOTER,
        820: Part.UTR5,
        900: Part.UTR_INTRON,
        1150: Part.UTR3,
        1290: Part.TRANSCRIPT_END,
    }
    assert {at: labels[0, at] - PARTS for at in parts} == parts
    assert labels[0, [1000, 1009, 1050, 1100, 1119]].tolist() == [0, 0, INTRON, 1, 2]
    assert set(labels[1]) == {PARTS + Part.INTERGENIC}
    assert {at: sites[0, at] - 1 for at in np.flatnonzero(sites)} == {
        1000: 0,
        1010: 2,
        1100: 3,
        1120: 1,
    }


def test_the_minus_strand_is_labelled_as_the_plus_strand_is():
    other = replace(
        MAIN, cds=mirrored(MAIN.cds, 3000), untranslated=mirrored(MAIN.untranslated, 3000)
    )
    plus = label(LETTERS, [Gene("g", "s", "+", (MAIN,))], utrs=True)
    minus = label(LETTERS, [Gene("g", "s", "-", (other,))], utrs=True)
    assert all(np.array_equal(one, two[::-1]) for one, two in zip(plus, minus, strict=True))
    assert np.array_equal(Labelled.unpacked(minus.packed()[None]), minus)


def test_what_is_not_known_is_not_taught():
    _, labels, sites = label(LETTERS, [GENE], flank=100, unannotated=[(1650, 1700)])
    assert labels[0, [600, 750, 1050, 1340, 1360]].tolist() == [
        UNSURE,
        OUTSIDE,
        UNSURE,
        OUTSIDE,
        UNSURE,
    ]
    assert sites[0, [1040, 1070]].tolist() == [ALTERNATIVE] * 2
    flawed = label(LETTERS, [replace(GENE, flaw="pseudogene")])
    assert set(flawed.labels[0, 1000:1120]) == {UNSURE}
    assert not flawed.sites.any()


def test_the_main_isoform_is_the_most_typical_and_then_the_longest():
    shorter = Transcript("c", ((1003, 1010), (1100, 1120)))
    assert with_main_isoform(replace(GENE, transcripts=(RARE, shorter, MAIN))).main == MAIN
    assert with_main_isoform(GENE).main == RARE


@pytest.mark.parametrize("table", [1, 6])
def test_mutation_leaves_every_gene_whole(table):
    genome, genes = synthetic_genome(0, 30, code=table)
    labelled, changed = label(genome["chr"], genes), 0
    for seed in range(5):
        bases = mutated(labelled, table, 0.7, 1, np.random.default_rng(seed))
        changed = max(changed, np.mean(bases != labelled.bases))
        assert np.array_equal(bases[0], 3 - bases[1, ::-1])
        letters = np.frombuffer(b"ACGT", np.uint8)[bases[0]].tobytes()
        for gene in genes:
            cds = coding_sequence(letters, gene.strand, gene.main)
            protein = genetic_code(table).translate(cds)
            assert (protein[0], protein.index("*")) == ("M", len(protein) - 1)
            for start, end in gene.main.introns:
                assert letters[start : start + 2] == genome["chr"][start : start + 2]
                assert letters[end - 2 : end] == genome["chr"][end - 2 : end]
    assert changed > 0.1


def test_a_batch_has_every_true_site_in_the_frame_of_its_cells():
    genome, genes = synthetic_genome(0, 12)
    letters = genome["chr"].ljust(-(-len(genome["chr"]) // 192) * 192, b"A")
    batch = batch_of([(label(letters, genes), 1)])
    introns = sum(len(gene.main.introns) for gene in genes)
    assert [np.count_nonzero(each.frame >= 0) for each in batch.sites] == [12, 12, introns, introns]
    for kind, (strand, at, frame) in zip(SIGNALS, batch.sites, strict=True):
        true, inside = frame >= 0, at - (not kind.opens_exon)
        assert batch.shares[strand[true], inside[true] // 12, frame[true]].all()
    assert np.allclose(batch.shares[:, :, : OUTSIDE + 1].sum(axis=2), 1)
