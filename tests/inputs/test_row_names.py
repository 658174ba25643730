"""Sequence names with dots, ancestors and empty columns, by every route that reads alignments."""

import os
import threading

import numpy as np
import pytest

import marlow
from marlow.errors import MarlowError
from marlow.evidence.projection import project
from marlow.experiments.screening import plan_screen
from marlow.rna.alignment.blocks import Source, placed_blocks, reference_first
from marlow.rna.scan.selection import Selection

OURS, THEIRS = ("".join(np.random.default_rng(seed).choice(list("ACGT"), 80)) for seed in (1, 2))
THEIRS = OURS[:30] + THEIRS[30:40] + OURS[40:]
ANCESTORS = [
    "Anc0.Anc0refChr1",
    "Anc12.chrI",
    "fullTreeAnc7.fullTreeAnc7refChr33",
    "mr.mrrefChr0",
    "ancestral_sequences.Ancestor_1134_52",
    "Hsap-Ptro[2].Ancestor_1_2",
    "_MINIGRAPH_.s1",
]


def block(*rows):
    lines = (f"s {name} 0 {len(text.replace('-', ''))} + 80 {text}\n" for name, text in rows)
    return f"a\n{''.join(lines)}\n"


def pairs(*names):
    return "".join(
        block(*zip(pair.split(), (OURS, THEIRS, THEIRS), strict=False)) for pair in names
    )


def spread(text, filling="---"):
    return text[:20] + filling + text[20:]


@pytest.fixture
def write(tmp_path):
    def write(text, name="a.maf"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def sequences(path, species=None, known=()):
    return [each.sequence for each in placed_blocks(path, species, known)]


@pytest.mark.parametrize(
    ("names", "species", "known", "expected"),
    [
        (["LmjF.01 LinJ.01", "LmjF.10 LinJ.10"], None, [], ["LmjF.01", "LmjF.10"]),
        (["ctgA.pilon x", "ctgB.pilon x"], None, [], ["ctgA.pilon", "ctgB.pilon"]),
        (["NC_001133.9 a b", "NC_001134.8 a b"], None, [], ["NC_001133.9", "NC_001134.8"]),
        (["LmjF.10 x", "LmjF.11 x"], None, ["LmjF.11"], ["LmjF.10", "LmjF.11"]),
        (["LmjF.10 x", "LmjF.11 x"], "LmjF", ["LmjF.11"], ["LmjF.10", "LmjF.11"]),
        (["LmjF.10 x", "kDNA x"], "none", [], ["LmjF.10", "kDNA"]),
        (["a.v2 x", "b.v2 x"], None, ["b.v2"], ["a.v2", "b.v2"]),
        (["Scer.10 x", "Scer.11 x"], None, ["11"], ["10", "11"]),
        (["my.asm.chrI x", "x my.asm.chrII"], None, ["chrII"], ["chrI", "chrII"]),
        (["Scer.I Spar.I", "Spar.V Scer.V"], None, ["Scer.I", "Scer.V"], ["Scer.I", "Scer.V"]),
        (["Scer.I a b", "a b c", "a Scer.V"], None, ["Scer.I"], ["Scer.I", "", "Scer.V"]),
        (["chrI chrV", "chrII chrI"], None, ["chrI"], ["chrI", "chrII"]),
        (["Scer.NC_001133.1 x"], None, ["1"], ["NC_001133.1"]),
        (["Scer.I a b", "Spar.V a b"], None, ["V"], ["I", ""]),
        (["Anc0.Anc0refChr1 Scer.I b"], None, ["I"], ["I"]),
    ],
)
def test_known_sequences_tell_whether_names_hold_a_species(write, names, species, known, expected):
    assert sequences(write(pairs(*names)), species, known) == expected


def test_a_pipe_is_read_alike(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=pipe.write_text, args=[pairs("a.v2 x", "b.v2 x")])
    writer.start()
    assert sequences(pipe, known=["b.v2"]) == ["a.v2", "b.v2"]
    writer.join()


@pytest.mark.parametrize("name", ["LmjF.10", "ctgA.pilon", "NC_001133.9", "Tb927.v5.1"])
def test_every_route_keeps_a_dotted_name(write, tmp_path, name):
    path = write(pairs(f"{name} LinJ.XI"))
    genes = write(f"{name}\t.\ttRNA\t1\t70\t.\t+\t.\tID=t\n", "genes.gff3")
    found = marlow.scan_rna(path, tmp_path / "scan", annotation=genes, tool="mfe", threads=1)
    assert found.sequences == (name,)
    assert marlow.extract(path, genes, tmp_path / "cut.maf").whole == 1
    Selection([f"{name}:1-10"]).require_met([Source(path)])
    assert plan_screen([path], {name: OURS.encode()}).sequences == {name}


def test_the_screen_follows_the_genome_into_the_second_row(write):
    genome = {"chrI": THEIRS.encode(), "chrV": THEIRS.encode()}
    assert plan_screen([write(pairs("chrI chrV"))], genome).sequences == {"chrV"}
    with pytest.raises(MarlowError, match="first row"):
        plan_screen([write(f"0 chrI 1 80 chrV 1 80 + 0\n{OURS}\n{THEIRS}\n")], genome)


def outputs(path, folder):
    """What each route makes of an alignment."""
    folder.mkdir()
    (folder / "rna.bed").write_text("chrI\t5\t70\n")
    marlow.extract(path, folder / "rna.bed", folder / "cut.maf")
    marlow.shuffle(path, folder / "shuffled.maf", n=2, threads=1)
    marlow.score_rna(path, folder / "scores.tsv", tool="mfe", threads=1)
    found = marlow.scan_rna(path, folder / "scan", tool="mfe", threads=1)
    genome = {"chrI": OURS.encode()}
    rows = project(genome, [path]).informants("chrI", 0, 80)
    return (
        [(folder / name).read_text() for name in ("cut.maf", "shuffled.maf", "scores.tsv")],
        found.windows.tobytes(),
        (rows.reference, rows.species, rows.bases.tolist(), rows.inserted.tolist()),
        plan_screen([path], genome).windows,
    )


@pytest.mark.parametrize("ancestor", [None, *ANCESTORS])
def test_ancestors_and_empty_columns_change_nothing(write, tmp_path, ancestor):
    inferred = [(ancestor, spread(OURS[:-3] + "---", "ACG"))] if ancestor else []
    text = block(("Scer.chrI", spread(OURS)), *inferred, ("Spar.chrI", spread(THEIRS)))
    clean = write(pairs("Scer.chrI Spar.chrI"), "clean.maf")
    messy = write(text + block(*inferred))
    assert outputs(messy, tmp_path / "messy") == outputs(clean, tmp_path / "clean")


@pytest.mark.parametrize("species", ["Ancylostoma_caninum", "ancCey1", "Ancey", "Anc1b"])
def test_a_real_species_is_no_ancestor(write, species):
    path = write(pairs(f"Scer.chrI {species}.scaffold1"))
    assert len(next(reference_first(path, None)).rows) == 2
    assert project({"chrI": OURS.encode()}, [path]).species == (species,)


def test_an_ancestor_may_be_the_reference(write):
    path = write(pairs("Anc0.Anc0refChr1 Anc1.Anc1refChr1 Spar.chrI"))
    for species, kept in (None, "Anc0"), ("Anc1", "Anc1"):
        assert [row.species for row in next(reference_first(path, species)).rows] == [kept, "Spar"]
    projection = project({"Anc0refChr1": OURS.encode()}, [path])
    assert (projection.reference, projection.species) == ("Anc0", ("Spar",))


def test_an_ancestor_that_equals_the_genome_is_not_taken_for_it(write):
    path = write(block(("Anc0.chrI", OURS), ("Scer.chrI", OURS), ("Spar.chrI", THEIRS)))
    projection = project({"chrI": OURS.encode()}, [path])
    assert (projection.reference, projection.species) == ("Scer", ("Spar",))


@pytest.mark.parametrize("form", ["# STOCKHOLM 1.0\na {}\nb {}\n//\n", ">a\n{}\n>b\n{}\n"])
def test_empty_columns_do_not_make_a_family_too_long(write, form):
    path = write(form.format(spread(OURS, "." * 600), spread(THEIRS, "-" * 600)))
    (read,) = reference_first(path, None)
    assert [row.letters.decode() for row in read.rows] == [OURS, THEIRS]
