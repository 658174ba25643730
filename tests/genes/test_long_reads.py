"""Isoforms, UTRs and non-coding RNAs from whole alignments."""

from dataclasses import replace
from pathlib import Path

import pytest

import marlow
from marlow.data.annotation import Gene, Transcript, between
from marlow.data.genetic_code import genetic_code
from marlow.data.sequences import reverse_complement
from marlow.evidence.pileup import Library, Pileup
from marlow.formats.evidence.spliced import Spliced
from marlow.genes.curation.extending import extended
from marlow.genes.lattice.grammar import Grammar
from marlow.genes.lnc_rnas import lnc_rnas, may_code
from marlow.genes.prediction.whole_transcripts import completed
from synthetic import mirrored, synthetic_genome, write_genome

LENGTH = 5000
CDS = ((1000, 1090), (1201, 1261), (1501, 1561), (1801, 1951))
MAIN = ((900, 1090), *CDS[1:3], (1801, 2100))
LNC = ((3000, 3200), (3500, 3800))
strands = pytest.mark.parametrize("strand", "+-")


class Locus:
    """A gene with `CDS`, and reads by their exons, all as if on the plus strand."""

    def __init__(self, strand, reads, words=()):
        self.turned = (lambda spans: mirrored(spans, LENGTH)) if strand == "-" else tuple
        letters = bytearray(b"C" * 2500 + b"TAAC" * 625)
        ends = [x for e in reads for a, b in between(e) for x in ((a, b"GT"), (b - 2, b"AG"))]
        for at, word in [(1000, b"ATG"), (1948, b"TAA"), *ends, *words]:
            letters[at : at + len(word)] = word
        self.letters = reverse_complement(bytes(letters)) if strand == "-" else bytes(letters)
        pileup = Pileup(self.letters, Library(), genetic_code(1))
        for exons, count in reads.items():
            pileup.add(Spliced(None, "s", own := self.turned(exons), between(own), 0, count))
        self.marks = pileup.marks()
        self.gene = Gene("g", "s", strand, (Transcript("", self.turned(CDS)),))

    def isoforms(self):
        [gene] = completed([self.gene], self.letters, self.marks, Grammar())
        assert gene.main.cds == self.gene.main.cds
        return [self.turned(each.exons) for each in gene.transcripts]

    def rnas(self, *known):
        others = [self.gene]
        for exon in known:
            isoform = Transcript("", untranslated=self.turned([exon]))
            others.append(Gene("r", "s", "+", (isoform,), biotype="snoRNA"))
        found = lnc_rnas({"s": self.letters}, {"s": self.marks}, others, genetic_code(1))
        assert all(gene.strand == self.gene.strand for gene in found)
        return [[self.turned(each.exons) for each in gene.transcripts] for gene in found]


TWO_CHANGES = ((900, 1090), (1207, 1261), (1801, 2100))
RETAINED = ((900, 1261), *MAIN[2:])
OTHER_LEADER = ((500, 600), (950, 1090), *MAIN[1:])
OTHER_START = ((400, 700), *MAIN[1:])


@strands
@pytest.mark.parametrize(
    ("other", "count", "words", "is_isoform"),
    [
        (TWO_CHANGES, 10, [], True),
        (TWO_CHANGES, 2, [], False),
        (RETAINED, 15, [], True),
        (RETAINED, 5, [], False),
        (RETAINED, 15, [(1120, b"TAA")], False),
        (OTHER_LEADER, 10, [], True),
        (OTHER_START, 10, [(640, b"ATG")], True),
        (MAIN[1:], 30, [(1210, b"ATG")], False),
    ],
)
def test_isoforms_are_whole(strand, other, count, words, is_isoform):
    isoforms = Locus(strand, {MAIN: 40, other: count}, words).isoforms()
    assert isoforms == [MAIN, other][: 1 + is_isoform]


@strands
def test_assembled_transcripts_count_once_but_retain_no_intron(strand):
    found = Locus(strand, {MAIN: 1, TWO_CHANGES: 1, RETAINED: 1}).isoforms()
    assert found == [MAIN, TWO_CHANGES]


@strands
def test_utrs_end_where_reads_usually_do(strand):
    stray, cut = ((100, 1090), *MAIN[1:3], (1801, 2900)), ((1020, 1090), *MAIN[1:])
    assert Locus(strand, {MAIN: 3, stray: 1, cut: 3}).isoforms() == [MAIN]


@strands
def test_lnc_rnas(strand):
    skipping, piece = ((3000, 3200), (3900, 4200)), ((3100, 3200), (3500, 3800))
    locus = Locus(strand, {MAIN: 9, LNC: 9, skipping: 5, piece: 2})
    assert locus.rnas() == locus.rnas((3300, 3400)) == [[LNC, skipping]]
    assert not locus.rnas((3050, 3150))
    assert not Locus(strand, {MAIN: 9, LNC: 2}).rnas()
    assert not Locus(strand, {MAIN: 9, ((3000, 3800),): 9}).rnas()
    assert not Locus(strand, {LNC: 5, (*MAIN, *LNC): 9}).rnas()
    assert Locus(strand, {MAIN: 1, LNC: 1}).rnas() == [[LNC]]


def test_a_long_open_frame_may_code_unless_chance_explains_it():
    code, flank = genetic_code(1), b"TAAC" * 30
    assert may_code(flank + b"ATG" + b"GAT" * 150 + flank, code)
    assert may_code(b"GAT" * 150 + flank, code)
    assert not may_code(flank + b"ATG" + b"TAT" * 20 + flank, code)
    assert not may_code(flank[:12] + b"ATG" + b"GCC" * 150 + flank[:12], code)


def bed_row(exons, strand):
    start, end = exons[0][0], exons[-1][1]
    blocks = [b - a for a, b in exons], [a - start for a, _ in exons]
    cells = "chr", start, end, "read", 0, strand, start, start, 0, len(exons)
    return "\t".join([*map(str, cells), *(",".join(map(str, each)) for each in blocks)]) + "\n"


def test_annotate_writes_lnc_rnas_and_extends_kept_genes(default_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    genome, genes = synthetic_genome(5, 12)
    end = len(genome["chr"])
    tail = b"TAACTTAG" * 50
    fasta, _ = write_genome(tmp_path, {"chr": genome["chr"] + tail * 2 + b"GT" + tail * 3}, genes)
    lnc = (end + 600, end + 800), (end + 1202, end + 1500)
    reads = {}
    for gene in genes:
        ends = [x for exon in gene.main.cds for x in exon]
        ends[0], ends[-1] = ends[0] - 30, ends[-1] + 30
        reads[gene.id] = tuple(zip(ends[::2], ends[1::2], strict=True))
    bare, own = [g for g in genes if g.main.introns and g.main.coding_bases > 300][:2]
    other = ((reads[bare.id][0][0] - 70, reads[bare.id][0][1]), *reads[bare.id][1:])
    rows = [bed_row(reads[gene.id], gene.strand) for gene in genes] + [bed_row(lnc, "+")]
    Path("reads.bed").write_text("".join(rows) * 9 + bed_row(other, bare.strand))
    leader = (own.span[0] - 5, own.span[0])
    own = replace(own, transcripts=(replace(own.main, untranslated=(leader,)),))
    marlow.Annotation([replace(g, source="us") for g in (bare, own)]).write("keep.gff3")
    options = {"model": default_model, "skip": ["rna-genes", "transposons", "mask-repeats"]}
    options |= {"keep": "keep.gff3", "extend_kept": True, "locus_tag": "ABC", "threads": 1}
    with pytest.raises(marlow.MarlowError, match="needs --transcripts"):
        marlow.annotate(fasta, "out", **options)
    options["evidence"] = marlow.Evidence(transcripts="reads.bed")
    with pytest.raises(marlow.MarlowError, match="needs --keep"):
        marlow.annotate(fasta, "out", **{**options, "keep": None})
    marlow.annotate(fasta, "out", **options)
    merged = {gene.id: gene for gene in marlow.read_annotation("out/merged.gff3")}
    assert (merged["chr.n1"].biotype, merged["chr.n1"].main.exons) == ("lnc_RNA", lnc)
    assert merged[bare.id].main.exons == reads[bare.id]
    assert merged[own.id].extent == (leader[0], own.span[1] + 30)
    written = Path("out/merged.gff3").read_text()
    assert all(row in written for row in Path("keep.gff3").read_text().split("\n") if "CDS" in row)
    assert not marlow.validate(fasta, "out/merged.gff3")
    marlow.convert("out/merged.gff3", "out.tbl", genome=fasta)
    assert "ncRNA_class\tlncRNA" in Path("out.tbl").read_text()
    marlow.annotate(fasta, "again", ids_from="out", **options)
    assert Path("again/merged.gff3").read_text() == written


def test_a_kept_gene_gets_isoforms_under_free_names(tmp_path):
    locus = Locus("+", {MAIN: 20, TWO_CHANGES: 10})
    gene = replace(locus.gene, transcripts=(replace(locus.gene.main, id="g.t2"),))
    marlow.Annotation([gene]).write(path := tmp_path / "kept.gff3")
    inputs = {"s": locus.letters}, {"s": locus.marks}, Grammar(), {"g.t2"}
    marlow.Annotation(extended(marlow.read_annotation(path), [], *inputs)).write(path, force=True)
    [read] = marlow.read_annotation(path)
    assert [(t.id, t.exons) for t in read.transcripts] == [("g.t2", MAIN), ("g.t3", TWO_CHANGES)]
    assert extended([read], [], *inputs)[0] is read


def test_an_exon_that_grows_keeps_what_its_curator_wrote(tmp_path):
    locus = Locus("+", {MAIN: 20})
    # The second isoform shares the first exon, but is partial there and so gets no leader.
    rows = [("gene", 1000, 1951, "ID=g"), ("mRNA", 1000, 1951, "ID=a;Parent=g")]
    rows += [("mRNA", 1000, 1951, "ID=b;Parent=g")]
    for n, span in enumerate(CDS):
        rows += [("exon", *span, f"ID=e{n};Parent=a,b;Note=seen"), ("CDS", *span, "Parent=a")]
        rows += [("CDS", *span, "Parent=b" + ";start_range=.,1001" * (n == 0))]
    path = tmp_path / "kept.gff3"
    path.write_text("".join(f"s\tus\t{k}\t{a + 1}\t{b}\t.\t+\t0\t{x}\n" for k, a, b, x in rows))
    inputs = {"s": locus.letters}, {"s": locus.marks}, Grammar(), ()
    marlow.Annotation(extended(marlow.read_annotation(path), [], *inputs)).write(path, force=True)
    [read] = marlow.read_annotation(path)
    assert {t.id: t.exons for t in read.transcripts} == {"a": MAIN, "b": (CDS[0], *MAIN[1:])}
    assert "us\texon\t1802\t2100\t.\t+\t0\tID=e3;Parent=a,b;Note=seen" in path.read_text()
    assert path.read_text().count("\texon\t") == 5


def test_evidence_is_vetted_once_though_a_kept_gene_displaces_one(default_model, tmp_path, caplog):
    genome, genes = synthetic_genome(5, 12)
    fasta, _ = write_genome(tmp_path, genome, genes)
    (reads := tmp_path / "reads.bed").write_text(
        "".join(bed_row(g.main.cds, g.strand) for g in genes)
    )
    gene = max(
        (g for g in genes if g.strand == "+" and g.main.introns), key=lambda g: g.main.coding_bases
    )
    start, end = gene.main.cds[-1]
    end_only = Transcript("t", ((end - (end - start) // 6 * 3, end),), partial5=True)
    marlow.Annotation([replace(gene, transcripts=(end_only,))]).write(keep := tmp_path / "k.gff3")
    options = {"model": default_model, "skip": ["rna-genes", "transposons", "mask-repeats"]}
    with caplog.at_level("INFO", "marlow"):
        marlow.annotate(
            fasta, keep=keep, evidence=marlow.Evidence(transcripts=reads), threads=1, **options
        )
    assert caplog.text.count("of the coding bases tried") == 1
