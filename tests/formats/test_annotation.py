from dataclasses import replace

import pytest
from Bio.Seq import Seq, reverse_complement
from Bio.SeqFeature import SeqFeature, SimpleLocation
from Bio.SeqRecord import SeqRecord

from marlow.data.annotation import Annotation, Gene, Transcript
from marlow.errors import MarlowError
from marlow.formats.annotation.misfits import MISFIT
from marlow.formats.annotation.reading import read_genes

# Exons at 4-10, 21-26 and 37-38: an intron splits the stop codon, T|AA.
LETTERS = "CCC" + "ATGAAAC" + "GTCCCCCCAG" + "CCGGGT" + "GTCCCCCCAG" + "AA" + "CCCC"
GTF = 'gene_id "g"; transcript_id "t";'
PARENTS = [("gene", 1, 42, "ID=g"), ("mRNA", 1, 42, "ID=t;Parent=g")]
WITH_STOP = [(4, 10), (21, 26), (37, 38)]
WITHOUT_STOP = [(4, 10), (21, 25)]


def rows(kind, spans, tags):
    return [(kind, start, end, tags) for start, end in spans]


def text_of(rows, strand="+", seqid="s", phase="."):
    if strand == "-":
        rows = [(kind, 43 - end, 43 - start, tags) for kind, start, end, tags in rows]
    return "".join(
        f"{seqid}\tx\t{kind}\t{start}\t{end}\t.\t{strand}\t{phase}\t{tags}\n"
        for kind, start, end, tags in rows
    )


@pytest.fixture
def read(tmp_path):
    def read(text, genome=None, **options):
        (tmp_path / "genes").write_bytes(text.encode())
        return read_genes(tmp_path / "genes", genome, **options)

    return read


GFF3 = PARENTS + rows("CDS", WITH_STOP, "Parent=t")
STOP_ROWS = rows("stop_codon", [(26, 26), (37, 38)], GTF)
DIALECTS = {
    "gff3": GFF3,
    "unsorted and repeated": GFF3[::-1] + GFF3,
    "one CDS ID": PARENTS + rows("CDS", WITH_STOP, "ID=c;Parent=t;Note=a #1 %3B b;"),
    "a CDS ID a row": PARENTS + [("CDS", a, b, f"ID=c{a}; Parent=t") for a, b in WITH_STOP],
    "gtf with the stop": rows("CDS", WITH_STOP, GTF) + STOP_ROWS,
    "gtf without the stop": rows("CDS", WITHOUT_STOP, GTF) + STOP_ROWS,
    "gtf with odd values": rows("CDS", WITH_STOP, 'gene_id g; note "a=b; #c"; transcript_id "t"'),
    "gtf from a spreadsheet": rows("CDS", WITH_STOP, '"gene_id ""g""; transcript_id ""t"";"'),
}


def expected(strand):
    pieces = [(a - 1, b) if strand == "+" else (42 - b, 43 - a) for a, b in WITH_STOP]
    return [Gene("g", "s", strand, (Transcript("t", tuple(sorted(pieces))),))]


def genome_of(strand, letters=LETTERS):
    return {"s": (letters if strand == "+" else reverse_complement(letters)).encode()}


@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize("dialect", DIALECTS)
def test_dialects_give_the_same_gene(read, dialect, strand):
    text = text_of(DIALECTS[dialect], strand)
    assert read(text) == read(text, genome_of(strand)) == expected(strand)


@pytest.mark.parametrize("strand", "+-")
def test_the_genome_supplies_unstated_stops_and_mends_phases(read, strand):
    unstated = rows("CDS", WITHOUT_STOP, GTF) + rows("exon", [(1, 10), (21, 26), (37, 42)], GTF)
    assert read(text_of(unstated, strand), genome_of(strand)) == expected(strand)
    assert read(text_of(GFF3, strand, phase=2), genome_of(strand)) == expected(strand)


def test_a_partial_gene_is_not_extended_where_the_file_counts_stops(read):
    spans = [(1, 9), (10, 18), (19, 24)]
    text = text_of([("CDS", a, b, f"ID=t{a}") for a, b in spans])
    last = read(text, {"s": b"ATGAAATAA" * 3})[-1]
    assert last.transcripts == (Transcript("t19", ((18, 24),), partial3=True),)


def test_the_phase_of_a_partial_gene_is_its_open_frame(read):
    [gene] = read(text_of([("CDS", 1, 14, "ID=t")]), {"s": b"TAACCAAACCCTAA"})
    assert gene.transcripts == (Transcript("t", ((0, 14),), phase=2, partial5=True),)


def test_wrapping_is_ignored(read):
    text = f"\ufeff\n##gff-version 3\n{text_of(GFF3)}\n###\n##FASTA\n>s\n{LETTERS}\n"
    assert read(text.replace("\n", "\r\n")) == expected("+")


def test_several_parents_and_escapes(read):
    isoforms = [*PARENTS, ("mRNA", 1, 42, "ID=u%2C2;Parent=g")]
    [gene] = read(
        text_of([*isoforms, ("CDS", 4, 9, "Parent=t,u%2C2"), ("CDS", 21, 26, "Parent=t")])
    )
    assert {t.id: t.cds for t in gene.transcripts} == {"t": ((3, 9), (20, 26)), "u,2": ((3, 9),)}


def test_two_proteins_of_one_mrna_are_isoforms(read):
    coding = [("CDS", 4, 30, "ID=a;Parent=t"), ("CDS", 10, 30, "ID=b;Parent=t")]
    [gene] = read(text_of(PARENTS + coding))
    assert [t.cds for t in gene.transcripts] == [((3, 30),), ((9, 30),)]


def test_without_gene_rows_shared_exons_make_isoforms(read):
    coding = [("CDS", 4, 9, "Parent=a,b"), ("CDS", 21, 26, "Parent=b"), ("CDS", 23, 40, "Parent=c")]
    assert [[t.id for t in g.transcripts] for g in read(text_of(coding))] == [["a", "b"], ["c"]]


def test_jgi_namesakes_are_not_fused(read):
    first = rows("CDS", [(1, 6), (11, 16)], 'name "x"; proteinId 1; exonNumber 1')
    second = rows("CDS", [(31, 39)], 'name "x"; proteinId 2')
    genes = read(text_of(first + second + rows("stop_codon", [(14, 16), (37, 39)], 'name "x"')))
    assert [g.main.cds for g in genes] == [((0, 6), (10, 16)), ((30, 39),)]


def test_one_id_on_two_sequences_is_reported_and_not_fused(read, caplog):
    [gene] = expected("+")
    assert read(text_of(GFF3) + text_of(GFF3, seqid="z")) == [gene, replace(gene, seqid="z")]
    assert "several sequences, kept apart: 'g', 't'" in caplog.text


def test_rnas_are_no_genes_even_with_cds_rows(read):
    assert read(text_of([("tRNA", 1, 30, "ID=t"), ("CDS", 1, 30, "Parent=t")])) == []


@pytest.mark.parametrize(
    ("text", "flaw"),
    [
        (text_of([("pseudogene", 1, 42, "ID=g"), *GFF3[1:]]), "pseudogene"),
        (text_of(rows("CDS", WITH_STOP, GTF + ' pseudo "true";')), "pseudogene"),
        (text_of(rows("CDS", [(4, 10), (12, 20)], GTF)), "frameshifted"),
        (text_of(rows("CDS", [(4, 10), (10, 20)], "ID=c")), "frameshifted"),
        (text_of(GFF3[2:3]) + text_of(GFF3[3:4], "-"), "trans-spliced"),
        (text_of(rows("CDS", WITH_STOP, "ID=c;exception=trans-splicing")), "trans-spliced"),
        (text_of(rows("CDS", [(4, 99)], GTF)), "past the end of the sequence"),
    ],
)
def test_flaws(read, text, flaw):
    assert {gene.flaw for gene in read(text, genome_of("+"))} == {flaw}


def test_a_sequence_whose_genes_do_not_translate_is_named(read, caplog):
    text = text_of([("CDS", 12 * n + 1, 12 * n + 12, f"ID=t{n}") for n in range(6)])
    genome = {"s": b"ATGTAACCCTGA" * 6}
    assert {gene.flaw for gene in read(text, genome, genetic_code=6)} == {None}
    shifted = {"s": b"C" + genome["s"]}
    flaws = [gene.flaw for gene in read(text, shifted, genetic_code=6)]
    assert flaws == [MISFIT] * 6
    assert "genes on 's' do not translate: 't0', 't1', 't2', 't3', 't4' and 1 more" in caplog.text


@pytest.mark.parametrize(
    ("bases", "tags", "other", "fits"),
    [
        ("ATGTAGCCCTGA", "", "", False),
        ("ATGTAGCCCTGA", ";transl_except=(pos:122..124%2Caa:Pyl)", "", True),
        ("ATGTAGCCCTGA", ";pseudo=true", "", True),
        ("CTGCCCCCCTGA", "", ";end_range=15,.", True),
        ("ATGCCCCCCCCC", "", "", True),
        ("ATGCCCCCCCCC", "", ";end_range=15,.", False),
        ("ATGCCCCCCCCCNN", "", ";end_range=15,.", True),
        ("ATGCCCCCCCCC", ";end_range=130,.", "", True),
        ("CCCCCCCCCCCC", "", "", True),
        ("CCCATGCCCCCCTAA", "", "", False),
    ],
)
def test_one_gene_that_does_not_fit_is_named(read, caplog, bases, tags, other, fits):
    """A missing codon contradicts a file that marks the open ends of its `other` genes."""
    text = text_of([("CDS", 4, 15, f"ID=good{other}"), ("CDS", 119, 130, f"ID=odd{tags}")])
    _, odd = read(text, {"s": f"CCCATGCCCCCCTAA{'C' * 103}{bases}CCCCCC".encode()})
    assert odd.misfit == (odd.flaw == MISFIT) != fits
    assert ("translate: 'odd'." in caplog.text) != fits


def test_a_read_through_isoform_does_not_put_the_assembly_in_doubt(read, caplog):
    rows = [("mRNA", 4, end, f"ID=t{end};Parent=g") for end in (12, 18)]
    rows += [("CDS", 4, end, f"Parent=t{end}") for end in (12, 18)]
    [gene] = read(text_of(rows), {"s": b"CCCATGCCCTGACCCTAACCC"})
    assert gene.flaw is None
    assert "though others do, of 'g'" in caplog.text
    assert "another version" not in caplog.text


def test_a_fragment_that_is_whole_nearby_by_chance_fits(read, caplog):
    text = text_of([("CDS", 100 * n + 4, 100 * n + 15, f"ID=t{n}") for n in range(3)])
    genes = read(text, {"s": b"C" * 206 + b"ATGCCCCCCTAACCCCCC"})
    assert [gene.flaw for gene in genes] == [None] * 3
    assert not caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "is empty"),
        ("#\ns\tx\tCDS\t1\n", "line 2: expected the 9 columns"),
        (">s\nACGT\n", "line 1: .*this looks like FASTA"),
        (text_of([("CDS", "1,000", 9, GTF)]), "line 1: expected a whole number"),
        (text_of([("CDS", 9, 1, GTF)]), "line 1: start 9"),
        (text_of(GFF3, "."), "line 3: the strand"),
        (text_of([("CDS", 1, 9, "Note=x")]), "line 1: this CDS has no Parent"),
        (text_of([*GFF3, ("mRNA", 50, 90, "ID=t")]), "line 6: ID 't' is already used on line 2"),
        (text_of(GFF3, seqid="chr1"), "has 'chr1'; the genome has 's'"),
        ("LOCUS       s\nFEATURES\n", "cut short"),
    ],
)
def test_refusals_name_file_line_and_cause(read, text, message):
    with pytest.raises(MarlowError, match=f"genes.*{message}"):
        read(text, genome_of("+"))


def flat_file(layout, *features):
    annotations = {"molecule_type": "DNA"}
    record = SeqRecord(Seq(LETTERS), "s", "s", features=list(features), annotations=annotations)
    return record.format(layout)


@pytest.mark.parametrize("layout", ["genbank", "embl"])
@pytest.mark.parametrize("strand", "+-")
def test_flat_files(read, layout, strand):
    step = 1 if strand == "+" else -1
    parts = [SimpleLocation(*piece, step) for piece in expected(strand)[0].main.cds]
    tags = {"locus_tag": ["g"], "protein_id": ["t"]}
    text = flat_file(layout, SeqFeature(sum(parts[::step]), "CDS", qualifiers=tags))
    assert read(text) == read(text, genome_of(strand)) == expected(strand)


@pytest.mark.parametrize("name", ["NODE_1_length_44796_cov_57.856817", "scaffold_00000000000001"])
def test_a_name_run_into_the_length_ends_where_the_letters_say(read, name):
    text = flat_file("genbank", SeqFeature(SimpleLocation(0, 9, 1), "CDS"))
    head = f"LOCUS       {name}{len(LETTERS)} bp   DNA linear\nACCESSION   \nVERSION\n"
    text = head + text[text.index("FEATURES") :]
    assert [(gene.seqid, gene.span) for gene in read(text)] == [(name, (0, 9))]
    for unclear in text.replace(" bp", "1 bp"), text[: text.index("ORIGIN")] + "ORIGIN\n//\n":
        with pytest.raises(MarlowError, match=r"line 1: .*a space between a name and a length"):
            read(unclear)


def test_flat_file_namesakes_and_partial_ends(read):
    features = [
        SeqFeature(SimpleLocation(*span, -1), "CDS", qualifiers={"gene": ["x"]})
        for span in [(0, 9), (3, 9), (20, 29)]
    ]
    genes = read(flat_file("genbank", *features).replace("21..29", "21..>29"))
    assert [[t.partial5 for t in g.transcripts] for g in genes] == [[False, False], [True]]


def test_where_a_gene_lies_does_not_hang_on_the_words_of_its_flaw(read):
    rows = [("region", 1, 30, "ID=s;Is_circular=true"), ("gene", 11, 37, "ID=g")]
    for name, start, end in ("inside", 11, 19), ("across", 26, 37):
        rows += [("mRNA", start, end, f"ID={name};Parent=g"), ("CDS", start, end, f"Parent={name}")]
    [gene] = read(text_of(rows), {"s": b"ACCCTAACCCATGCCCTAACCCCCCATGAA"})
    assert gene.across_origin and not gene.flaw  # One isoform can be learned from.
    assert gene.as_pseudogene().across_origin


def test_a_misfit_has_no_protein_whatever_its_flaw_says(read):
    genome = {"s": b"CCCATGTAGCCCTGACCC"}
    [gene] = read(text_of([("CDS", 4, 15, "ID=odd")]), genome)
    with pytest.raises(MarlowError, match="has no protein"):
        Annotation([replace(gene, flaw="not nuclear")]).with_genome(records_of(genome)).protein(
            "odd"
        )
    assert Annotation([replace(gene, misfit=False)]).with_genome(records_of(genome)).protein("odd")


def records_of(genome):
    return [SeqRecord(Seq(letters), name) for name, letters in genome.items()]
