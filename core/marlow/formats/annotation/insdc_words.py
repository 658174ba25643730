"""The controlled words of the INSDC feature table, for its reader and its writers."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from marlow.data.cds_exceptions import (
    EDITING,
    LOW_QUALITY,
    SLIPPAGE,
    TRANS_SPLICING,
    Interval,
    Piece,
)

#: Opens the note that keeps a gene's or a transcript's ID, for which INSDC has no qualifier.
ID_NOTE = "GFF3 ID: "
PSEUDOGENES = {"processed", "unprocessed", "unitary", "allelic", "unknown"}
#: The exceptions which say that the protein is not the translation of the CDS. ENA has no others.
OTHER_PROTEIN = (
    EDITING,
    "reasons given in citation",
    "rearrangement required for product",
    "annotated by transcript or proteomic data",
)
#: Those that flat files state as an `artificial_location`.
ARTIFICIAL = ("heterogeneous population sequenced", LOW_QUALITY)
#: All that NCBI takes in a submission.
EXCEPTIONS = (
    *OTHER_PROTEIN,
    *ARTIFICIAL,
    "alternative processing",
    "alternative start codon",
    "artificial frameshift",
    "genetic code exception",
    "nonconsensus splice site",
    SLIPPAGE,
    TRANS_SPLICING,
    "unextendable partial coding region",
)
_DATABASES = (
    "APHIDBASE ApiDB Araport BEEBASE BEETLEBASE BGD CDD CGD COG dictyBase ENSEMBL EnsemblGenomes "
    "FLYBASE GeneDB GeneID GO GOA HGNC I5KNAL InterPro JGIDB MaizeGDB MGI MIM miRBase PDB PFAM "
    "Phytozome PIR PomBase RAP-DB RFAM RGD SGD SGN SoyBase SRPDB TAIR TIGRFAM UniProtKB/Swiss-Prot "
    "UniProtKB/TrEMBL VectorBase VGNC WormBase Xenbase ZFIN"
)
#: The databases of eukaryotes' genes that a `db_xref` may name. NCBI rejects another spelling.
DATABASES = _DATABASES.split()
_CLASSES = (
    "antisense_RNA autocatalytically_spliced_intron ribozyme hammerhead_ribozyme lncRNA "
    "RNase_P_RNA RNase_MRP_RNA telomerase_RNA guide_RNA sgRNA rasiRNA scRNA scaRNA siRNA "
    "pre_miRNA miRNA piRNA snoRNA snRNA SRP_RNA vault_RNA Y_RNA"
)
#: The values of `ncRNA_class`, by a type's name in lower case and without underscores.
NCRNA_CLASSES = {name.replace("_", "").lower(): name for name in _CLASSES.split()} | {
    "lincrna": "lncRNA",
    "cdboxsnorna": "snoRNA",
    "hacaboxsnorna": "snoRNA",
    **{f"u{name}snrna": "snRNA" for name in (1, 2, 4, 5, 6, 11, 12, "4atac", "6atac")},
}
_SPELLINGS = {word.lower(): word for word in (*DATABASES, *EXCEPTIONS, *PSEUDOGENES)}
_GREEK = re.compile("[\u0391-\u03a1\u03a3-\u03a9\u03b1-\u03c9]")
#: Latin letters that are no plain one with an accent.
_LATIN = str.maketrans("ØøŁłĐđÐð\u0131", "OoLlDdDdi") | str.maketrans(
    {"Æ": "Ae", "æ": "ae", "Œ": "Oe", "œ": "oe", "Þ": "Th", "þ": "th", "ß": "ss"}
)
_PLACED = re.compile(r"\(pos:([a-z(]*\d+(?:[.,]+\d+)*)\)*(?:,\s*aa:\s*(\w+))?")


def spelled(word: str) -> str:
    """In the case that INSDC wants, if it is a database, an exception or a kind of pseudogene."""
    return _SPELLINGS.get(word.lower(), word)


def as_ascii(text: str) -> str:
    """The databases hold nothing else. Greek is spelled out, accents go, and the rest is `?`."""
    if text.isascii():
        return text
    text = unicodedata.normalize("NFKD", text).translate(_LATIN)
    text = _GREEK.sub(lambda letter: unicodedata.name(letter[0]).split()[-1].lower(), text)
    text = re.sub("[\u2018-\u201f\u2032]", "'", re.sub("[\u2010-\u2015\u2212]", "-", text))
    text = re.sub("[\u0300-\u036f]", "", text.replace("\u2192", "->"))
    return text.encode("ascii", "replace").decode()


def placed(text: str) -> Iterator[tuple[list[Interval], str]]:
    """The places and amino acids of `transl_except` or `anticodon`."""
    for place, residue in _PLACED.findall(text):
        ends = re.findall(r"(\d{1,13})(?:\.\.(\d{1,13}))?", place)
        places = [sorted((int(first), int(last or first))) for first, last in ends]
        yield [(first - 1, last) for first, last in places], residue


def location(path: Sequence[Piece], open5: bool = False, open3: bool = False) -> str:
    """As a flat file or a qualifier states it."""
    if {strand for _, _, strand in path} == {"-"}:
        forward = [(start, end, "+") for start, end, _ in reversed(path)]
        return f"complement({location(forward, open3, open5)})"
    words = []
    for number, (start, end, strand) in enumerate(path, 1):
        five, three = open5 and number == 1, open3 and number == len(path)
        if strand == "-":
            words.append(location([(start, end, strand)], five, three))
        elif end - start > 1 or five or three:
            words.append(f"{'<' * five}{start + 1}..{'>' * three}{end}")
        else:
            words.append(str(end))
    return f"join({','.join(words)})" if len(words) > 1 else words[0]
