"""Alignments as wholes: their chains and open frames, and what they do to the genes."""

import json
from itertools import pairwise

import numpy as np
import pytest

import marlow
from marlow.api import PROTEIN_CHAINS, TRANSCRIPT_CHAINS, TRANSCRIPT_FRAMES, Chain, Marks
from marlow.data.annotation import between
from marlow.evidence.assembly_errors import indel_rate, polishing_advice
from marlow.formats.annotation.gene_files import translation
from marlow.genes.lattice.request import Request
from marlow.genes.model.shipped import load_model
from marlow.genes.prediction.decoder import Decoder
from synthetic import mirrored, predicted, reverse_complement, structures, synthetic_genome

CODONS = "GCC" * 60
INTRON = "GT" + "C" * 96 + "AG"
TEXT = f"{'C' * 50}ATG{CODONS}{INTRON}{CODONS}{INTRON}{CODONS}TAA{'C' * 50}"
EXONS = (0, 233), (333, 513), (613, len(TEXT))
CDS = (50, 233), (333, 513), (613, 796)


def bed(exons, seqid="s"):
    sizes = ",".join(str(end - start) for start, end in exons)
    starts = ",".join(str(start - exons[0][0]) for start, _ in exons)
    span = f"{exons[0][0]}\t{exons[-1][1]}"
    return f"{seqid}\t{span}\tr\t0\t.\t{span}\t0\t{len(exons)}\t{sizes}\t{starts}\n"


def chains(tmp_path, text, alignments, channel):
    (path := tmp_path / "reads.bed").write_text("".join(map(bed, alignments)))
    marks = marlow.Evidence(transcripts=path).read({"s": text.encode()}).marks["s"]
    return list(marks.get(channel, Marks.of()).chains())


def test_alignments_with_the_same_introns_are_one_chain_with_the_outermost_ends(tmp_path):
    shorter = (100, 233), EXONS[1], (613, 700)
    skipping, short_read = (EXONS[0], EXONS[2]), ((200, 233), (333, 400))
    found = chains(tmp_path, TEXT, [shorter, EXONS, skipping, short_read], TRANSCRIPT_CHAINS)
    assert {(each.exons, each.strand, each.value) for each in found} == {
        (EXONS, 1, 2),
        (skipping, 1, 1),
    }


def test_a_chain_with_a_junction_that_is_rare_or_has_no_motif_is_dropped(tmp_path):
    slipped, skipping = ((0, 231), *EXONS[1:]), (EXONS[0], (333, 520), EXONS[2])
    found = chains(tmp_path, TEXT, [*50 * [EXONS], *9 * [slipped], skipping], TRANSCRIPT_CHAINS)
    assert [each.exons for each in found] == [EXONS]


@pytest.mark.parametrize("strand", [1, -1])
def test_a_chain_gives_its_open_frame_on_its_own_strand(tmp_path, strand):
    text, exons, cds = TEXT, EXONS, CDS
    if strand < 0:
        text = reverse_complement(text)
        exons, cds = (tuple(mirrored(each, len(text))) for each in (exons, cds))
    [frame] = chains(tmp_path, text, 3 * [exons], TRANSCRIPT_FRAMES)
    assert (frame.exons, frame.strand, frame.value) == (cds, strand, 3)
    assert frame.traits["decays"] == frame.traits["later_start"] == frame.traits["rarer"] == 0


def test_chains_move_with_their_marks_and_are_lost_if_cut():
    marks = Marks.of_chains([Chain(((10, 20), (50, 90)), 1, 2), Chain(((95, 140),), -1, 1)])
    [moved] = Marks.joined([marks.within(5, 100).shifted(100)]).mirrored(300).chains()
    assert (moved.exons, moved.strand) == (((115, 155), (185, 195)), -1)


def test_whole_transcripts_give_their_genes_though_the_model_is_poor(tmp_path):
    genome, genes = synthetic_genome(3, 60)
    model = load_model("pombe")
    long = [gene for gene in genes if gene.main.coding_bases > 310 and gene.main.introns]
    rows = (bed(gene.main.cds, "chr") for gene in 5 * long)
    (path := tmp_path / "reads.bed").write_text("".join(rows))
    evidence = marlow.Evidence(transcripts=path).read(genome)
    alone, helped = (
        len(set(structures(predicted(genome, model, each))) & set(structures(long)))
        for each in (None, evidence)
    )
    assert alone < 0.5 * len(long)
    assert helped > 0.9 * len(long)


@pytest.mark.parametrize("strand", "+-")
def test_a_region_may_end_one_base_inside_an_open_frame(tmp_path, strand):
    text, exons, region = TEXT, EXONS, (CDS[0][0] + 1, len(TEXT))
    if strand == "-":
        text, exons = reverse_complement(text), mirrored(exons, len(text))
        [region] = mirrored([region], len(text))
    (path := tmp_path / "reads.bed").write_text(9 * bed(exons))
    genome = {"s": text.encode()}
    decoder = Decoder(genome, load_model("fungi"), marlow.Evidence(transcripts=path).read(genome))
    [genes] = decoder.genes([Request("s", *region)])
    assert all(region[0] <= gene.span[0] and gene.span[1] <= region[1] for gene in genes)


@pytest.mark.parametrize(
    ("old", "new", "is_gene"), [("ATG", "ATG", True), ("ATG", "GCC", False), ("TAA", "CAA", False)]
)
def test_a_whole_protein_gives_no_gene_without_a_start_and_a_stop(tmp_path, old, new, is_gene):
    """miniprot aligns a fragment from its first residue too, and may have had another code."""
    tags = "ID=a;Identity=1;Target=p 1 181"
    rows = [("mRNA", CDS[0][0], CDS[-1][1], tags), ("stop_codon", 793, 796, "Parent=a")]
    rows += [("CDS", *exon, "Parent=a") for exon in CDS]
    lines = (f"s\tminiprot\t{kind}\t{a + 1}\t{b}\t.\t+\t0\t{rest}\n" for kind, a, b, rest in rows)
    (path := tmp_path / "p.gff").write_text("".join(lines))
    genome = {"s": TEXT.replace(old, new).encode()}
    decoder = Decoder(genome, load_model("fungi"), marlow.Evidence(proteins=path).read(genome))
    [genes] = decoder.genes([decoder.whole("s")])
    assert (CDS in [gene.main.cds for gene in genes]) == is_gene


def test_silence_sinks_no_site_under_the_sieves_floor(default_model, tmp_path):
    genome, genes = synthetic_genome(1, 90)
    shown = [gene for n, gene in enumerate(genes) if n % 10]
    (path := tmp_path / "reads.bed").write_text("".join(bed(g.main.cds, "chr") for g in shown))
    alone, helped = (
        set(structures(predicted(genome, default_model, each))) & set(structures(genes[::10]))
        for each in (None, marlow.Evidence(transcripts=path).read(genome))
    )
    assert len(helped) >= len(alone) - 1 > 4


def aligned(gaps, whole=True, exon=300):
    ends = np.cumsum([0, *(x for gap in gaps for x in (exon, gap)), exon]).reshape(-1, 2)
    traits = {"first": 0, "last": 400, "length": 400 if whole else 4000}
    return {PROTEIN_CHAINS: Marks.of_chains([Chain(tuple(map(tuple, ends)), 1, 0.9, "", traits)])}


@pytest.mark.parametrize(
    ("broken", "is_error"),
    [
        (aligned([80, 1, 80]), True),
        (aligned([80, 1, 3, 80]), False),
        (aligned([2]), False),
        (aligned([80, 1, 80], whole=False), False),
        (aligned([80, 1, 80], exon=20), False),
    ],
    ids=["indels", "decay", "retrocopies", "fragments", "moved splice sites"],
)
def test_only_frameshifts_in_whole_sound_genes_count_as_the_assemblys(broken, is_error):
    marks = dict(enumerate(80 * [aligned([80, 80, 80])] + 20 * [broken]))
    assert indel_rate(marks) == pytest.approx(is_error * 20 / 96_000)


def test_exons_with_no_base_that_counts_give_no_rate():
    assert indel_rate({"s": aligned([1, 1, 1], exon=40)}) == 0


@pytest.mark.parametrize(("bases", "said"), [(320, "0.32"), (1460, "1.5"), (21_300, "21")])
def test_the_advice_gives_the_rate_in_two_figures(bases, said):
    assert f"every {said} kb" in polishing_advice(1 / bases)[0]


def test_annotate_flags_the_genes_that_indels_broke_and_advises_polishing(default_model, tmp_path):
    genome, genes = synthetic_genome(2, 60, codons=(180, 260))
    letters = genome["chr"]
    proteins = [translation(letters, g.strand, g.main, 1) for g in genes]
    (tmp_path / "p.faa").write_text("".join(f">{n}\n{p}\n" for n, p in enumerate(proteins)))
    middles = [(a + b) // 2 for g in genes[::2] for a, b in g.main.cds[:1]]
    cuts = pairwise([-1, *middles, len(letters)])

    def run(name, letters):
        (tmp_path / f"{name}.fa").write_bytes(b">chr\n" + letters + b"\n")
        evidence = marlow.Evidence(proteins=tmp_path / "p.faa")
        options = {"model": default_model, "skip": ["rna-genes", "transposons"], "threads": 1}
        marlow.annotate(tmp_path / f"{name}.fa", tmp_path / name, evidence=evidence, **options)
        report = json.loads((tmp_path / name / "report.json").read_text())
        found = marlow.read_annotation(tmp_path / name / "genes.gff3")
        flags = (tmp_path / name / "genes.tsv").read_text().count("frameshift")
        return found, flags, [each["topic"] for each in report["findings"]]

    _, flags, topics = run("clean", letters)
    assert (flags, "Frameshifts" in topics) == (0, False)
    found, flags, topics = run("rough", b"".join(letters[a + 1 : b] for a, b in cuts))
    gaps = [end - start for gene in found for start, end in between(gene.main.cds)]
    assert 0.8 * len(middles) <= gaps.count(2) <= flags <= len(middles) + 2
    assert "Frameshifts" in topics
    assert "*" not in (tmp_path / "rough" / "proteins.faa").read_text()
