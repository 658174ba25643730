import gzip
import os
import random
import threading

import numpy as np
import pytest

import marlow
from marlow.data.genetic_code import genetic_code
from marlow.data.sequences import reverse_complement
from marlow.errors import MarlowError
from marlow.evidence.aligning.protein_search import chains, search, windows
from marlow.evidence.aligning.protein_search.residues import RESIDUES, ProteinSet
from marlow.formats.evidence.miniprot import miniprot_rows, read_miniprot

CODONS = [a + b + c for a in "ACGT" for b in "ACGT" for c in "ACGT"]


def noise(rng, length):
    return "".join(rng.choices("ACGT", k=length))


def planted(seed, table=1):
    """A sequence, the protein of its gene, and the exons. Its introns have all three phases."""
    rng, code = random.Random(seed), genetic_code(table)
    cds = "ATG" + "".join(rng.choices([c for c in CODONS if c not in code.stops], k=240))
    protein, cds = code.translate(cds.encode()), cds + code.stops[-1]
    letters, exons = noise(rng, 1500), []
    for start, end in (0, 150), (150, 331), (331, 512), (512, len(cds)):
        if start:
            letters += f"GTAAGT{noise(rng, rng.randrange(40, 900))}TTTCTTTTTCTTGCAG"
        exons.append((len(letters), len(letters) + end - start))
        letters += cds[start:end]
    return (letters + noise(rng, 1500)).encode(), protein, exons


def mutated(protein, share, seed=0):
    rng = random.Random(seed)
    return "M" + "".join(
        rng.choice(RESIDUES[:20]) if rng.random() < share else each for each in protein[1:]
    )


def found(proteins, genome, threads=1):
    proteins = ProteinSet.of(each.encode() for each in proteins)
    return [each for _, each in search.aligned_proteins(proteins, genome, genetic_code(1), threads)]


def spans(alignment):
    return [exon.span for exon in alignment.exons]


def marks(path, letters, **options):
    read = marlow.Evidence(proteins=path).read({"one": letters}, 1, **options).marks
    return {
        channel: np.c_[each.start, each.end, each.value].tolist()
        for channel, each in read.get("one", {}).items()
    }


@pytest.mark.parametrize("seed", range(5))
def test_a_gene_is_found_exactly_on_either_strand(seed):
    letters, protein, exons = planted(seed)
    ahead, back = found([protein], {"a": letters, "b": reverse_complement(letters).lower()})
    assert spans(ahead) == exons
    assert spans(back) == [(len(letters) - b, len(letters) - a) for a, b in reversed(exons)]
    assert [exon.phase for exon in ahead.exons] == [0, 0, 2, 1]
    assert (ahead.strand, back.strand, ahead.identity, ahead.from_first_residue) == (1, -1, 1, True)
    assert ahead.stop_codon == (exons[-1][1] - 3, exons[-1][1])


def test_substitutions_and_gaps_leave_the_exons_as_they_are():
    letters, protein, exons = planted(1)
    other = mutated(protein, 0.2)
    [alignment] = found([other[:25] + other[28:80] + "WWWW" + other[80:]], {"one": letters})
    assert spans(alignment) == exons
    assert 0.7 < alignment.identity < 0.9


@pytest.mark.parametrize(("new", "old", "gap"), [(b"C", 0, 1), (b"", 1, 2), (b"TAA", 3, 3)])
def test_an_alignment_crosses_a_frameshift_or_a_stop(new, old, gap):
    letters, protein, exons = planted(1)
    at = exons[1][0] + 90
    [alignment] = found([mutated(protein, 0.1)], {"one": letters[:at] + new + letters[at + old :]})
    _, (_, end), (start, _), *_ = spans(alignment)
    assert (start - end, len(alignment.exons), alignment.residues) == (gap, 5, (0, len(protein)))
    assert abs(end - at) <= 6


def test_unrelated_proteins_and_tiny_sequences_give_nothing():
    genome = {"one": planted(1)[0], "two": b"AC", "three": b"", "four": b"N" * 99}
    assert found([planted(2)[1], "M", "X" * 50], genome) == found([], genome) == []


def test_only_the_nearest_proteins_are_aligned_at_a_locus():
    letters, protein, _ = planted(1)
    proteins = [*(mutated(protein, 0.2, seed) for seed in range(30)), protein]
    identities = [each.identity for each in found(proteins, {"one": letters})]
    assert len(identities) < 6
    assert max(identities) == 1


def test_tandem_copies_are_not_joined():
    letters, protein, exons = planted(3)
    first, second = found([protein], {"one": letters * 2})
    assert spans(first) == exons
    assert spans(second) == [(a + len(letters), b + len(letters)) for a, b in exons]


def test_threads_and_windows_change_nothing(monkeypatch):
    genes = [planted(seed) for seed in range(8)]
    genome = {"one": b"".join(gene[0] for gene in genes)}
    proteins = [gene[1] for gene in genes]
    expected = sorted(found(proteins, genome))
    assert len(expected) == 8
    monkeypatch.setattr(windows, "_BASES", 7000)
    monkeypatch.setattr(windows, "_MARGIN", 5000)
    monkeypatch.setattr(chains, "_PROTEINS_PER_JOB", 1)
    for name in "_CHAINS_PER_JOB", "_HITS_AT_ONCE":
        monkeypatch.setattr(search, name, 1)
    assert sorted(found(proteins, genome, threads=2)) == expected


def test_what_is_written_is_read_back(tmp_path):
    letters, protein, _ = planted(1)
    [alignment] = found([protein], {"one": reverse_complement(letters)})
    alignment = alignment._replace(protein="p")
    (path := tmp_path / "a.gff").write_text("".join(miniprot_rows(alignment, "a")))
    assert list(read_miniprot(path)) == [alignment._replace(line=1)]


def test_the_genetic_code_is_followed(tmp_path):
    letters, protein, exons = planted(1, table=6)
    (path := tmp_path / "p.faa").write_text(f">p\n{protein}\n")
    right = [[*exon, 1] for exon in exons]
    assert marks(path, letters, genetic_code=6)["proteins.exon"] == right
    assert marks(path, letters)["proteins.exon"] != right


@pytest.mark.parametrize(
    "form",
    [
        "\ufeff>p a protein\r\n{lower}*\r\n",
        "\n>p\n\n>p\n{protein}.\n>p\nMXUBZJO*K\n>\n",
        ">q\nMKV>p\n1 {protein} 241",
    ],
)
def test_fasta_as_users_have_it(form, tmp_path):
    letters, protein, exons = planted(1)
    text = form.format(protein=protein, lower=protein.lower())
    (path := tmp_path / "p.faa.gz").write_bytes(gzip.compress(text.encode()))
    read = marks(path, letters)
    assert read["proteins.exon"] == [[*exon, 1] for exon in exons]
    assert len(read["proteins.start"]) == len(read["proteins.stop"]) == 1


def piped(text, path):
    os.mkfifo(path)
    threading.Thread(target=path.write_text, args=[text], daemon=True).start()
    return path


def test_a_pipe_may_hold_proteins_or_their_alignments(tmp_path):
    letters, protein, _ = planted(1)
    rows = "".join(miniprot_rows(found([protein], {"one": letters})[0], "a"))
    from_fasta = marks(piped(f">p\n{protein}\n", tmp_path / "a"), letters)
    assert len(from_fasta) == 5
    assert from_fasta == marks(piped(rows, tmp_path / "b"), letters)


@pytest.mark.parametrize(
    ("text", "cause"),
    [(">t\nACGTTGCA\n", "belongs to --transcripts"), (">p\nMKLW\nEF?P\n", "line 3: '\\?' is not")],
)
def test_other_letters_are_refused(text, cause, tmp_path):
    (file := tmp_path / "p.fa").write_text(text)
    for path in file, piped(text, tmp_path / "pipe"):
        with pytest.raises(MarlowError, match=cause):
            marks(path, b"ACGT")


def test_every_copy_of_a_gene_gets_its_protein():
    letters, protein, _ = planted(0)
    genome = {str(n): letters for n in range(60)}
    assert {each.seqid for each in found([mutated(protein, 0.1)], genome)} == genome.keys()


@pytest.mark.parametrize(
    ("options", "longest"),
    [({}, 30_000), ({"longest_intron": 5000}, 0), ({"min_protein_identity": 0.9}, None)],
)
def test_the_step_s_options_limit_introns_and_identity(tmp_path, options, longest):
    letters, protein, exons = planted(1)
    at = exons[1][1] + 10
    letters = letters[:at] + noise(random.Random(9), 30_000).encode() + letters[at:]
    (genome := tmp_path / "genome.fa").write_bytes(b">one\n" + letters)
    (raw := tmp_path / "p.faa").write_text(f">p\n{mutated(protein, 0.2)}\n")
    options = {"evidence": marlow.Evidence(proteins=raw), "model": "fungi", **options}
    marlow.annotate(genome, tmp_path / "out", steps=["load-model", "align-proteins"], **options)
    [file] = (tmp_path / "out/aligned").iterdir()
    introns = [b - a for a, b, _ in marks(file, letters).get("proteins.intron", [])]
    assert (max(introns) // 1000 * 1000 if introns else None) == longest
