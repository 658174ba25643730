from dataclasses import replace

import pytest

import marlow
from marlow.data.annotation import Gene, Transcript
from marlow.data.sequences import Record
from marlow.evidence.local import LocalEvidence
from marlow.evidence.marks import TRANSCRIPT_EXONS, TRANSCRIPT_INTRONS, Marks
from marlow.formats.annotation.gene_files import translation
from marlow.genes.lattice.grammar import Grammar
from marlow.genes.lattice.strand import Chunk, Piece
from marlow.genes.prediction.predicting import predict_genes
from marlow.genes.prediction.rare_motifs import RareIntrons
from marlow.genes.prediction.whole_transcripts import completed
from synthetic import (
    mirrored,
    one_source,
    reverse_complement,
    structures,
    synthetic_genome,
    write_genome,
)

MAIN = ((1000, 1090), (1200, 1260), (1500, 1650))
INTRONS = {(1090, 1200): 50, (1260, 1500): 50}


def marks(counts):
    return Marks.of(*zip(*counts, strict=True), 1, list(counts.values())) if counts else Marks.of()


def finished(strand, junctions=(), coverage=(), others=(), words=()):
    """The transcripts of a gene with the CDS `MAIN`, as if it were on the plus strand."""
    junctions, letters = INTRONS | dict(junctions), list("C" * 3000)
    ends = [each for start, end in junctions for each in ((start, "GT"), (end - 2, "AG"))]
    for at, word in [(1000, "ATG"), (1647, "TAA"), *ends, *words]:
        letters[at : at + len(word)] = word
    letters = "".join(letters)
    channels = {TRANSCRIPT_INTRONS: marks(junctions), TRANSCRIPT_EXONS: marks(dict(coverage))}
    if strand == "-":
        letters = reverse_complement(letters)
        channels = {name: each.mirrored(3000) for name, each in channels.items()}

    def turned(spans):
        return mirrored(spans, 3000) if strand == "-" else spans

    genes = [
        Gene(str(i), "s", strand, (Transcript("", turned(cds)),))
        for i, cds in enumerate([MAIN, *others])
    ]
    genes = completed(sorted(genes, key=lambda g: g.span), letters.encode(), channels, Grammar())
    [gene] = [each for each in genes if each.id == "0"]
    for each in gene.transcripts:
        residues = translation(letters.encode(), strand, each, 1)
        assert residues.startswith("M") and "*" not in residues.rstrip("*")
    return [
        replace(t, cds=turned(t.cds), untranslated=turned(t.untranslated)) for t in gene.transcripts
    ]


@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize(
    ("junctions", "words", "cds"),
    [
        ({(1090, 1500): 9}, [], (MAIN[0], MAIN[2])),
        ({(1090, 1206): 9}, [], (MAIN[0], (1206, 1260), MAIN[2])),
        ({(1260, 1330): 9, (1390, 1500): 12}, [], (*MAIN[:2], (1330, 1390), MAIN[2])),
        ({(700, 1200): 9}, [(640, "ATG")], ((640, 700), *MAIN[1:])),
        ({(700, 1200): 9}, [(1209, "ATG")], ((1209, 1260), MAIN[2])),
        ({(1260, 1900): 9}, [(1960, "TGA")], (*MAIN[:2], (1900, 1963))),
        ({(1090, 1500): 1}, [], None),
        ({(1090, 1205): 9}, [], None),
        ({(1090, 1500): 9}, [(1498, "CC")], None),
        ({(1260, 1330): 9, (1390, 1500): 9}, [(1333, "TAA")], None),
    ],
)
def test_isoforms(junctions, words, cds, strand):
    main, *further = finished(strand, junctions, words=words)
    assert main.cds == MAIN
    assert [(each.cds, each.attributes["support"]) for each in further] == [(cds, ["9"])] * bool(
        cds
    )


@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize(
    ("coverage", "junctions", "others", "utrs"),
    [
        ({}, {}, [], ()),
        ({(900, 1800): 50, (500, 2500): 2}, {}, [], ((900, 1000), (1650, 1800))),
        ({(400, 480): 50, (950, 1650): 50}, {(480, 950): 40}, [], ((400, 480), (950, 1000))),
        ({(400, 480): 2, (900, 1650): 50}, {(480, 950): 2}, [], ((900, 1000),)),
        ({(1000, 2600): 9}, {}, [((2450, 2600),)], ((1650, 1900),)),
        (
            {(1000, 2600): 9, (1000, 2000): 40, (2100, 2600): 90},
            {},
            [((2450, 2600),)],
            ((1650, 2000),),
        ),
    ],
)
def test_utrs(coverage, junctions, others, utrs, strand):
    [main] = finished(strand, junctions, coverage, others)
    assert main.untranslated == utrs


def reads_of(genes):
    """Thirty transcripts of each gene, with UTRs of 30 bases, as SAM."""
    rows = []
    for gene in genes:
        edges = [x for exon in gene.main.cds for x in exon]
        edges[0], edges[-1] = edges[0] - 30, edges[-1] + 30
        cigar = "".join(f"{edges[i + 1] - edges[i]}{'MN'[i % 2]}" for i in range(len(edges) - 1))
        tag = f"XS:A:{gene.strand}"
        rows += [f"r\t0\tchr\t{edges[0] + 1}\t60\t{cigar}\t*\t0\t0\t*\t*\t{tag}\n"] * 30
    return "".join(rows)


@pytest.mark.parametrize("motif", ["AT-AC", "GA-AG"])
def test_files_with_rare_introns_and_utrs(default_model, tmp_path, motif):
    genome, genes = synthetic_genome(5, 40)
    letters, changed = bytearray(genome["chr"]), [g for g in genes if g.main.introns][::3]
    for gene in changed:
        start, end = gene.main.introns[0]
        word = (motif if gene.strand == "+" else reverse_complement(motif)).encode()
        letters[start : start + 2], letters[end - 2 : end] = word[:2], word[3:]
    fasta, reference = write_genome(tmp_path, {"chr": bytes(letters)}, genes)
    (sam := tmp_path / "reads.sam").write_text(f"@SQ\tSN:chr\tLN:{len(letters)}\n{reads_of(genes)}")
    options = {"evidence": marlow.Evidence(transcripts=sam), "threads": 1}
    found = marlow.predict(fasta, default_model, **options)
    assert len(set(structures(changed)) & set(structures(found))) >= 0.7 * len(changed)
    assert marlow.evaluate(reference, found)["whole-transcripts"].metrics["both_utrs"] > 90
    for name in "genes.gff3", "genes.gtf":
        marlow.predict(fasta, default_model, tmp_path / name, **options)
        read = marlow.read_annotation(tmp_path / name)
        assert [g.main.exons for g in read] == [g.main.exons for g in found]
    plain = marlow.predict(fasta, default_model, cds_only=True, **options)
    assert not any(gene.main.untranslated for gene in plain)


@pytest.mark.parametrize(("count", "rival", "kept"), [(20, 0, 1), (2, 0, 0), (20, 30, 0)])
def test_only_a_well_supported_intron_may_have_another_motif(count, rival, kept):
    channels = {
        TRANSCRIPT_INTRONS: marks({(200, 300): count}),
        TRANSCRIPT_EXONS: marks({(0, 500): rival}),
    }
    plus, minus = Chunk([Piece("s", 0, b"C" * 500, LocalEvidence(channels))], Grammar()).strands
    assert [b - a for _, a, b, *_ in RareIntrons().offers(plus, {})] == [100] * kept
    assert not list(RareIntrons().offers(minus, {}))


def test_a_gene_and_its_host_are_found_whatever_the_threads(default_model):
    genome, genes = synthetic_genome(6, 30)
    host = next(g for g in genes if g.strand == "+" and g.main.introns)
    guests, others = synthetic_genome(7, 6, spacing=(250, 300))
    guest = next(g for g in others if g.main.introns)
    insert = guests["chr"][guest.span[0] - 200 : guest.span[1] + 200]
    at = host.main.introns[0][0] + 15

    def moved(gene, shift):
        cds = tuple((shift(a), shift(b)) for a, b in gene.main.cds)
        return replace(gene, transcripts=(Transcript("", cds),))

    genes = [moved(gene, lambda x: x + len(insert) * (x > at)) for gene in genes]
    guest = moved(guest, lambda x: x - guest.span[0] + 200 + at)
    rows = [(*x, 1 if g.strand == "+" else -1, 30) for g in [*genes, guest] for x in g.main.introns]
    evidence = one_source(
        "transcripts",
        {"chr": {TRANSCRIPT_INTRONS: Marks.of(*zip(*rows, strict=True))}},
    )
    records = [Record("chr", genome["chr"][:at] + insert + genome["chr"][at:])]
    one, two = (predict_genes(dict(records), default_model, evidence, n)[0] for n in (1, 2))
    assert one == two
    host = next(gene for gene in genes if gene.id == host.id)
    assert set(structures([host, guest])) <= set(structures(one))
