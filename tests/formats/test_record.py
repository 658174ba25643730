import random
from dataclasses import replace

import numpy as np
import pytest

import marlow
from marlow.data.annotation import Annotation, Gene, Transcript
from marlow.data.intervals import Axis
from marlow.errors import MarlowError
from marlow.formats.annotation.gff3_output import gff3_lines

MAIN = Transcript(
    "z", ((30, 39), (70, 91)), untranslated=((10, 15), (27, 30), (91, 99)), attributes={"n": ["1"]}
)
OTHER = Transcript("a", ((30, 39), (60, 81)), untranslated=((2, 30),))
GENES = (
    Gene("g", "c", "+", (MAIN, OTHER), attributes={"Note": ["a,b;c=d", "50%"]}),
    Gene("t", "c", "-", (Transcript("t", untranslated=((42, 50), (53, 58))),), biotype="tRNA"),
    Gene("p", "d", "-", (Transcript("p.1", ((0, 10),), 1, True),), "pseudogene", 6, "pseudogene"),
)
CURATED = """\
##gff-version 3
#!genome-build one
c\tme\trepeat_region\t1\t5\t7e-3\t.\t.\tName=r
c\tme\tgene\t11\t70\t.\t+\t.\tID=g;Alias=x,y%2Cz
c\tme\tmRNA\t11\t70\t.\t+\t.\tID=m;Parent=g
c\tme\tmRNA\t11\t70\t.\t+\t.\tID=n;Parent=g
c\tme\texon\t11\t70\t.\t+\t.\tID=e;Parent=m,n
c\tme\tCDS\t21\t50\t.\t+\t0\tParent=m;product=kinase
c\tme\tpolyA_site\t70\t70\t.\t+\t.\tParent=m
"""


def rows(text):
    return [line for line in text.splitlines() if not line.startswith("#")]


@pytest.mark.parametrize("name", ["out.gff3", "out.gtf", "out.gtf.gz"])
def test_whole_genes_come_back(tmp_path, name):
    Annotation(GENES).write(tmp_path / name)
    genes = marlow.read_annotation(tmp_path / name)
    assert tuple(genes) == GENES
    assert genes[0].main.exons == ((10, 15), (27, 39), (70, 99))
    assert genes[0].main.attributes["n"] == ["1"]
    assert genes[0].attributes["Note"][1] == "50%"


def test_overlapping_genes_are_sorted_and_typed():
    cells = [row.split("\t") for row in rows("".join(gff3_lines(Annotation(GENES))))]
    assert (places := [(each[0], int(each[3])) for each in cells]) == sorted(places)
    assert {"tRNA", "five_prime_UTR", "three_prime_UTR", "pseudogene"} < {each[2] for each in cells}


def test_rows_are_kept_until_a_gene_is_changed(tmp_path):
    (source := tmp_path / "in.gff3").write_text(CURATED)
    annotation = marlow.convert(source, out := tmp_path / "out.gff3")
    assert rows(out.read_text()) == rows(CURATED)
    assert "#!genome-build one" in out.read_text()
    assert annotation[0].attributes == {"Alias": ["x", "y,z"]}
    assert [each.attributes.get("product") for each in annotation[0].transcripts] == [
        ["kinase"],
        None,
    ]
    Annotation([replace(annotation[0], id="new")]).write(out)
    assert "ID=new;Alias=x,y%2Cz" in out.read_text()


def test_a_mature_rna_belongs_to_the_gene_of_its_precursor(tmp_path):
    kinds = {"gene": "ID=g", "primary_transcript": "ID=p;Parent=g", "miRNA": "ID=m;Parent=p"}
    text = "".join(f"c\t.\t{kind}\t1\t22\t.\t+\t.\t{tags}\n" for kind, tags in kinds.items())
    (tmp_path / "in.gff3").write_text(text)
    [gene] = marlow.read_annotation(tmp_path / "in.gff3")
    assert (gene.id, gene.biotype, len(gene.rows)) == ("g", "miRNA", 3)


def test_convert_guards_its_output(tmp_path):
    for name in "in.gff3", "mine.gff3":
        (tmp_path / name).write_text(CURATED)
    for name, cause in ("in.gff3", "an input"), ("mine.gff3", "--force"), ("out.txt", "suffix"):
        with pytest.raises(MarlowError, match=cause):
            marlow.convert(tmp_path / "in.gff3", tmp_path / name)
    marlow.convert(tmp_path / "in.gff3", tmp_path / "mine.gff3", force=True)
    assert "marlow-checksum" in (tmp_path / "mine.gff3").read_text()


def test_objects_are_judged_as_files_are(tmp_path):
    (genome := tmp_path / "genome.fa").write_text(f">c\n{'C' * 99}\n>d\n{'C' * 20}\n")
    (annotation := Annotation(GENES)).write(path := tmp_path / "genes.gff3")
    assert marlow.validate(genome, annotation) == marlow.validate(genome, path) != []
    assert marlow.evaluate(annotation, path)["burset-guigo"].metrics["gene_f1"] == 100


def test_to_pyranges():
    table = Annotation(GENES).to_pyranges().df
    rna = table[table.Feature == "tRNA"]
    assert rna[["Start", "End", "Strand", "gene_id"]].values.tolist() == [[42, 58, "-", "t"]]


def test_intervals_agree_with_sets_of_bases():
    rng, axis = random.Random(2), Axis()
    sides = []
    for _ in range(2):
        starts = [rng.randrange(300) for _ in range(60)]
        spans = [[(start, start + rng.randint(1, 12))] for start in starts]
        sides.append(axis.lay(rng.choices("abc", k=60), spans)[0])
    ours, theirs = ([set(range(*s)) for s in zip(e.start, e.end, strict=True)] for e in sides)
    shared = {(i, j, len(a & b)) for i, a in enumerate(ours) for j, b in enumerate(theirs) if a & b}
    assert set(zip(*sides[0].join(sides[1]), strict=True)) == shared
    cover, bases = sides[0].merged(), set().union(*ours)
    assert np.all(cover.start[1:] > cover.end[:-1])
    assert cover.bases_in(sides[1]).tolist() == [len(each & bases) for each in theirs]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_fasta_section_stays_in_gff3(tmp_path, end):
    section = "##FASTA\n>s one\nATGAAATAA\n>t\nACGT\n"
    text = f"##gff-version 3\ns\tx\tCDS\t1\t9\t.\t+\t0\tID=c\n{section}"
    (tmp_path / "in.gff3").write_text(text, newline=end)
    for name in ("out.gff3", "out.gff3", "out.gtf"):  # Marlow knows its own file again.
        marlow.convert(tmp_path / "in.gff3", tmp_path / name)
    assert (tmp_path / "out.gff3").read_text().endswith(f"ID=c\n{section}")
    assert "ACGT" not in (tmp_path / "out.gtf").read_text()
