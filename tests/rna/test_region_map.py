import numpy as np
import pytest

from marlow.errors import MarlowError
from marlow.formats.annotation.reading import read_some_genes
from marlow.rna.scan.region_map import NO_REGION, REGIONS, RegionMap
from marlow.rna.scan.results import StrandedSpans


def gff(attributes, *rows):
    return "".join(f"c\t.\t{kind}\t{a}\t{b}\t.\t-\t.\t{attributes}\n" for kind, a, b in rows)


CDS = ("CDS", 16, 20), ("CDS", 31, 36)
EXONS = ("exon", 11, 20), ("exon", 31, 40)
GENE_PRED = "t\tc\t-\t10\t40\t15\t36\t2\t10,30,\t20,40,\n"


def read(folder, text):
    (folder / "genes").write_text(text)
    return read_some_genes(folder / "genes")


@pytest.mark.parametrize(
    "text",
    [
        gff("ID=t", ("mRNA", 11, 40)) + gff("Parent=t", *CDS, *EXONS),
        gff("Parent=t", ("three_prime_UTR", 11, 15), ("five_prime_UTR", 37, 40), *CDS),
        gff('gene_id "g"; transcript_id "t";', *EXONS, ("stop_codon", 16, 18), ("CDS", 19, 20))
        + gff('gene_id "g"; transcript_id "t";', CDS[1]),
        GENE_PRED,
        "GENE\t" + GENE_PRED,
        "#bin\tname\n585\t" + GENE_PRED.replace("\n", "\t0\tGENE\tcmpl\tcmpl\t0,0,\r\n"),
    ],
)
def test_every_format_gives_the_same_regions(tmp_path, text):
    regions = RegionMap(read(tmp_path, text))
    lengths = [("intergenic", 10), ("3' UTR", 5), ("CDS", 5), ("intron", 10), ("CDS", 6)]
    lengths += [("5' UTR", 4), ("intergenic", 5)]
    expected = [name for name, length in lengths for _ in range(length)]

    def located(sequence, strand):
        at = np.arange(45)
        return regions.locate(StrandedSpans([sequence], 0 * at, at, at + 1, np.full(45, strand)))[0]

    assert [REGIONS[each] for each in located("c", -1)] == expected
    assert np.flatnonzero(located("c", 1) == NO_REGION).tolist() == list(range(10, 40))
    assert (located("unannotated", 1) == NO_REGION).all()


def test_an_rna_counts_once_however_it_is_nested(tmp_path):
    text = gff("ID=g", ("ncRNA_gene", 1, 70)) + gff("ID=a;Parent=g", ("tRNA", 1, 70))
    text += gff("Parent=a", ("exon", 1, 70)) + gff("ID=b", ("snoRNA_gene", 101, 190))
    found = {(t.id, t.type, t.extent) for gene in read(tmp_path, text) for t in gene.transcripts}
    assert found == {("a", "tRNA", (0, 70)), ("b", "snoRNA", (100, 190))}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# Nothing.\n", "holds no"),
        (GENE_PRED + GENE_PRED.replace("10,30,", "10,"), "line 2.*2 blocks"),
    ],
)
def test_bad_files_are_refused(tmp_path, text, message):
    with pytest.raises(MarlowError, match=message):
        read(tmp_path, text)
