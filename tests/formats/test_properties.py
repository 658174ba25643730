"""What is written is read back."""

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from marlow.data.annotation import Gene, Transcript
from marlow.formats.annotation.gff3_output import format_gene
from marlow.formats.annotation.gtf_output import gtf_rows
from marlow.formats.annotation.reading import read_annotation, read_genes
from marlow.formats.fasta import fasta_entry, read_genome

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    phases=[Phase.generate, Phase.shrink],
)
WORDS = st.text("ab1.|#>\"';=,%&<\\/é", min_size=1, max_size=6) | st.just("track")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


@st.composite
def genes(draw, names):
    name, strand = draw(names), draw(st.sampled_from("+-"))
    transcripts = []
    for isoform in range(draw(st.integers(1, 2))):
        end, cds = draw(st.integers(0, 2**33)), []
        for _ in range(draw(st.integers(1, 4))):
            start = end + draw(st.integers(4, 99))
            cds.append((start, end := start + draw(st.integers(1 if cds else 7, 30))))
        partial5, partial3 = draw(st.booleans()), draw(st.booleans())
        phase = draw(st.integers(0, 2)) * partial5
        transcripts.append(Transcript(f"{name}.t{isoform}", tuple(cds), phase, partial5, partial3))
    return Gene(name, draw(WORDS), strand, tuple(transcripts))


@seeded
@given(genes(WORDS | WORDS.map(lambda word: f" {word}\t\n{word}".strip())), st.booleans())
def test_gff3_round_trip(folder, gene, tagged):
    (folder / "genes").write_text(format_gene(gene, "ABC_1" if tagged else None), "utf-8")
    assert read_genes(folder / "genes") == [gene]


@seeded
@given(genes(WORDS | st.sampled_from(["a%3B", "%2522", "a\tb", "5%"])))
def test_gtf_round_trip(folder, gene):
    # Only beside a whole gene does the lack of a codon's row say that an end is partial.
    whole = Gene("whole", "~", "+", (Transcript("whole.t", ((0, 9),)),))
    (folder / "genes").write_text("".join(gtf_rows(gene)) + "".join(gtf_rows(whole)), "utf-8")
    assert set(read_genes(folder / "genes")) == {gene, whole}


@seeded
@given(st.dictionaries(WORDS, st.text("ACGTNRacgtn", max_size=130), min_size=1, max_size=4))
def test_fasta_round_trip(folder, genome):
    (folder / "genome").write_text("".join(fasta_entry(*each) for each in genome.items()), "utf-8")
    assert {name: text.decode() for name, text in read_genome(folder / "genome")} == genome


def test_gtf_keeps_the_text_of_attributes(folder):
    tags = {"a b": ['5" end; 30% of it', "%3B%41"]}
    gene = Gene("g", "s", "+", (Transcript("t", ((0, 9),), attributes=tags),))
    (folder / "genes").write_text("".join(gtf_rows(gene)), "utf-8")
    [found] = read_annotation(folder / "genes")
    assert dict(found.main.attributes) == tags
