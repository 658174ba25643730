"""One small valid file in each format of input to an annotation, and its reader."""

from marlow.data.annotation import Gene, Transcript
from marlow.evidence.sources import Evidence
from marlow.formats.annotation.reading import read_genes, read_some_genes
from marlow.formats.fasta import read_genome
from marlow.formats.function_tables import read_function_table
from marlow.formats.repeats.library import read_library
from marlow.formats.repeats.reading import read_repeats
from marlow.formats.repeats.writing import repeat_rows
from marlow.genes.curation.deleted import with_deleted
from marlow.genes.curation.earlier import Earlier
from marlow.homology.functions import function_of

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


def deleted(path):
    genes = [Gene(f"g{n}", "one", "+", (Transcript("t", ((10, 70),)),)) for n in range(4)]
    return with_deleted(Earlier(genes, [], {gene.id for gene in genes}), path).deleted


READERS = {
    "genome": lambda path: list(read_genome(path)),
    "annotation": lambda path: read_genes(path, GENOME),
    "models": read_some_genes,
    "transcripts": lambda path: listed(transcripts=[path]),
    "proteins": lambda path: listed(proteins=[path]),
    "genes": lambda path: listed(genes=[path]),
    "track": lambda path: listed(tracks={"t": path}),
    "library": read_library,
    "repeats": lambda path: list(repeat_rows(read_repeats(path, GENOME))),
    "functions": lambda path: [(x.id, function_of([x], 90)) for x in read_function_table(path)],
    "deleted": deleted,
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
BROKEN = tabbed("""\
##PAF p 70 0 55 + one 300 0 209 1 1 0 fs:i:1 st:i:1 cs:Z::9+KL*aagR*aN^gt50ag-at:10-c:10*tgaW:20
one miniprot mRNA 1 209 9 + . ID=m;Identity=0.9;Target=p~1~55;Length=70
one miniprot CDS 1 31 9 + 0 Parent=m
one miniprot CDS 82 209 9 + 2 Parent=m;Frameshift=1
""").replace("^", "~")
REPEATMASKER = """\
   SW  perc perc perc  query     position in query  matching  repeat       position in repeat
score  div. del. ins.  sequence  begin end (left)   repeat    class/family begin end (left) ID

  255  12.5  0.0  1.0  one  11  90 (210) C  f      LTR/Gypsy      (5)  99  20  1 *
   25   2.1  0.0  1.0  one 101 190 (110) +  (TA)n  Simple_repeat    1  90 (0)  2
"""
REPEAT_ROWS = tabbed("""\
one EDTA repeat_region 6 105 . + . ID=r;Name=f;Classification=LTR/Copia;ltr_identity=0.98
one EDTA target_site_duplication 6 10 . + . Parent=r
one EDTA long_terminal_repeat 11 30 . + . Parent=r
one EDTA long_terminal_repeat 81 100 . + . Parent=r
one EDTA helitron 111 190 55 - . ID=h;Name=g;Classification=DNA/Helitron;Identity=0.875
one RepeatMasker similarity 201 290 12.5 - . Target~"Motif:(TA)n"~20~99
""")
INTERPROSCAN = tabbed(f"""\
a {"0f" * 16} 90 Pfam PF00113 Enolase,~C-terminal 1 50 1E-9 T 01-02-2020
a {"0f" * 16} 90 PANTHER PTHR11902 - 1 90 0.0 T 01-02-2020 IPR000941 Enolase GO:0000015 \
KEGG:~00010+4.2.1.11
""")
EGGNOG = tabbed("""\
##~emapper-2.1.12
#query seed_ortholog evalue score Description Preferred_name GOs EC PFAMs
a 4932.Y 1e-9 70.5 Belongs~to~the~enolase~family ENO1 GO:0000015,GO:0004634 4.2.1.11 Enolase_C
b 4932.Z 1e-9 60 Protein~kinase~domain - - - -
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
    "miniprot-paf.gff": ("proteins", BROKEN),
    "other.gtf": ("genes", GTF),
    "other.gb": ("genes", GENBANK),
    "track.bed": ("track", tabbed("one 10 70 a 0 -\none 100 200 b 0 +\n")),
    "track.bedgraph": ("track", tabbed("one 10 70 0.5\none 100 200 -2\n")),
    "track.wig": ("track", WIGGLE),
    "track.gff3": ("track", GFF3),
    "library.fa": ("library", ">f#LTR/Gypsy ( Size = 9 )\nACGT\nRY\n>M1\tMariner/Tc1\tZea\nacgt\n"),
    "repeats.out": ("repeats", REPEATMASKER),
    "rmsk.txt": ("repeats", tabbed("585 55 125 0 10 one 10 90 -210 - f LTR Gypsy -5 99 20 1\n")),
    "repeats.gff3": ("repeats", REPEAT_ROWS),
    "repeats.bed": ("repeats", tabbed("one 10 90 f#LINE/L1 0 -\none 100 190 DNA/DTC 0 +\n")),
    "interproscan.tsv": ("functions", INTERPROSCAN),
    "emapper.annotations": ("functions", EGGNOG),
    "deleted.txt": ("deleted", "# Spurious\ng1\ng3\n"),
}
