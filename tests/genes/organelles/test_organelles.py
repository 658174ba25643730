import gc
import random

import numpy as np
import pytest
from Bio import SeqIO
from Bio.Data.CodonTable import unambiguous_dna_by_id as tables
from pyhmmer.plan7 import Pipeline

import marlow
from marlow.data.annotation import Gene, Transcript
from marlow.data.cds_exceptions import Recoded
from marlow.data.sequences import Record, reverse_complement
from marlow.formats.annotation.gene_files import translation
from marlow.genes.assembly.preparation import Assembly
from marlow.genes.lifting.source import SourceFiles
from marlow.genes.organelles.codes import organelle_code, organelle_codes
from marlow.genes.organelles.families import families
from marlow.genes.organelles.finding import organelle_genes
from marlow.genes.organelles.introns import chains
from marlow.genes.organelles.matches import Circle, Match
from synthetic import synthetic_genome, write_genome

CORE = "cox1", "cox2", "cox3", "cob", "nad1"
#: It has a stop in every frame of both strands, and no start.
STOPS = b"TTAGTTAGTTAGCTAACTAACTAA"


def protein(gene, organelle="mitochondrion"):
    return "M" + families(organelle)[gene].proteins[0][1:]


def encoded(residues, table, seed=0):
    rng, meanings = random.Random(seed), tables[table].forward_table.items()
    codons = (rng.choice([c for c, meaning in meanings if meaning == r]) for r in residues[1:])
    return ("ATG" + "".join(codons)).encode()


def spacer(seed, length):
    return STOPS + bytes(random.Random(seed).choices(b"ACGT", k=length)) + STOPS


def mitochondrion(table, names=CORE):
    genes = [encoded(protein(name), table) + b"TAA" for name in names]
    genes[1] = reverse_complement(genes[1])
    return b"".join(gene + spacer(n, 400) for n, gene in enumerate(genes))


@pytest.mark.parametrize("table", [1, 2, 3, 4, 5, 9, 13])
def test_the_code_is_found(table):
    assert organelle_code(mitochondrion(table), "mitochondrion", families("mitochondrion")) == table


@pytest.mark.parametrize("table", [1, 2])
def test_frameshifts_do_not_change_the_code(table):
    """What follows one is read out of frame, where the code's own stops abound."""
    letters = mitochondrion(table, CORE * 3)
    rough = b"".join(letters[at : at + 299] for at in range(0, len(letters), 300))
    assert organelle_code(rough, "mitochondrion", families("mitochondrion")) == table


def test_a_long_piece_without_genes_does_not_take_the_code_of_a_small_contaminant():
    animal = mitochondrion(2)
    pieces = Record("animal", animal), Record("plant", spacer(1, 2 * len(animal)))
    assembly = Assembly.of([(each, "mitochondrion") for each in pieces])
    assert organelle_codes(assembly) == {"animal": 2, "plant": 1}


def test_a_source_of_lift_need_not_state_its_organelles_code(tmp_path):
    letters, genes = b"", []
    for n, name in enumerate(CORE):
        cds = (len(letters), len(letters := letters + encoded(protein(name), 2) + b"TAA"))
        genes.append(Gene(name, "m", "+", (Transcript(f"{name}.t", (cds,)),)))
        letters += spacer(n, 400)
    source = SourceFiles(*write_genome(tmp_path, {"m": letters}, genes), 1).under(1)
    assert [source.proteins(gene) for gene in source.genes] == [[protein(name)] for name in CORE]


def test_a_lone_organelle_is_known_but_not_a_copy_in_a_lone_nuclear_sequence():
    letters = mitochondrion(2)
    for sequence, found in (letters, {"a": "mitochondrion"}), (spacer(9, 40_000) + letters, {}):
        assert Assembly.of([(Record("a", sequence), "")]).foreign == found


def test_pieces_share_their_code_unless_they_state_or_clearly_have_another():
    entries = [
        (Record("whole", mitochondrion(5)), "mitochondrion"),
        (Record("geneless", spacer(1, 900)), "mitochondrion"),
        (Record("parasite", mitochondrion(3)), "mitochondrion"),
    ]
    assert organelle_codes(Assembly.of(entries)) == {"whole": 5, "geneless": 5, "parasite": 3}
    entries[2] = entries[2][0], "[location=mitochondrion] [mgcode=14]"
    assert organelle_codes(Assembly.of(entries[1:])) == {"geneless": 14, "parasite": 14}


def test_only_a_circle_has_a_genes_last_codons_across_the_origin():
    cox1 = encoded(protein("cox1"), 4) + b"TAA"
    letters = cox1[-15:] + spacer(1, 300) + cox1[:-15]
    for circular in None, False, True:
        [found] = organelle_genes("m", letters, "mitochondrion", table=4, circular=circular)
        expected = (len(letters) + 15, False) if circular else (len(letters), True)
        assert (found.span[1], found.main.partial3) == expected


def test_a_heterozygous_stop_ends_a_gene():
    cox1 = encoded(protein("cox1"), 4) + b"TAR"
    [found] = organelle_genes("m", STOPS + cox1 + b"GCA" * 20 + STOPS, "mitochondrion", table=4)
    assert found.span == (len(STOPS), len(STOPS + cox1))


def test_genes_across_the_origin_and_an_incomplete_stop_are_written_rightly(small_model, tmp_path):
    cut = b"ATA" + encoded(protein("nad4"), 2)[3:] + b"T" + b"CC" + b"CCC" * 30
    letters = mitochondrion(2) + cut + STOPS
    genome = synthetic_genome(1, 5)[0] | {"chrM": letters[700:] + letters[:700]}
    fasta, _ = write_genome(tmp_path, genome)
    out = tmp_path / "out"
    report = marlow.annotate(fasta, out, model=small_model, threads=1)
    assert report.evaluations["Organelles"].metrics == {"sequences": 1, "genes": 6}
    with (out / "proteins.faa").open() as stream:
        written = {str(each.seq) for each in SeqIO.parse(stream, "fasta") if "chrM" in each.id}
    assert written == set(map(protein, (*CORE, "nad4")))
    text = (out / "genes.gff3").read_text()
    for tag in "genome=mitochondrion;Is_circular=true", "gene=COX1", "transl_table=2", "aa:TERM":
        assert tag in text
    assert marlow.validate(fasta, out / "genes.gff3") == []
    marlow.convert(out / "genes.gff3", tmp_path / "genes.gbk", genome=fasta)
    assert "circular" in (tmp_path / "genes.gbk").read_text()


def test_kept_genes_have_the_organelles_code_and_spare_their_neighbours(small_model, tmp_path):
    genome = synthetic_genome(1, 5)[0] | {"chrM": mitochondrion(3)}
    fasta, _ = write_genome(tmp_path, genome)
    end = 3 * len(protein("cox1")) + 3
    rows = [("mine", 1, end, "+"), ("beside", end + 401, end + 490, "-")]  # It overlaps cox2.
    keep, out = tmp_path / "keep.gff3", tmp_path / "out"
    keep.write_text(
        "".join(f"chrM\tme\tCDS\t{a}\t{b}\t.\t{side}\t0\tID={n}\n" for n, a, b, side in rows)
    )
    marlow.annotate(fasta, out, model=small_model, keep=keep, skip="rna-genes", threads=1)
    with (out / "proteins.faa").open() as stream:
        written = [str(each.seq) for each in SeqIO.parse(stream, "fasta")]
    assert [written.count(protein(name)) for name in CORE] == [1] * 5
    genes = marlow.read_annotation(out / "merged.gff3")
    assert [gene.genetic_code for gene in genes if gene.seqid == "chrM"] == [3] * 6


@pytest.mark.parametrize(("gene", "first_exon"), [("ndhB", 777), ("petB", 6)])
def test_a_plastids_intron(gene, first_exon):
    cds = encoded(protein(gene, "plastid"), 11) + b"TAA"
    intron = b"GTGCG" + spacer(1, 600) + b"CTATCCCAAT"
    before = spacer(2, 2000)
    letters = before + cds[:first_exon] + intron + cds[first_exon:] + spacer(3, 2000)
    [found] = organelle_genes("p", letters, "plastid")
    donor = len(before) + first_exon
    exons = (len(before), donor), (donor + len(intron), len(before + cds + intron))
    assert (found.attributes["gene"], found.genetic_code) == ([gene], 11)
    assert found.main.cds == exons


def test_an_exon_is_no_gene_and_a_gene_cut_by_a_contigs_end_is_partial():
    cob, cox1 = (encoded(protein(name), 4) + b"TAA" for name in ("cob", "cox1"))
    letters = cox1[300:] + spacer(1, 300) + cob[:450] + spacer(2, 900)
    [found] = organelle_genes("m", letters, "mitochondrion")
    assert (found.attributes["gene"], found.main.partial5) == (["cox1"], True)
    assert found.main.cds == ((0, len(cox1) - 300),)


@pytest.mark.parametrize("circular", [None, True])
def test_a_gene_that_a_gap_cuts_is_partial_on_both_sides(circular):
    letters = mitochondrion(2)
    letters = STOPS + letters[:450] + b"N" * 100 + letters[700:]
    five, three, *_ = organelle_genes("m", letters, "mitochondrion", table=2, circular=circular)
    assert five.attributes["gene"] == three.attributes["gene"] == ["COX1"]
    assert (five.span, five.main.partial3) == ((len(STOPS), len(STOPS) + 450), True)
    assert (three.span[0], three.main.partial5) == (len(STOPS) + 552, True)


@pytest.mark.parametrize(("added", "lost", "gap"), [(b"C", 0, 1), (b"", 1, 2)])
def test_a_gene_crosses_its_frameshifts_and_is_flagged(added, lost, gap):
    nad5 = encoded(protein("nad5"), 2) + b"TAA"
    broken = nad5[:600] + added + nad5[600 + lost : 1200] + added + nad5[1200 + lost :]
    letters = STOPS + broken + STOPS + mitochondrion(2) + STOPS * 200
    first = organelle_genes("m", letters, "mitochondrion", table=2)[0]
    assert first.span == (len(STOPS), len(STOPS) + len(broken))
    assert [each.gap[1] - each.gap[0] for each in first.main.exceptions] == [gap, gap]


@pytest.mark.parametrize("added", [b"", b"C"])
def test_an_odd_start_is_methionine_beside_a_frameshift_too(added):
    cox1 = b"CGA" + encoded(protein("cox1"), 5)[3:] + b"TAA"
    letters = STOPS + cox1[:600] + added + cox1[600:] + STOPS
    [found] = organelle_genes("m", letters, "mitochondrion", table=5)
    assert found.main.excepted(Recoded) == [Recoded(((len(STOPS), len(STOPS) + 3),), "Met")]
    assert translation(letters, "+", found.main, 5)[:99] == protein("cox1")[:99]


def match_of(frame, columns, place):
    places = place + 3 * np.arange(len(columns))
    return Match("+", frame, 2000 + frame, 3100, 50, np.array(columns), places)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (match_of(0, [20], 2000), match_of(1, range(30, 70), 2031)),
        (match_of(0, [0, *range(20, 35)], 1997), match_of(1, range(5, 45), 2900)),
    ],
    ids=["one codon before a frameshift", "an intron between exons that overlap"],
)
def test_awkward_matches_are_chained(left, right):
    circle, profile = Circle(b"GTGCG" + b"C" * 1995, 11), families("plastid")["ndhB"].profile
    assert chains(circle, profile, [left, right], True)[-1].bits == 100


def test_a_gene_that_stops_break_is_named_and_no_other_takes_its_frames(caplog):
    nad5 = encoded(protein("nad5"), 2) + b"TAA"
    broken = nad5[:600] + 3 * STOPS + nad5[600:1200] + 3 * STOPS + nad5[1200:]
    letters = broken + STOPS + mitochondrion(2) + STOPS * 200
    genes = organelle_genes("m", letters, "mitochondrion", table=2)
    assert min(gene.span[0] for gene in genes) > len(broken)
    assert "only pieces were found: nad5." in caplog.text


def test_short_and_geneless_pieces_go_with_their_organelle():
    def dna(seed, length, weights):
        return bytes(random.Random(seed).choices(b"ACGT", weights, k=length))

    genes = [encoded(protein(name), 4) + b"TAA" for name in CORE]
    pieces = {
        "genes": b"".join(gene + dna(n, 9000, (9, 1, 1, 9)) for n, gene in enumerate(genes)),
        "geneless": dna(10, 8000, (9, 1, 1, 9)),
        "short": encoded(protein("nad5"), 4)[600:1200],
    }
    nuclear = {"host": dna(11, 100_000, (1, 1, 1, 1)), "odd": b"AATATTAT" * 500}
    found = Assembly.of((Record(*each), "") for each in (nuclear | pieces).items())
    assert found.foreign == dict.fromkeys(pieces, "mitochondrion")


def test_a_fungal_atp8():
    yeast = "MPQLVPFYFMNQLTYGFLLMITLLILFSQFFLPMILRLYVSRLFISKL"
    letters = mitochondrion(3) + encoded(yeast, 3) + b"TAA" + spacer(8, 300)
    last = organelle_genes("m", letters, "mitochondrion")[-1]
    assert (last.attributes["gene"], last.span[1] - last.span[0]) == (["atp8"], 147)


def test_the_short_piece_of_a_cut_gene_keeps_its_name():
    nad5 = encoded(protein("nad5"), 2) + b"TAA"
    letters = nad5[900:] + spacer(1, 300) + mitochondrion(2)
    found = organelle_genes("m", letters, "mitochondrion")[0]
    assert (found.attributes["gene"], found.main.partial5) == (["ND5"], True)
    assert found.main.cds == ((0, len(nad5) - 900),)


@pytest.mark.parametrize("twice", [99, 100])
def test_no_gene_is_read_across_an_end_that_is_there_twice(twice, caplog):
    whole = mitochondrion(2)
    letters = whole[702:] + whole[: 702 + twice]
    genes = organelle_genes("m", letters, "mitochondrion")
    halves = [gene.main for gene in genes if gene.attributes["gene"] == ["COX1"]]
    assert [(each.partial5, each.partial3) for each in halves] == [(True, False), (False, True)]
    assert max(gene.span[1] for gene in genes) <= len(letters)
    assert f"The last {twice} bases of m repeat its first" in caplog.text


@pytest.mark.parametrize(
    "letters", [b"", b"ACGT", b"N" * 3000, b"CCA" * 1000, spacer(1, 9000)], ids=len
)
def test_no_genes_where_there_are_none(letters):
    assert organelle_genes("m", letters, "mitochondrion") == []


def test_used_pipelines_do_not_pile_up():
    def pipelines():
        return sum(type(each) is Pipeline for each in gc.get_objects())

    gc.collect()
    before = pipelines()
    gc.disable()  # A large genome's run seldom collects by itself.
    try:
        for _ in range(3):
            organelle_genes("m", mitochondrion(4, CORE[:2]), "mitochondrion")
        assert 0 < pipelines() - before <= 2
    finally:
        gc.enable()
