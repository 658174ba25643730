"""The controlled words of the INSDC feature table, for its reader and its writers."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from marlow.data.annotation import Interval

#: Opens the note that keeps a gene's or a transcript's ID, for which INSDC has no qualifier.
ID_NOTE = "GFF3 ID: "
PSEUDOGENES = {"processed", "unprocessed", "unitary", "allelic", "unknown"}
#: The exceptions which say that the protein is not the translation of the CDS. ENA has no others.
OTHER_PROTEIN = (
    "RNA editing",
    "reasons given in citation",
    "rearrangement required for product",
    "annotated by transcript or proteomic data",
)
#: Those that flat files state as an `artificial_location`.
ARTIFICIAL = ("heterogeneous population sequenced", "low-quality sequence region")
#: All that NCBI takes in a submission.
EXCEPTIONS = (
    *OTHER_PROTEIN,
    *ARTIFICIAL,
    "alternative processing",
    "alternative start codon",
    "artificial frameshift",
    "genetic code exception",
    "nonconsensus splice site",
    "ribosomal slippage",
    "trans-splicing",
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
_GREEK = re.compile("[\u0391-\u03a1\u03a3-\u03a9\u03b1-\u03c9]")
_PLACED = re.compile(r"\(pos:([a-z(]*\d+(?:[.,]+\d+)*)\)*(?:,\s*aa:\s*(\w+))?")


def as_ascii(text: str) -> str:
    """The databases hold nothing else. Greek is spelled out, accents go, and the rest is `?`."""
    if text.isascii():
        return text
    text = unicodedata.normalize("NFKD", text)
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


def location(pieces: Sequence[Interval], strand: str) -> str:
    """As a qualifier states it. The pieces ascend."""
    text = ",".join(f"{start + 1}..{end}" if end - start > 1 else str(end) for start, end in pieces)
    text = f"join({text})" if len(pieces) > 1 else text
    return f"complement({text})" if strand == "-" else text
