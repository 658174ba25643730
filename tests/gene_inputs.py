"""One small valid file in each format of genome, annotation and gene evidence, and its reader."""

from marlow.evidence.sources import Evidence
from marlow.formats.annotation.reading import read_genes, read_some_genes
from marlow.formats.fasta import read_genome

# A gene with exons at 11-19 and 50-70.
LETTERS = "C" * 10 + "ATGAAACCC" + "GT" + "C" * 26 + "AG" + "GGC" * 6 + "TAA" + "C" * 230
GENOME = {"one": LETTERS.encode()}


def tabbed(text):
    """Spaces stand for tabs, and ~ for a space."""
    return text.replace(" ", "\t").replace("~", " ")


def listed(**files):
    marks = Evidence(**files).read(GENOME).marks.get("one", {})
    return {
        name: list(zip(*(c.tolist() for c in (m.start, m.end, m.strand, m.value)), strict=True))
        for name, m in marks.items()
    }


READERS = {
    "genome": lambda path: list(read_genome(path)),
    "annotation": lambda path: read_genes(path, GENOME),
    "models": read_some_genes,
    "transcripts": lambda path: listed(transcripts=[path]),
    "proteins": lambda path: listed(proteins=[path]),
    "genes": lambda path: listed(genes=[path]),
    "track": lambda path: listed(tracks={"t": path}),
}

GFF3 = tabbed("""\
##gff-version~3
one x gene 11 70 . + . ID=g;Note=a,b
one x mRNA 11 70 . + . ID=t;Parent=g
one x exon 11 19 . + . Parent=t
one x exon 50 70 . + . Parent=t
one x CDS 11 19 . + 0 Parent=t
one x CDS 50 70 . + 0 Parent=t
""")
GTF = tabbed("""\
one x exon 11 19 . + . gene_id~"g";~transcript_id~"t";
one x exon 50 70 . + . gene_id~"g";~transcript_id~"t";
one x CDS 11 19 . + 0 gene_id~"g";~transcript_id~"t";
one x CDS 50 67 . + 0 gene_id~"g";~transcript_id~"t";
one x stop_codon 68 70 . + 0 gene_id~"g";~transcript_id~"t";
""")
GENBANK = """\
LOCUS       one                      300 bp    DNA     linear   UNK 01-JAN-2020
FEATURES             Location/Qualifiers
     CDS             join(11..19,50..70)
                     /locus_tag="g"
                     /protein_id="t"
                     /codon_start=1
ORIGIN
//
"""
EMBL = """\
ID   one; ; linear; DNA; ; UNC; 300 BP.
FH   Key             Location/Qualifiers
FT   CDS             join(11..19,50..70)
FT                   /locus_tag="g"
FT                   /protein_id="t"
SQ   Sequence 300 BP;
//
"""
BED12 = tabbed("track~name=x\none 10 70 t 0 + 10 70 0 2 9,21, 0,39,\n")
PSL = tabbed("30 0 0 0 0 0 1 30 + q 30 0 30 one 300 10 70 2 9,21, 0,9, 10,49,\n")
PAF = tabbed("q 30 0 30 + one 300 10 70 30 30 60 tp:A:P ts:A:+ cg:Z:9M30N21M\n")
HINTS = tabbed("one x ep 11 19 0 + . src=E\none x intron 20 49 0 + . mult=3;src=E\n")
MINIPROT = tabbed("""\
one miniprot mRNA 11 70 9 + . ID=a;Identity=0.5;Target=p~1~9
one miniprot CDS 11 19 9 + 0 Parent=a
one miniprot CDS 50 70 9 + 0 Parent=a
one miniprot stop_codon 68 70 0 + 0 Parent=a
""")
WIGGLE = "variableStep chrom=one span=5\n11 0.5\nfixedStep chrom=one start=21 step=10\n2\n3\n"

#: By the file's name: its reader and its text.
SAMPLES = {
    "genome.fa": ("genome", f">one first\n{LETTERS[:60]}\n{LETTERS[60:90]}\n>two\nACGTN\n"),
    "genes.gff3": ("annotation", GFF3),
    "genes.gtf": ("annotation", GTF),
    "genes.gb": ("annotation", GENBANK),
    "genes.embl": ("annotation", EMBL),
    "models.gff3": ("models", GFF3),
    "models.refflat": ("models", tabbed("g t one + 10 70 10 70 2 10,49, 19,70,\n")),
    "transcripts.gtf": ("transcripts", GTF),
    "transcripts.bed": ("transcripts", BED12),
    "transcripts.psl": ("transcripts", PSL),
    "transcripts.paf": ("transcripts", PAF),
    "hints.gff": ("transcripts", HINTS),
    "SJ.out.tab": ("transcripts", tabbed("one 20 49 1 1 0 7 0 9\none 120 149 0 0 0 2 0 9\n")),
    "reads.sam": ("transcripts", tabbed("@SQ SN:one LN:300\nr 0 one 11 60 9M30N21M * 0 0 * *\n")),
    "miniprot.gff": ("proteins", MINIPROT),
    "other.gtf": ("genes", GTF),
    "other.gb": ("genes", GENBANK),
    "track.bed": ("track", tabbed("one 10 70 a 0 -\none 100 200 b 0 +\n")),
    "track.bedgraph": ("track", tabbed("one 10 70 0.5\none 100 200 -2\n")),
    "track.wig": ("track", WIGGLE),
    "track.gff3": ("track", GFF3),
}
