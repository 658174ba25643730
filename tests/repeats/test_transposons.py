import random
from functools import partial

import numpy as np
import pytest
from Bio.Data.CodonTable import standard_dna_table
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

import marlow
from marlow.data.annotation import Annotation, Gene, Transcript
from marlow.data.repeats import COPY, Family, Repeats
from marlow.data.sequences import Record
from marlow.formats.annotation.reading import read_annotation
from marlow.formats.fasta import read_genome
from marlow.genes.assembly.copies import Copies
from marlow.genes.assembly.preparation import Assembly
from marlow.genes.model.shipped import load_model
from marlow.repeats.finding import find_repeats
from marlow.repeats.masking import repeats_to_mask, soft_masked
from marlow.repeats.transposons import (
    ALSO_IN_HOSTS,
    PROFILES,
    transposon_genes,
    transposon_profiles,
)
from marlow.testing import check_step
from marlow_plugins.steps.repeats import MaskRepeats, Transposons
from synthetic import write_genome

CODON = {residue: codon for codon, residue in standard_dna_table.forward_table.items()}


def filler(seed, length):
    return bytes(random.Random(seed).choices(b"AACGTT", k=length))


def coding_for(domain):
    """A gene for a profile's consensus, or for nothing known."""
    known = {each.name: each.consensus.upper() for each in transposon_profiles()}
    residues = known.get(domain) or random.Random(domain).choices(sorted(CODON), k=300)
    return "".join(["ATG", *map(CODON.get, residues), "TAA"]).encode()


def judged(domains, times):
    """The verdicts on neighbouring genes, which the genome has so many times."""
    letters, genes = filler(0, 300), []
    for name in domains:
        span = len(letters), len(letters := letters + coding_for(name))
        genes.append(Gene(name, "0", "+", (Transcript(f"{name}.t", (span,)),)))
        letters += filler(name, 100)
    genome = {str(n): letters + filler(n + 1, 5000) for n in range(times)}
    return transposon_genes(Annotation(genes), genome, Copies(genome.values()), 1)


@pytest.mark.parametrize(
    ("domains", "times", "moved", "flagged"),
    [
        (["gag", "RVT_2"], 1, ["RVT_2"], []),
        (["gag", "RVT_2"], 4, ["gag", "RVT_2"], []),
        (["MULE"], 1, [], ["MULE"]),
        (["MULE"], 4, ["MULE"], []),
        (["family"], 20, [], []),
    ],
)
def test_domains_and_copies_decide_together(domains, times, moved, flagged):
    found = judged(domains, times)
    assert (list(found.genes), found.suspects) == (moved, flagged)


@pytest.mark.parametrize("alike", ["all over", "in their genes"])
def test_a_polyploids_host_genes_stay(alike):
    units, genes, genome = [coding_for(name) for name in ["MULE", *map(str, range(40))]], [], {}
    for copy in "abcdef":
        genome[copy] = b""
        for n, unit in enumerate(units):
            genome[copy] += filler(n if alike == "all over" else f"{copy}{n}", 1500)
            span = len(genome[copy]), len(genome[copy]) + len(unit)
            genes.append(Gene(f"{copy}{n}", copy, "+", (Transcript("t", (span,)),)))
            genome[copy] += unit
    found = transposon_genes(Annotation(genes), genome, Copies(genome.values()), 1)
    assert found == ({}, [f"{copy}0" for copy in "abcdef"])


def test_a_host_gene_with_one_exon_of_a_transposon_stays():
    host, exon = coding_for("host")[:-3] * 2, coding_for("RVT_2")
    genome = {"s": host + filler(0, 100) + exon}
    cds = (0, len(host)), (len(host) + 100, len(genome["s"]))
    genes = Annotation([Gene("g", "s", "+", (Transcript("t", cds),))])
    assert transposon_genes(genes, genome, Copies(genome.values()), 1) == ({}, ["g"])


def test_every_domain_that_is_named_is_bundled():
    assert {each.name for each in transposon_profiles()} > ALSO_IN_HOSTS


@pytest.fixture(scope="module")
def planted():
    """Sequences that each have a real gene with introns, and a transposon."""
    [(name, letters)] = read_genome(PROFILES.parents[1] / "demo" / "test.fa.gz")
    genes = marlow.predict([SeqRecord(Seq(letters[:60_000].decode()), name)], threads=1)
    gene = max((g for g in genes if g.main.introns), key=lambda g: g.main.probability)
    start, end = gene.span[0] - 300, gene.span[1] + 300
    unit = letters[start:end].upper()
    genome = {
        f"s{n}": unit + filler(n, 4000) + coding_for("RVT_2") + filler(-n - 50, 500)
        for n in range(12)
    }
    return genome, [(a - start, b - start) for a, b in gene.main.cds], len(unit) + 4000


def covered(spans, length):
    return np.frombuffer(soft_masked(b"A" * length, spans), np.uint8) == ord("a")


def test_a_repeat_is_masked_and_a_gene_family_is_not(planted):
    genome, exons, start = planted
    mask = repeats_to_mask(genome, 1, 1)
    assert mask.keys() == genome.keys()
    for name, spans in mask.items():
        masked = covered(spans, len(genome[name]))
        assert masked[start : start + 600].mean() > 0.5
        assert masked[covered(exons, len(masked))].mean() < 0.05
        assert not masked[start - 3900 : start - 100].any()


def test_a_family_of_genes_is_no_repeat_however_many_copies_it_has(planted):
    genome, _, start = planted
    genome = {str(n): genome["s0"][: start - 4000] + filler(n, 6000) for n in range(40)}
    found = find_repeats(genome, partial(load_model, "fungi"), threads=1)
    assert {each.kind for each in found.families} <= {"Simple_repeat"}


@pytest.mark.parametrize("other", ["Unknown", "LTR/unknown", "Satellite/centr", "rDNA/45S"])
def test_a_gene_within_a_known_transposon_goes(other):
    genes = Annotation([Gene(x, x, "+", (Transcript("t", ((0, 906),)),)) for x in "abc"])
    copies = {
        x: np.array([(0, end, 1, n, 0, 0, 0, 0)], COPY)
        for x, end, n in [("a", 600, 0), ("b", 300, 0), ("c", 900, 1)]
    }
    repeats = Repeats([Family("x", "LTR/Gypsy"), Family("y", other)], copies)
    genome = {x: coding_for(x) for x in "abc"}
    assert transposon_genes(genes, genome, Copies(genome.values()), 1, repeats) == ({"a": []}, [])


def test_a_report_gives_no_share_of_repeats_that_were_not_sought(tmp_path):
    fasta, _ = write_genome(tmp_path, {"s": filler(0, 2000)})
    skip = ["mask-repeats", "rna-genes"]
    report = marlow.annotate(fasta, tmp_path / "out", model="fungi", skip=skip, threads=1)
    assert report.evaluations["Repeats"].metrics == {"transposon_genes": 0}


def test_the_steps_keep_the_rules(planted):
    genome = Assembly.of((Record(*each), "") for each in planted[0].items())
    check_step(MaskRepeats(genetic_code=1), genome=genome)
    check_step(Transposons())


def test_annotate_writes_transposons_apart_and_adds_to_a_given_mask(planted, tmp_path, monkeypatch):
    from marlow_plugins.steps import prediction as steps

    genome, _, start = planted
    genome = genome | {"te": coding_for("RVT_2"), "host": coding_for("host")}
    seen = []

    def predict(searched, *_, **__):
        seen.append(dict(searched))
        whole = {
            name: Transcript(f"{name}.t", ((0, len(genome[name])),)) for name in ("te", "host")
        }
        return [Gene(f"{name}.g", name, "+", (each,)) for name, each in whole.items()], None

    monkeypatch.setattr(steps, "predict_genes", predict)
    given = genome | {"s0": genome["s0"][:-200] + genome["s0"][-200:].lower()}
    for name, sequences in ("plain", genome), ("masked", given):
        fasta, _ = write_genome(tmp_path, sequences)
        report = marlow.annotate(fasta, tmp_path / name, model="fungi", genetic_code=1, threads=1)
        assert report.evaluations["Repeats"].metrics["transposon_genes"] == 1
        assert [gene.seqid for gene in read_annotation(tmp_path / name / "genes.gff3")] == ["host"]
        apart = read_annotation(tmp_path / name / "transposons.gff3")
        assert [(gene.seqid, [*gene.attributes["domains"]]) for gene in apart] == [
            ("te", ["RVT_2"])
        ]
        assert sum("\trepeat_region\t" in row for row in apart.other_rows) >= 12
    assert not seen[0]["s1"][start + 50 : start + 550].isupper()
    assert seen[1] == seen[0] | {"s0": seen[0]["s0"][:-200] + given["s0"][-200:]}
