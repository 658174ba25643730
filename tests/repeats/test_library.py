"""`marlow repeats`, on a genome with planted elements."""

import random

import numpy as np
import pytest
from Bio.Data.CodonTable import standard_dna_table

import marlow
from marlow.data.repeats import COPY, Family, Repeats
from marlow.data.sequences import coded, reverse_complement
from marlow.errors import MarlowError
from marlow.formats.fasta import read_entries
from marlow.formats.repeats.library import read_library
from marlow.formats.repeats.reading import read_repeats
from marlow.repeats.masking import mask_of
from marlow.repeats.neighbours import with_neighbours_classes
from marlow.repeats.search import Searcher, scores_for
from marlow.repeats.transposons import transposon_profiles

CODONS = {residue: codon for codon, residue in standard_dna_table.forward_table.items()}


def filler(seed, length):
    return bytes(random.Random(seed).choices(b"AAACCGGTTT", k=length))


def mutated(letters, share, rng):
    return bytes(rng.choice(b"ACGT") if rng.random() < share * 4 / 3 else each for each in letters)


def coding_for(*domains):
    known = {each.name: each.consensus.upper() for each in transposon_profiles()}
    return "".join(CODONS[residue] for name in domains for residue in known[name]).encode()


LTR = b"TG" + filler("ltr", 400) + b"CA"
COPIA = LTR + filler(1, 500) + coding_for("gag_pre-integrs", "rve", "RVT_2") + filler(2, 400) + LTR
SHORT = filler("short", 300)
FINGERS = "".join(random.Random(0).choices(sorted(CODONS.values()), k=250)).encode()


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """The folder, the genome, and where each kind of element is."""
    rng, letters, places = random.Random(0), b"", {}
    elements = [("copia", COPIA, 0.02)] * 8 + [("old", COPIA, 0.15)] * 3 + [("solo", LTR, 0.05)] * 4
    elements += [("short", SHORT, 0.04)] * 30 + [("genes", FINGERS, 0.01)] * 8
    elements += [("nested", COPIA[:1500] + SHORT + COPIA[1500:], 0.01), ("simple", b"CA" * 40, 0)]
    rng.shuffle(elements)
    for number, (name, own, share) in enumerate(elements):
        site, own = filler(-number, 5), mutated(own, share, rng)
        letters += filler(number + 10, 11_000) + site
        places.setdefault(name, []).append((len(letters), len(letters) + len(own)))
        letters += (reverse_complement(own) if number % 2 else own) + site
    folder = tmp_path_factory.mktemp("repeats")
    (folder / "genome.fa").write_bytes(b">chr [topology=linear]\n" + letters.lower() + b"\n")
    marlow.find_repeats(folder / "genome.fa", folder / "out", genetic_code=1, threads=1)
    return folder, {"chr": letters}, places


def kinds_along(folder, genome):
    found, kinds = (
        read_repeats(folder / "repeats.out", genome),
        np.full(len(genome["chr"]), "", "U20"),
    )
    for start, end, _, family, *_ in found.copies["chr"].tolist():
        kinds[start:end] = found.families[family].kind
    return kinds


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        *((name, "LTR/Copia") for name in ("copia", "old", "solo")),
        *(("short", "Unknown"), ("simple", "Simple_repeat"), ("genes", "")),
    ],
)
def test_copies_are_found_with_their_class(planted, name, kind):
    folder, genome, places = planted
    kinds = kinds_along(folder / "out", genome)
    assert min(np.mean(kinds[start:end] == kind) for start, end in places[name]) > 0.85


def test_the_library_has_each_element_once_and_the_mask_little_else(planted):
    folder, genome, places = planted
    library = read_library(folder / "out" / "repeats.fa")
    assert [each.kind for each in library] == ["LTR/Copia", "Unknown"]
    for family, element in zip(library, (COPIA[: -len(LTR)], SHORT), strict=True):
        found = Searcher([family.consensus], scores_for(0.4)).search(coded(element)).best()[0]
        assert (found["end"] - found["start"]).sum() > 0.95 * max(
            len(element), len(family.consensus)
        )
        assert found["divergence"].max() < 0.01  # Nearer to the ancestor than any copy is.
    [((_, masked), description)] = read_entries(folder / "out" / "masked.fa")
    assert (masked.upper(), description) == (genome["chr"], "[topology=linear]")
    is_lower = np.frombuffer(masked, np.uint8) > ord("Z")
    for start, end in (span for spans in places.values() for span in spans):
        is_lower[start - 30 : end + 30] = False
    assert is_lower.mean() < 0.002


def test_whole_elements_have_their_ends_and_an_age(planted):
    folder, _, places = planted
    rows = [
        row.split("\t")
        for row in marlow.read_annotation(folder / "out/transposons.gff3").other_rows
    ]
    whole = {
        (int(row[3]) - 1, int(row[4])): row[8] for row in rows if row[2] == "LTR_retrotransposon"
    }
    assert len(found := whole.keys() & {*places["copia"]}) >= 6  # noqa: RUF018
    ages = [int(whole[span].partition("age=")[2]) for span in found]
    assert np.mean(ages) == pytest.approx(0.02 / 1.3e-8, rel=0.3)
    assert all("class=LTR/Copia" in tags for tags in whole.values())


def test_threads_change_nothing(planted, tmp_path):
    marlow.find_repeats(planted[0] / "genome.fa", tmp_path, genetic_code=1, threads=2)
    for name in "repeats.fa", "repeats.out", "transposons.gff3", "masked.fa":
        assert (tmp_path / name).read_bytes() == (planted[0] / "out" / name).read_bytes()


@pytest.mark.parametrize("own", [True, False])
def test_what_is_given_stands_alone_or_beside_the_own(planted, tmp_path, own):
    folder, genome, places = planted
    (tmp_path / "library.fa").write_bytes(b">mine#SINE/tRNA\n" + SHORT + b"\n")
    (tmp_path / "placed.bed").write_text("chr\t100\t900\tDNA/hAT\n")
    given = {"repeat_library": [tmp_path / "library.fa"], "repeats": [tmp_path / "placed.bed"]}
    marlow.find_repeats(folder / "genome.fa", tmp_path / "out", own_library=own, threads=1, **given)
    kinds = kinds_along(tmp_path / "out", genome)
    middles = [500, *(sum(places[name][0]) // 2 for name in ("short", "copia"))]
    assert kinds[middles].tolist() == ["DNA/hAT", "SINE/tRNA", "LTR/Copia" * own]


def test_an_annotation_is_not_removed_and_something_must_be_sought(command):
    assert "needs --repeat-library" in command("repeats test.fa -o none --no-own-library")[0]
    assert command("annotate test.fa -o out -m fungi --skip rna-genes --threads 1")[0] == 0
    with pytest.raises(MarlowError, match="holds an annotation"):
        marlow.find_repeats("test.fa", "out")


def table(*rows):
    copies = np.zeros(len(rows), COPY)
    copies["start"], copies["end"], copies["family"] = np.transpose(rows)
    copies["strand"] = 1
    return copies


def test_a_class_passes_to_a_constant_neighbour_and_not_to_a_chance_one():
    families = [Family("a", "LTR/Gypsy"), Family("b"), Family("c"), Family("d"), Family("e")]
    pairs = [(0, 1)] * 5 + [(0, 2)] * 3 + [(3, 2)] * 40 + [(3, 4)] * 60
    rows = [
        (2000 * n + at, 2000 * n + at + 500, f)
        for n, p in enumerate(pairs)
        for at, f in zip((0, 510), p, strict=True)
    ]
    found = with_neighbours_classes(Repeats(families, {"chr": table(*rows)}), 0)
    assert [each.kind for each in found[:3]] == ["LTR/Gypsy", "LTR/Gypsy", "Unknown"]


def test_gene_finding_is_spared_what_may_be_genes():
    families = [
        Family("family-1", "LINE"),
        Family("family-2"),
        Family("theirs"),
        Family("s", "Satellite"),
    ]
    rows = [(1000 * n, 1000 * n + 600, n) for n in range(4)]
    copies = table(*rows, (5000, 5300, 0), (5320, 5600, 0), (7000, 7300, 0))
    assert mask_of(Repeats(families, {"chr": copies})) == {
        "chr": [(0, 600), (2000, 2600), (5000, 5600)]
    }


@pytest.mark.parametrize("kind", ["Satellite/centr", "rDNA/45S", "LTR/unknown"])
def test_only_a_transposons_superfamily_passes_to_a_neighbour(kind):
    families = [Family("a", kind), Family("b", "DNA/DTM"), *map(Family, "cde")]
    pairs = [(0, 2)] * 5 + [(1, 3)] * 5 + [(4, 4)] * 60
    rows = [
        (2000 * n + at, 2000 * n + at + 500, f)
        for n, p in enumerate(pairs)
        for at, f in zip((0, 510), p, strict=True)
    ]
    found = with_neighbours_classes(Repeats(families, {"chr": table(*rows)}), 2)
    assert [each.kind for each in found[:4]] == [kind, "DNA/DTM", "Unknown", "DNA/MULE-MuDR"]


def whole_elements(folder):
    rows = (folder / "transposons.gff3").read_text().splitlines()
    return [row.partition(";age=")[0] for row in rows if "\tLTR_retrotransposon\t" in row]


def test_elements_that_are_given_too_count_once(planted, tmp_path):
    folder = planted[0]
    given = {
        "repeats": folder / "out/transposons.gff3",
        "repeat_library": folder / "out/repeats.fa",
    }
    marlow.find_repeats(folder / "genome.fa", tmp_path, own_library=False, threads=1, **given)
    assert whole_elements(tmp_path) == whole_elements(folder / "out")


def test_namesakes_stay_apart(planted, tmp_path):
    folder, genome, _ = planted
    unit = filler("unit", 170)
    more = filler("a", 500) + unit * 30 + filler("b", 500) + filler("old", 200) + filler("c", 500)
    (tmp_path / "genome.fa").write_bytes(b">chr\n" + genome["chr"] + more + b"\n")
    library = b">x#RLC\n" + COPIA + b"\n>sat-1#Satellite\n" + filler("old", 200) + b"\n"
    (tmp_path / "library.fa").write_bytes(library)
    end = len(genome["chr"])
    rows = f"chr\t10\t90\tfamily-1#Unknown\nchr\t{end}\t{end + 90}\tx#DNA/hAT\n"
    (tmp_path / "placed.bed").write_text(rows)
    given = {"repeat_library": tmp_path / "library.fa", "repeats": tmp_path / "placed.bed"}
    out = tmp_path / "out"
    marlow.find_repeats(tmp_path / "genome.fa", out, genetic_code=1, threads=1, **given)
    names = sorted(each.name for each in read_library(out / "repeats.fa"))
    assert names == ["family-2", "sat-1", "sat-2", "x"]
    assert len(whole := whole_elements(out)) == len(whole_elements(folder / "out"))
    assert all("family=x;class=RLC" in row for row in whole)


def test_a_placed_repeat_may_have_any_score(tmp_path):
    (tmp_path / "genome.fa").write_bytes(b">chr\n" + SHORT + b"\n")
    (tmp_path / "placed.gff").write_text("chr\tx\trepeat_region\t1\t90\t-7\t+\t.\tName=a\n")
    given = {"repeats": tmp_path / "placed.gff", "own_library": False}
    report = marlow.find_repeats(tmp_path / "genome.fa", tmp_path / "out", **given)
    assert report.evaluations["Repeats"].metrics["repeat_bases"] == 90
