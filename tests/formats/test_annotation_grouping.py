"""Which rows make one gene: other names for coding rows, other ties, reused IDs and circles."""

import pytest
from Bio.Seq import Seq, reverse_complement
from Bio.SeqFeature import SeqFeature, SimpleLocation
from Bio.SeqRecord import SeqRecord

from marlow.errors import MarlowError
from marlow.formats.annotation.reading import read_genes

UNIT = "CCC" + "ATGAAAC" + "GTCCCCCCAG" + "CCGGGC" + "GTCCCCCCAG" + "CCTAA" + "C" * 9
PIECES = [(4, 10), (21, 26), (37, 41)]
SIZE = 20_000
LETTERS = UNIT.ljust(SIZE // 2, "C") * 2
OFFSETS = 0, SIZE // 2


@pytest.fixture
def read(tmp_path):
    def read(rows, strand="+", letters=None):
        lines = []
        for kind, start, end, tags in rows:
            if strand == "-":
                start, end = SIZE + 1 - end, SIZE + 1 - start
            lines.append(f"s\tx\t{kind}\t{start}\t{end}\t.\t{strand}\t.\t{tags}\n")
        (tmp_path / "genes").write_text("".join(lines))
        letters = letters and (letters if strand == "+" else reverse_complement(letters))
        genes = read_genes(tmp_path / "genes", letters and {"s": letters.encode()})
        assert not any(gene.flaw for gene in genes)
        assert len({gene.id for gene in genes}) == len(genes)
        flip = (lambda a, b: (a + 1, b)) if strand == "+" else lambda a, b: (SIZE + 1 - b, SIZE - a)
        return sorted([sorted(flip(*p) for p in t.cds) for t in g.transcripts] for g in genes)

    return read


def two_genes(tags, kinds=("CDS",) * 3, others=(), pieces=PIECES):
    """`{g}` in the tags is the gene's number, and `{r}` is the row's own."""
    rows = [(kind, *piece, tags) for kind, piece in zip(kinds, pieces, strict=True)] + list(others)
    return [
        (kind, start + at, end + at, text.format(g=g, r=start + at))
        for g, at in enumerate(OFFSETS)
        for kind, start, end, text in rows
    ]


BOTH = [[[(start + at, end + at) for start, end in PIECES]] for at in OFFSETS]
MRNA = ("mRNA", 1, 50, "ID=t{g}")
DIALECTS = {
    **{
        tags: two_genes(tags)
        for tags in [
            *("ID=c{g}", "Name=c{g}", "protein_id=p{g}", "locus_tag=l{g}", "gene{g}"),
            *("ID=c{r};Name=n{g}", "ID=c{r};transcript_id=t{g}", "ID=c{r};locus_tag=l{g}"),
            *("ID=c{r};protein_id=p{g}", "ID=c{r};Derives_from=t{g}", "ID=c{g};Name=kinase"),
            *('Sequence "c.{g}"', "GenePrediction c{g}", "gene_id={g}"),
        ]
    },
    "accessions": two_genes("Parent=t{g}", ["SO:0000316"] * 3, [("SO:0000234", *MRNA[1:])]),
    "snap": two_genes("s-snap.{g}", ["Einit", "Exon", "Eterm"]),
    "geneid": two_genes("s_{g}", ["First", "Internal", "Terminal"]),
    "glimmerhmm": two_genes("ID=c{r};Parent=t{g};Name=t{g};Note=internal-exon", others=[MRNA]),
    "genemark": two_genes('gene_id "{g}_g"; transcript_id "{g}_t"; cds_type "Internal";'),
    "wormbase": two_genes('CDS "c{g}"', ["coding_exon"] * 3, [("CDS", 4, 41, 'CDS "c{g}"')]),
    "augustus": two_genes(
        'transcript_id "t{g}"', others=[("initial", 4, 10, 'transcript_id "t{g}"')]
    ),
    "tair": two_genes(
        "Parent=t{g},p{g}", others=[MRNA, ("protein", 4, 41, "ID=p{g};Derives_from=t{g}")]
    ),
    "chado": two_genes(
        "Parent=t{g}",
        ["exon"] * 3,
        [MRNA, ("polypeptide", 4, 41, "ID=p{g};Derives_from=t{g}")],
        [(1, 10), (21, 26), (37, 50)],
    ),
}
ONE = 'gene_id "g"; transcript_id "t";'
CODON_ROWS = [("start_codon", 4, 6, ONE), ("stop_codon", 39, 41, ONE)]
DIALECTS |= {
    "one ID, codon rows": two_genes(ONE, others=CODON_ROWS, pieces=[*PIECES[:2], (37, 38)]),
    "one ID, transcript rows": two_genes(ONE, others=[("transcript", 1, 50, ONE)]),
    "one gene ID": two_genes('gene_id "g"; transcript_id "t{g}";'),
}


@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize("dialect", DIALECTS)
def test_dialects(read, dialect, strand):
    assert read(DIALECTS[dialect], strand) == read(DIALECTS[dialect], strand, LETTERS) == BOTH


@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize("tags", [ONE, "ID=c", "Parent=t", "ID=c{r};Name=kinase", "group"])
def test_the_genome_parts_namesakes(read, strand, tags):
    assert read(two_genes(tags), strand, LETTERS) == BOTH


def test_other_genes_between_part_namesakes(read, caplog):
    between = ("CDS", 5001, 5300, 'gene_id "h"; transcript_id "u";')
    assert read([*two_genes(ONE), between]) == [BOTH[0], [[(5001, 5300)]], BOTH[1]]
    assert "several loci, kept apart: 'g', 't'" in caplog.text


def test_a_long_intron_parts_nothing(read):
    assert read([("CDS", 1, 30, ONE), ("CDS", 19_001, 19_030, ONE)]) == [
        [[(1, 30), (19001, 19030)]]
    ]


def test_whole_genes_of_one_name_stay_apart(read):
    rows = [("CDS", 1, 30, "ID=a;Name=kinase"), ("CDS", 61, 90, "ID=b;Name=kinase")]
    assert read(rows) == [[[(1, 30)]], [[(61, 90)]]]


def test_a_gene_row_holds_isoforms_that_do_not_overlap(read):
    rows = [*two_genes('gene_id "g"; transcript_id "t{g}";'), ("gene", 1, SIZE, 'gene_id "g";')]
    assert read(rows) == [[BOTH[0][0], BOTH[1][0]]]


def test_namesakes_on_both_strands(tmp_path):
    rows = [f"s\tx\tCDS\t{a}\t{a + 8}\t.\t{s}\t0\t{ONE}\n" for a, s in [(1, "+"), (10, "-")]]
    (tmp_path / "a").write_text("".join(rows))
    genes = read_genes(tmp_path / "a", {"s": b"ATGAAATAATTATTTCAT"})
    assert [(gene.id, gene.flaw) for gene in genes] == [("g", None), ("g_2", None)]


def flat_file(path, layout, location, letters, name="s", topology="circular", **tags):
    feature = SeqFeature(location, "CDS", qualifiers={tag: [text] for tag, text in tags.items()})
    annotations = {"molecule_type": "DNA", "topology": topology}
    record = SeqRecord(Seq(letters), name, name, features=[feature], annotations=annotations)
    path.write_text(record.format(layout))
    return path


@pytest.mark.parametrize("layout", ["genbank", "embl"])
@pytest.mark.parametrize("step", [1, -1])
def test_a_join_across_the_origin(tmp_path, layout, step):
    gene = "ATGAAACCCTAA" if step == 1 else reverse_complement("ATGAAACCCTAA")
    letters = gene[5:] + "C" * 18 + gene[:5]
    location = sum([SimpleLocation(25, 30, step), SimpleLocation(0, 7, step)][::step])
    path = flat_file(tmp_path / "a", layout, location, letters)
    for genome in None, {"s": letters.encode()}:
        [found] = read_genes(path, genome)
        [transcript] = found.transcripts
        assert (transcript.cds, found.flaw) == (((25, 37),), "crosses the origin")
        assert not (transcript.partial5 or transcript.partial3)


@pytest.mark.parametrize("layout", ["genbank", "embl"])
@pytest.mark.parametrize("name", ["LmjF.01", "NC_1.2", "chr.a.b", "Pf3D7.v3"])
def test_dotted_sequence_names(tmp_path, layout, name):
    path = flat_file(tmp_path / "a", layout, SimpleLocation(0, 9, 1), "ATGAAATAA", "NAME")
    path.write_text(path.read_text().replace("NAME".ljust(len(name)), name).replace("NAME", name))
    assert read_genes(path, {name: b"ATGAAATAA"})[0].seqid == name
    assert read_genes(path)[0].seqid == name


@pytest.mark.parametrize("layout", ["genbank", "embl", "transl_table=4", 'transl_table "4"'])
def test_a_stated_code_is_used(tmp_path, layout):
    path, letters = tmp_path / "a", "ATGAAATGA"
    if layout.startswith("transl"):
        name = "ID=t" if "=" in layout else 'transcript_id "t"'
        path.write_text(f"s\tx\tCDS\t1\t9\t.\t+\t0\t{name};{layout}\n")
    else:
        flat_file(path, layout, SimpleLocation(0, 9, 1), letters, transl_table="4")
    [gene] = read_genes(path, {"s": letters.encode()})
    assert (gene.genetic_code, gene.main.partial3) == (4, True)


@pytest.mark.parametrize("table", ["7", "0", "standard"])
def test_an_unknown_code_is_refused(read, table):
    with pytest.raises(MarlowError, match=f"genes.*transl_table.*{table}"):
        read(two_genes(f"ID=c{{g}};transl_table={table}"), letters=LETTERS)
