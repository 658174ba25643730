"""What a Python user asks of an annotation."""

import pickle
import random
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from Bio import SeqIO

import marlow
from marlow.data.annotation import Annotation, Gene, Transcript
from synthetic import synthetic_genome, write_genome

ODD = '"><script>alert(1)</script>'
MAIN = Transcript("m", ((3, 9), (19, 22)), probability=0.5, exon_probabilities=(0.75, 0.625))
OTHER = Transcript("o", ((3, 12),), untranslated=((0, 3),), attributes={"product": [ODD]})
RNA = Transcript("r.1", untranslated=((30, 40),))
TAGS = {"locus_tag": ["ABC_1"], "Note": ["a", "b"], "biotype": ["own"]}
GENES = Annotation(
    [
        Gene("g", "c:1", "+", (MAIN, OTHER), attributes=TAGS),
        Gene(ODD, "c:1", "-", (RNA,), biotype="tRNA", attributes={"product": [ODD]}),
    ],
    {"c:1": 40, "bare": 9},
)
GENOME = {"c:1": b"CCCATGAAAtgaCCCCCCCTAA".ljust(40, b"C")}


def tags_of(html):
    parser, found = HTMLParser(), []
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


def test_genes_by_name():
    assert {GENES.gene(name).id for name in ("g", "m", "o", "ABC_1")} == {"g"}
    with pytest.raises(marlow.MarlowError, match="'h'"):
        GENES.gene("h")


def test_regions_as_text_count_from_one():
    found = [len(GENES.at(x)) for x in ("c:1", "bare", "c:1:23-30", "c:1:22-31", "c:1:31..1,000")]
    assert found == [2, 0, 0, 2, 1]
    with pytest.raises(marlow.MarlowError, match="no sequence 'chr1'"):
        GENES.at("chr1:1-5")
    with pytest.raises(marlow.MarlowError, match="end before it starts"):
        GENES.at("c:1:31-5")


def test_a_region_is_submitted_with_the_details_of_the_whole(tmp_path):
    sequences, genes = synthetic_genome(3, 4, seqid="c")
    fasta, _ = write_genome(tmp_path, sequences)
    whole = Annotation(genes, comments=["#!marlow-submission strain=K12\n"])
    whole.at("c", *genes[0].extent).write(tmp_path / "a.gbk", genome=fasta)
    assert '/strain="K12"' in (tmp_path / "a.gbk").read_text()


def test_a_notebook_has_the_symbol_that_the_table_of_genes_has():
    gene = replace(GENES[0], attributes={"gene_name": ["ENO1"]})
    assert "<td>ENO1</td>" in Annotation([gene])._repr_html_()


def test_regions_agree_with_a_plain_search():
    rng = random.Random(1)
    spans = [(a := rng.randrange(500), a + rng.choice([1, 5, 200])) for _ in range(100)]
    genes = Annotation(
        [Gene(str(n), "c", "+", (Transcript("t", (span,)),)) for n, span in enumerate(spans)]
    )
    for start in range(0, 720, 3):
        end = start + rng.randrange(9)
        expected = {n for n, (a, b) in enumerate(spans) if max(a, start) < min(b, end)}
        assert {int(gene.id) for gene in genes.at("c", start, end)} == expected


def test_a_gene_across_the_origin_is_on_both_sides():
    genes = Annotation([Gene("g", "m", "+", (Transcript("t", ((95, 107),)),))], {"m": 100})
    assert [len(genes.at("m", x, x + 1)) for x in (6, 7, 94, 95)] == [1, 0, 0, 1]


def test_proteins_and_their_bases():
    genes = pickle.loads(pickle.dumps(GENES.with_genome(GENOME))).at("c:1")
    assert [genes.cds(name) for name in ("g", "o")] == ["ATGAAATAA", "ATGAAATGA"]
    assert genes.protein("ABC_1") == genes.protein(genes[0]) == "MK"
    for some, name, message in (
        (GENES, "g", "with_genome"),
        (genes, ODD, "no CDS"),
        (GENES.with_genome({"other": b"A"}), "g", "outside the genome"),
        (replace(genes, genes=[genes[0].as_pseudogene()]).with_genome(GENOME), "g", "pseudogene"),
    ):
        with pytest.raises(marlow.MarlowError, match=message):
            some.protein(name)


def test_they_are_those_of_the_files(tmp_path, default_model):
    fasta, _ = write_genome(tmp_path, synthetic_genome(3, 8)[0])
    gff3, proteins, cds = (tmp_path / name for name in ("a.gff3", "a.faa", "a.fna"))
    marlow.predict(fasta, default_model, gff3, proteins=proteins, cds=cds, threads=1)
    steps = ["load-model", "read-evidence", "predict"]
    for genes in (
        marlow.read_annotation(gff3, fasta),
        marlow.predict(fasta, default_model, threads=1),
        marlow.annotate(fasta, model=default_model, steps=steps, threads=1),
    ):
        for path, spell in (proteins, genes.protein), (cds, genes.cds):
            written = {each.id: str(each.seq) for each in SeqIO.parse(path, "fasta")}
            assert written and written == {name: spell(name) for name in written}


def test_a_table_keeps_probabilities_and_attributes():
    table = GENES.to_pyranges().df
    own = table[table.transcript_id == "m"]
    assert own.probability.tolist() == [0.5, 0.75, 0.625, 0.75, 0.625]
    gene = table[(table.Feature == "gene") & (table.gene_id == "g")].iloc[0]
    assert (gene.probability, gene.Note, gene.biotype_attribute) == (0.5, "a,b", "own")
    assert table[table["product"] == ODD].Feature.tolist() == ["mRNA", "gene"]
    assert not len(Annotation().to_pyranges())


@pytest.mark.parametrize("genes", [GENES, GENES.with_genome(GENOME)])
def test_a_notebook_gets_users_text_as_text(genes):
    page = genes._repr_html_()
    assert {tag for tag, _ in tags_of(page)} == {"table", "caption", "tr", "th", "td"}
    assert "2 genes" in page and "&lt;script&gt;" in page
    for locus in ODD, "c:1:1-40", genes[0]:
        [(tag, attributes)] = tags_of((drawing := genes.show(locus))._repr_html_())
        assert (tag, attributes["srcdoc"]) == ("iframe", drawing.html)
        assert ODD not in drawing.html
    with pytest.raises(marlow.MarlowError, match="a drawing holds"):
        genes.show("c:1:9-2")
