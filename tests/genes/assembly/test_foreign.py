import random

import pytest
from Bio.Data.CodonTable import unambiguous_dna_by_id as tables

import marlow
from marlow.data.sequences import Record, reverse_complement
from marlow.errors import MarlowError
from marlow.genes.assembly.markers import bundled_genes
from marlow.genes.assembly.preparation import Assembly
from synthetic import synthetic_genome, write_genome


def dna(seed, length, weights=(1, 1, 1, 1)):
    return bytes(random.Random(seed).choices(b"ACGT", weights, k=length))


def organelle(kind, genes, weights):
    """With 1.5 kb after each gene, and 12 kb without any at the end."""
    rng, codons = random.Random(kind), {}
    for codon, residue in tables[11].forward_table.items():
        codons.setdefault(residue, []).extend([codon] * (4 if codon[2] in "AT" else 1))
    proteins = {name: letters for of, name, _, letters in bundled_genes() if of == kind}
    coding = ("".join(rng.choice(codons[x]) for x in proteins[name]) for name in genes.split())
    spaced = (each.encode() + dna(each, 1500, weights) for each in coding)
    return b"".join(spaced) + dna(kind, 12_000, weights)


def changed(letters, substituted, lost):
    rng = random.Random(0)
    kept = (x for x in letters if rng.random() >= lost)
    return bytes(rng.choice(b"ACGT") if rng.random() < substituted * 4 / 3 else x for x in kept)


HOST = dna(0, 200_000)
MITOCHONDRION = organelle("mitochondrion", "cox1 cob nad5 cox3 nad4", (5, 1, 1, 5))
PLASTID = organelle("plastid", "psaA psbA rbcL ndhF psbB petA", (2, 1, 1, 2))


def foreign(**sequences):
    return Assembly.of((Record(*each), "") for each in {"host": HOST, **sequences}.items()).foreign


def test_organelles_in_pieces_and_a_geneless_piece_that_overlaps_one():
    pieces = {f"p{at}": PLASTID[at : at + 7000] for at in range(0, 16_000, 5000)}
    pieces["geneless"] = PLASTID[18_000:24_000]
    pieces["p0"] = reverse_complement(pieces["p0"])
    found = foreign(isochore=dna(1, 20_000, (1, 4, 4, 1)), m=MITOCHONDRION[:14_000], **pieces)
    assert found == {"m": "mitochondrion", **dict.fromkeys(pieces, "plastid")}


def test_an_organelle_with_errors_and_one_of_over_a_megabase():
    assert foreign(m=changed(MITOCHONDRION, 0.01, 0.01)) == {"m": "mitochondrion"}
    assert foreign(m=MITOCHONDRION * 50) == {"m": "mitochondrion"}


def test_nuclear_copies_have_flanks_or_have_decayed():
    copy = MITOCHONDRION[:14_000]
    copies = {
        "fresh": dna(1, 1500) + copy + dna(2, 1500),
        "between": copy[:7000] + dna(3, 5000) + copy[7000:],
        "decayed": changed(copy, 0.08, 0.002),
    }
    found = foreign(m=MITOCHONDRION, rough=changed(copy, 0.005, 0.005), **copies)
    assert found == {"m": "mitochondrion", "rough": "mitochondrion"}
    assert foreign(fresh=copies["fresh"]) == {}


def test_an_odd_composition_is_not_enough():
    assert foreign(rich=dna(1, 20_000, (2, 1, 1, 2))) == {}
    assert foreign(rich=dna(1, 4000, (4, 1, 1, 4)), p=PLASTID) == {"p": "plastid"}


@pytest.mark.parametrize("length", [50_000, 500_000])
def test_a_lone_chromosome_is_nuclear_beside_an_organelle_of_its_composition(length):
    assert foreign(host=dna(5, length, (2, 1, 1, 2)), p=PLASTID[:-12_000]) == {"p": "plastid"}


def test_a_sequence_that_is_declared_nuclear_stays_so():
    entries = [(Record("host", HOST), ""), (Record("m", MITOCHONDRION), "[location=genomic]")]
    assert Assembly.of(entries).foreign == {}


def with_headers(folder, *headers):
    parts = (synthetic_genome(n, 6, seqid=header)[0] for n, header in enumerate(headers))
    return write_genome(
        folder, {name: letters for part in parts for name, letters in part.items()}
    )[0]


def test_a_stated_code_and_topology_hold_in_predict_and_annotate(small_model, tmp_path):
    fasta = with_headers(tmp_path, "a [gcode=12] [topology=circular]", "b")
    assert marlow.predict(fasta, small_model, threads=1).genetic_code == 12
    assert marlow.predict(fasta, small_model, genetic_code=1, threads=1).genetic_code == 1
    marlow.annotate(fasta, tmp_path / "out", model=small_model, skip="rna-genes", threads=1)
    text = (tmp_path / "out/genes.gff3").read_text()
    assert "transl_table=12" in text and "ID=a;Is_circular=true" in text


@pytest.mark.parametrize(
    ("headers", "message"),
    [
        (["a [mgcode=two]"], r"'a' says \[mgcode=two\]"),
        (["a [gcode=99]"], "unknown genetic code 99"),
        (["a [gcode=1]", "b [gcode=6]"], "give --genetic-code"),
    ],
)
def test_a_wrong_statement_is_refused(small_model, tmp_path, headers, message):
    with pytest.raises(MarlowError, match=message):
        marlow.predict(with_headers(tmp_path, *headers), small_model, tmp_path / "genes.gff3")
    assert not (tmp_path / "genes.gff3").exists()
