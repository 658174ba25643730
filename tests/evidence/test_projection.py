import gzip
import logging
import random

import numpy as np
import pytest

from marlow.errors import MarlowError
from marlow.evidence.projection import project
from marlow_kernels.genes.projecting import overlay
from synthetic import reverse_complement

CHR = "ACGTTGCAAGGCTTAACCGT"
GENOME = {"chr1.2": CHR.encode(), "other": b"ACGT"}
OURS, THEIRS = "GTTG--CAAGGC", "GATGCCC--GGC"
EXPECTED = "..GATGC--GGC........"


def row(name, start, letters, strand="+", length=20):
    return f"s {name} {start} {len(letters.replace('-', ''))} {strand} {length} {letters}\n"


def block(*rows):
    return "a score=0\n" + "".join(rows) + "\n"


REFERENCE, INFORMANT = row("ref.chr1.2", 2, OURS), row("b.chr1.2", 2, THEIRS)
PLAIN = block(REFERENCE, INFORMANT)


@pytest.fixture
def read(tmp_path):
    def read(files, tree=None, genome=GENOME):
        files = {"b.maf": files} if isinstance(files, str) else files
        for name, text in files.items():
            data = text.encode()
            (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith("gz") else data)
        if tree:
            (tmp_path / "tree").write_text(tree)
        return project(genome, [tmp_path / name for name in files], tree and tmp_path / "tree")

    return read


def shown(projection, start=0, end=20):
    rows = projection.informants("chr1.2", start, end)
    texts = ["".join("ACGTN-."[code] for code in bases) for bases in rows.bases]
    return dict(zip(rows.species, texts, strict=True))


WORSE = row("b.x", 0, "CATGCCC--GGA")


@pytest.mark.parametrize(
    "files",
    [
        PLAIN,
        PLAIN.replace(" ", "\t").replace("\n", "\r\n"),
        block(INFORMANT, REFERENCE),
        block(
            row("ref.chr1.2", 8, reverse_complement(OURS), "-"),
            row("b.x", 0, reverse_complement(THEIRS)),
        ),
        block(REFERENCE, WORSE, INFORMANT),
        block(REFERENCE, INFORMANT, WORSE, row("ref.elsewhere", 0, THEIRS)),
        {"one.maf": block(REFERENCE, WORSE) + PLAIN, "two.maf.gz": PLAIN},
        block(row("chr1.2", 2, THEIRS), row("chr1.2", 2, OURS.lower())),
        {"other.b.net.axt.gz": f"0 chr1.2 3 12 x 1 10 + 0\n{OURS}\n{THEIRS}\n"},
        {"b.axt": f"0 chr1.2 3 12 chr1.2 3 12 + 0\n{THEIRS}\n{OURS}\n"},
    ],
)
def test_every_way_to_write_an_alignment_gives_the_same(read, files):
    projection = read(files)
    assert shown(projection) == {"b": EXPECTED}
    assert projection.informants("chr1.2", 0, 20).inserted.tolist() == [[0] * 5 + [2] + [0] * 14]
    assert shown(projection, 4, 9) == {"b": EXPECTED[4:9]}
    assert projection.informants("other", 0, 4) is None


def test_species_may_hold_dots(read):
    rows = row("S.cer.chr1.2", 2, OURS), row("S.par.I", 0, THEIRS), row("S.arb.I.1", 0, THEIRS)
    projection = read(block(*rows), "((S.cer,S.par),S.arb);")
    assert (projection.reference, projection.species) == ("S.cer", ("S.arb", "S.par"))


@pytest.mark.parametrize("reference", ["ref.chr1.2", "chr1.2"])
def test_dotted_informants_stay_apart_when_the_reference_has_no_dot(read, reference):
    names = ["S.par.I", "S.par.II.1", "S.arb.I", "A.scaffold.1", "A.chrX.1", "Seub.NC_1.1"]
    rows = [row(name, 0, THEIRS) for name in names]
    assert read(block(row(reference, 2, OURS), *rows)).species == ("A", "S.arb", "S.par", "Seub")


def test_a_genus_may_have_three_letters(read):
    names = ["Sac.par.chrI", "Sac.arb.chrI", "Zt.scaffold.1", "Hs.chromosome.1", "Mm.chrX"]
    rows = [row(name, 0, THEIRS) for name in names]
    species = read(block(row("ref.chr1.2", 2, OURS), *rows)).species
    assert species == ("Hs", "Mm", "Sac.arb", "Sac.par", "Zt")


def test_files_without_species_find_their_leaves(read):
    axt = f"0 chr1.2 3 12 x 1 10 + 0\n{OURS}\n{THEIRS}\n"
    projection = read({"a.b.net.axt": axt, "c.lastz.axt": axt}, "(a:1,b:2,c,unused);")
    assert projection.tree.leaves == {"reference": 1, "a.b": 2, "c.lastz": 3}


def test_skipped_blocks_are_counted(read, caplog):
    elsewhere = block(row("ref.chr9", 2, OURS), INFORMANT)
    with caplog.at_level(logging.INFO, "marlow.evidence.anchoring"):
        read(elsewhere + PLAIN + block(REFERENCE) * 2)
    assert "skipped 2 with no informant and 1 not on this genome" in caplog.text


@pytest.mark.parametrize(
    ("text", "tree", "message"),
    [
        (PLAIN.replace("chr1.2", "I"), None, "has 'b.I', 'ref.I'; the genome has 'chr1.2'"),
        (block(row("ref.chr1.2", 3, OURS), WORSE), None, "line 1: the row's bases are not"),
        (block(row("ref.chr1.2", 2, OURS, length=30), WORSE), None, "30 bases long"),
        (PLAIN + block(row("ref.chr1.2", 3, OURS), WORSE) * 2, None, "line 5: the row's bases"),
        ("##maf\n", None, "holds no alignment"),
        (block(REFERENCE), None, "no block aligns"),
        (PLAIN, "(ref,c);", "lacks 'b'"),
        (PLAIN, "(a,b);", "lacks 'ref'"),
        (PLAIN, "((ref,b);", "not a tree"),
        (PLAIN, "(ref,b,b);", "twice"),
    ],
)
def test_what_does_not_fit_is_refused(read, text, tree, message):
    with pytest.raises(MarlowError, match=message):
        read(text, tree)


def test_the_kernel_agrees_with_a_walk_along_the_columns():
    rng = random.Random(0)
    for _ in range(200):
        ours, theirs = ([rng.randrange(6) for _ in range(30)] for _ in range(2))
        expected = []
        for a, b in zip(ours, theirs, strict=True):
            if a != 5:
                expected.append([b, 0])
            elif expected and b != 5:
                expected[-1][1] += 1
        expected[-1][1] = 0
        cells = np.zeros(len(expected), np.uint16)
        overlay(bytes(ours), bytes(theirs), cells)
        assert np.column_stack([cells & 7, cells >> 3 & 127]).tolist() == expected


@pytest.mark.parametrize("length", [127, 128, 129, 1000])
def test_a_long_insertion_keeps_its_remainder(length):
    cells = np.zeros(2, np.uint16)
    overlay(bytes([0, *[5] * length, 0]), bytes(length + 2), cells)
    inserted = int(cells[0] >> 3 & 127)
    assert inserted > 120
    assert inserted % 3 == length % 3
