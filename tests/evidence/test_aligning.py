import gzip
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pysam
import pytest

import marlow
from marlow import Evidence, MarlowError
from marlow.data.genetic_code import genetic_code
from marlow.data.sequences import coded, reverse_complement
from marlow.evidence.aligning import transcripts
from marlow.evidence.kinds import OPTIONS
from marlow.evidence.marks import SPLICED
from marlow.formats.evidence.reads import read_reads
from marlow.formats.fasta import read_genome
from marlow_plugins.steps import aligning
from small_inputs import write_small_inputs

pytest.importorskip("mappy")


@pytest.fixture(autouse=True)
def genome(tmp_path, monkeypatch):
    monkeypatch.chdir(write_small_inputs(tmp_path))
    return {name: letters.upper() for name, letters in read_genome("test.fa")}


@pytest.fixture
def genes(genome):
    return list(marlow.read_annotation("test.gff3", genome).coding())


def messenger(gene, genome):
    letters = b"".join(genome[gene.seqid][a:b] for a, b in gene.main.cds)
    return letters if gene.strand == "+" else reverse_complement(letters)


def fasta(name, sequences):
    Path(name).write_bytes(b"".join(b">s%d\n%s\n" % each for each in enumerate(sequences)))
    return name


def fastq(name, reads):
    records = (b"@%s\n%s\n+\n%s\n" % (id, each, b"@" * len(each)) for id, each in reads)
    Path(name).write_bytes(gzip.compress(b"".join(records)))
    return name


def mutated(letters, share):
    rng, bases = np.random.default_rng(0), np.frombuffer(letters, np.uint8).copy()
    changed = rng.random(len(bases)) < share
    bases[changed] = rng.choice(list(b"ACGT"), changed.sum())
    return bases.tobytes()


def listed(evidence, genome, channel, threads=1):
    [channels] = evidence.read(genome, threads).marks.values()
    marks = channels[f"transcripts.{channel}"]
    return list(zip(marks.start, marks.end, marks.strand, marks.value, strict=True))


@pytest.mark.parametrize(("errors", "preset"), [(0, "splice:hq"), (0.06, "splice")])
def test_long_sequences_give_their_introns(genome, genes, caplog, errors, preset):
    caplog.set_level("INFO", "marlow")
    file = fasta("long", [mutated(messenger(gene, genome), errors) for gene in genes])
    found = {row[:2] for row in listed(Evidence(transcripts=file), genome, "intron")}
    true = {(a[1], b[0]) for gene in genes for a, b in pairwise(gene.main.cds)}
    assert len(found & true) > 0.8 * len(found | true)
    assert f"-x {preset})" in caplog.text


@pytest.mark.parametrize("layout", ["two files", "interleaved", "joined"])
def test_stranded_mates_keep_their_strand(genome, genes, layout, monkeypatch):
    monkeypatch.setattr(transcripts, "_BASES_PER_JOB", 5000)
    whole = [messenger(gene, genome) for gene in genes]
    pieces = [each[at : at + 250] for each in whole for at in range(0, len(each) - 250, 6)]
    first = [(b"r%d" % n, reverse_complement(each[-100:])) for n, each in enumerate(pieces)]
    second = [(b"r%d" % n, each[:100]) for n, each in enumerate(pieces)]
    files = {
        "two files": [first, second],
        "interleaved": [[read for pair in zip(first, second, strict=True) for read in pair]],
        "joined": [first + [(name + b" 2:N:0:1", each) for name, each in second]],
    }[layout]
    evidence = Evidence(transcripts=[fastq(f"{n}.fq.gz", each) for n, each in enumerate(files)])
    runs = listed(evidence, genome, "exon")
    assert runs == listed(evidence, genome, "exon", threads=3)
    right = sum(
        any(g.span[0] <= start < g.span[1] and strand == int(f"{g.strand}1") for g in genes)
        for start, _, strand, _ in runs
    )
    assert right > 0.97 * len(runs) > 100


@pytest.mark.parametrize(("length", "copies"), [(100, 2), (None, 6)])
def test_each_haplotype_gets_the_evidence_that_it_would_alone(genome, genes, length, copies):
    [letters] = genome.values()
    whole = [messenger(gene, genome) for gene in genes]
    reads = [each[at:][:length] for each in whole for at in range(0, len(each) - 99, 25)]
    evidence = Evidence(transcripts=fasta("t.fa", reads if length else whole))
    haplotypes = {str(n): mutated(letters, 0.004 * n) for n in range(copies)}
    together = evidence.read(haplotypes, 1).marks
    for name in "0", str(copies - 1):
        alone = evidence.read({name: haplotypes[name]}, 1).marks[name]
        for channel in SPLICED["transcripts"]:
            marks = alone[channel]
            one, other = marks.depth(len(letters)), together[name][channel].depth(len(letters))
            assert np.abs(one - other).sum() < 0.05 * one.sum()


def test_a_retrocopy_does_not_get_its_parents_transcript(genome, genes):
    rna = messenger(max(genes, key=lambda gene: len(gene.main.cds)), genome)
    read = Evidence(transcripts=fasta("t.fa", [rna])).read(
        genome | {"retro": mutated(rna, 0.04)}, 1
    )
    assert read.marks.keys() == genome.keys()


def test_a_cut_fastq_is_refused():
    Path("cut.fq").write_text("@a\nAC\nGT\n+\n@@\n+@\n@b\nACGT\n+\nII")
    reads = read_reads("cut.fq")
    assert next(reads).letters == "ACGT"
    with pytest.raises(MarlowError, match="line 7: this is not a whole FASTQ record"):
        next(reads)


def test_paf(genome):
    [(name, letters)] = genome.items()

    def introns(tags):
        columns = f"q 21 0 21 - {name} {len(letters)} 10 70 19 21 60 {tags}".split()
        Path("a.paf").write_text(
            "q 9 0 0 * * 0 0 0 0 0 0\n".replace(" ", "\t") + "\t".join(columns)
        )
        return [row[:2] for row in listed(Evidence(transcripts="a.paf"), genome, "intron")]

    assert introns("cg:Z:10M40N4M2I1D5M") == introns("cs:Z::9*ac~gt40ag:4+aa-c=ACGTA") == [(20, 60)]
    with pytest.raises(MarlowError, match="run minimap2 with -c"):
        introns("tp:A:P")


@pytest.mark.parametrize("turn", [bytes, reverse_complement])
def test_a_relative_lies_on_the_bases_that_it_came_from(genome, turn):
    [(name, letters)] = genome.items()
    changed = mutated(letters, 0.15)
    relative = (
        changed[:5000] + changed[5003:9000] + b"TTTTT" + changed[9000:12000] + changed[12500:]
    )
    read = Evidence(alignments=fasta("S. other.fa", [turn(relative)])).read(genome, 1)
    rows = read.projection.informants(name, 0, len(letters))
    assert rows.species == ("S__other",)
    assert np.count_nonzero(rows.bases[0] == coded(changed)) > 0.99 * (len(letters) - 500)
    assert rows.inserted.sum() >= 5
    assert (rows.bases[0, 12050:12450] == 6).all()


WRONG = {
    ">p\nMKVLLAEF\n": ["proteins"],
    ">c\n" + "ACGT" * 100_000: ["alignments"],
    ">TRINITY_DN1_c0_g1_i1\nACGT\n": ["transcripts"],
    "@r\nACGT\n+\nIIII\n": ["transcripts"],
    "@SQ\tSN:a\tLN:9\n": ["transcripts"],
    "##maf version=1\n\na score=0\n": ["alignments"],
    "((a,b),c);": ["tree"],
    "LOCUS       x": ["genes"],
    "a\t1\t5\t0.5\n": ["tracks"],
    "a\tx\tCDS\t1\t9\t.\t+\t0\tParent=t\n": ["genes", "transcripts", "tracks"],
}


@pytest.mark.parametrize("text", WRONG, ids=range(len(WRONG)))
def test_a_file_of_the_wrong_kind_is_sent_to_its_option(genome, text):
    Path("file").write_text(text)
    for name in OPTIONS.keys() - WRONG[text]:
        files = {"alignments": "windows.maf", name: {"x": "file"} if name == "tracks" else "file"}
        with pytest.raises(MarlowError, match=f"belongs to {OPTIONS[WRONG[text][0]].flag}"):
            Evidence(**files).read(genome)


@pytest.mark.parametrize("kind", ["transcripts", "alignments"])
def test_a_missing_extra_is_named_before_any_work(genome, monkeypatch, kind):
    monkeypatch.setitem(sys.modules, "mappy", None)
    evidence = Evidence(**{kind: fasta("t.fa", [b"ACGT"])})
    with pytest.raises(MarlowError, match=r"t\.fa.*`align` extra"):
        evidence.read(genome)
    with pytest.raises(MarlowError, match=r"t\.fa.*`align` extra"):
        marlow.annotate("test.fa", "out", evidence=evidence)
    assert not Path("out").exists()


def test_a_rerun_keeps_the_alignments_when_other_options_change(genome, genes, monkeypatch):
    [letters] = genome.values()
    files = {
        "transcripts": fasta("t.fa", [messenger(gene, genome) for gene in genes]),
        "alignments": fasta("near.fa", [mutated(letters[:3000], 0.1)]),
    }
    aligned, align = [], aligning.align
    monkeypatch.setattr(aligning, "align", lambda k, job: (aligned.append(k), align(k, job)))

    def annotate(files, **options):
        evidence = Evidence(**files)
        return marlow.annotate("test.fa", "out", evidence=evidence, model="fungi", **options)

    [screen] = annotate(files, threads=1).rna
    assert screen.alignment.name == "near.fa"
    assert screen.windows
    annotate(files | {"genes": "test.gff3"}, gtf=True, threads=1)
    assert aligned == ["transcripts", "alignments"]
    fasta("near.fa", [mutated(letters[:3000], 0.05)])
    annotate(files, threads=1)
    assert aligned[2:] == ["alignments"]
    kept = sorted(path.name for path in Path("out/aligned").iterdir())
    assert kept == ["alignments-1-near.maf.gz", "transcripts-1-t.bam", "transcripts-1-t.bam.csi"]


def test_a_genome_may_have_an_empty_sequence(genome, genes):
    [name] = genome
    Path("g.fa").write_bytes(b">empty\n" + Path("test.fa").read_bytes())
    evidence = Evidence(transcripts=fasta("t.fa", [messenger(genes[0], genome)]))
    marlow.annotate("g.fa", "out", evidence=evidence, model="fungi", threads=1)
    with pysam.AlignmentFile("out/aligned/transcripts-1-t.bam") as bam:
        assert [each.query_name for each in bam.fetch(name, *genes[0].span)] == ["s0"]
    with pysam.TabixFile("out/browser/coverage.bedgraph.gz") as track:
        assert track.contigs == pysam.FastaFile("out/browser/genome.fa.gz").references == [name]
    assert Path("out/report.html").exists()


def test_a_browser_can_open_the_alignments(genome, genes):
    [name] = genome
    whole = [messenger(gene, genome) for gene in genes][::-1]
    Path("p.faa").write_text(f">a;b a kinase\n{genetic_code(1).translate(whole[0][:-3])}\n")
    evidence = Evidence(transcripts=fasta("t.fa", whole), proteins="p.faa")
    marlow.annotate("test.fa", "out", evidence=evidence, model="fungi", threads=1)
    with pysam.AlignmentFile("out/aligned/transcripts-1-t.bam") as bam:
        assert "s0" in [each.query_name for each in bam.fetch(name, *genes[-1].span)]
    assert b"Name=a%3Bb;" in gzip.decompress(Path("out/aligned/proteins-1-p.gff.gz").read_bytes())


@pytest.mark.parametrize("header", [{"HD": {"VN": "1.6"}}, {"SQ": [{"SN": "other", "LN": 9}]}])
def test_unaligned_bam_is_taken_as_reads(genome, genes, header):
    reads = [messenger(gene, genome) for gene in genes]
    with pysam.AlignmentFile("flnc.bam", "wb", header=header) as bam:
        for number, letters in enumerate(reads):
            record = pysam.AlignedSegment(bam.header)
            record.query_name, record.flag = f"m1/{number}/ccs", 4
            record.query_sequence = letters.decode()
            bam.write(record)
    found = listed(Evidence(transcripts="flnc.bam"), genome, "intron")
    assert found and found == listed(Evidence(transcripts=fasta("long", reads)), genome, "intron")
    Path("cut.bam").write_bytes(Path("flnc.bam").read_bytes()[:-100])
    with pytest.raises(MarlowError, match=r"cut\.bam"):
        Evidence(transcripts="cut.bam").read(genome)


@pytest.mark.parametrize("longest", [None, 50_000])
def test_a_piece_of_a_large_genome_can_be_given_its_longest_intron(longest):
    letters = mutated(b"A" * 42_000, 1)
    letters = letters[:1000] + b"GTAAGT" + letters[1006:40_998] + b"AG" + letters[41_000:]
    evidence = Evidence(transcripts=fasta("t.fa", [letters[500:1000] + letters[41_000:41_500]]))
    options = {"evidence": evidence, "steps": ["align-transcripts"], "longest_intron": longest}
    marlow.annotate(fasta("g.fa", [letters]), "out", **options)
    with pysam.AlignmentFile(next(Path("out/aligned").glob("*.bam"))) as bam:
        assert any("40000N" in each.cigarstring for each in bam) == bool(longest)
