"""Reading an earlier annotation: its genes with their coding sequences, and every name it used."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from marlow.data.annotation import Gene, Transcript
from marlow.errors import MarlowError, file_error
from marlow.formats.annotation.bare_genes import bare_genes
from marlow.formats.annotation.gene_files import fasta_name, whole_codons
from marlow.formats.annotation.locus_tags import locus_tag_of
from marlow.formats.annotation.misfits import mostly_misfit
from marlow.formats.annotation.reading import read_annotation
from marlow.formats.fasta import read_genome
from marlow.formats.files import read_lines

#: The names that annotations before this one have used, one a line.
EARLIER_IDS = "earlier-ids.txt"
#: The files of a run with predictions that are not in genes.gff3, and what their IDs gain there.
_SET_ASIDE = {"transposons.gff3": "te.", "rejected.gff3": ""}
_NAME = re.compile(r"[\t;] ?(?:ID|locus_tag)=([^;\n]+)")


class Earlier(NamedTuple):
    genes: list[Gene]
    #: For each gene, that of each isoform; empty if it is not known.
    sequences: list[list[bytes]]
    names: set[str]
    rnas: Sequence[Gene] = ()


def files_beside(path: Path) -> list[Path]:
    """Those that `read_earlier` also reads, if it is given a file."""
    names = "cds.fna", "merged.gff3", *_SET_ASIDE, EARLIER_IDS
    return [] if path.is_dir() else [path.parent / name for name in names]


def read_earlier(path: Path, genome: Mapping[str, bytes], table: int) -> Earlier:
    """From a folder of `annotate`, or any annotation: of this genome, or beside its `cds.fna`."""
    folder, file = (path, path / "genes.gff3") if path.is_dir() else (path.parent, path)
    if path.is_dir() and not file.is_file():
        raise file_error(path, None, "has no genes.gff3, so it is no folder of `annotate`")
    saved = _saved_sequences(folder / "cds.fna")
    annotation = read_annotation(file) if saved and file.is_file() else None
    if annotation and _are_saved(annotation.coding(), saved):
        genes = annotation.coding()
        sequences = [[_saved(each, saved) for each in gene.transcripts] for gene in genes]
    else:
        advice = "for another assembly, give the folder of its run, or put its cds.fna beside it"
        try:
            annotation = read_annotation(file, genome, table)
        except MarlowError as error:
            other = "no sequence name in common" in str(error)
            raise MarlowError(f"{error}; {advice}" if other else str(error)) from error
        genes = annotation.coding()
        if mostly_misfit(genes):
            raise file_error(file, None, f"most genes do not translate; {advice}")
        sequences = [sequences_of(gene, genome) for gene in genes]
    if not annotation and not path.is_dir():
        raise file_error(file, None, "holds no gene")
    names = names_of(annotation) | _names_in(annotation.other_rows)
    with_rnas = annotation
    if file.name == "genes.gff3" and (folder / "merged.gff3").is_file():
        with_rnas = read_annotation(folder / "merged.gff3")
    rnas = [gene for gene in with_rnas if not any(each.cds for each in gene.transcripts)]
    rnas += bare_genes(with_rnas.other_rows)[0]
    pseudogenes = [g for g in with_rnas.coding() if g.biotype == "pseudogene" and g.id not in names]
    genes += pseudogenes
    sequences += [[b""] * len(gene.transcripts) for gene in pseudogenes]
    if file.name in ("genes.gff3", "merged.gff3"):
        if (folder / "merged.gff3").is_file():
            names |= _names_in(read_lines(folder / "merged.gff3"))
        for beside, prefix in _SET_ASIDE.items():
            for gene in read_annotation(folder / beside) if (folder / beside).is_file() else ():
                genes.append(gene := _without_prefix(gene, prefix))
                sequences.append([b""] * len(gene.transcripts))
                names |= names_of([gene])
        if (folder / EARLIER_IDS).is_file():
            names |= {line.strip() for line in read_lines(folder / EARLIER_IDS)}
    return Earlier(genes, sequences, names, rnas)


def _without_prefix(gene: Gene, prefix: str) -> Gene:
    isoforms = tuple(replace(each, id=each.id.removeprefix(prefix)) for each in gene.transcripts)
    return replace(gene, id=gene.id.removeprefix(prefix), transcripts=isoforms)


def sequences_of(gene: Gene, genome: Mapping[str, bytes]) -> list[bytes]:
    """The CDS of each isoform."""
    letters = genome.get(gene.seqid, b"")
    return [whole_codons(letters, gene.strand, t) if t.cds else b"" for t in gene.transcripts]


def names_of(genes: Iterable[Gene]) -> set[str]:
    """Their IDs, those of their parts, and their locus tags."""
    names = set()
    for gene in genes:
        names |= {gene.id, locus_tag_of(gene), *(each.id for each in gene.transcripts)}
        names |= _names_in(gene.rows)
    return names - {""}


def _names_in(rows: Iterable[str]) -> set[str]:
    return {unquote(name) for row in rows for name in _NAME.findall(row)}


def _saved_sequences(path: Path) -> dict[str, bytes]:
    if not path.is_file() or not path.stat().st_size:
        return {}
    return {name: letters.upper() for name, letters in read_genome(path)}


def _saved(isoform: Transcript, saved: Mapping[str, bytes]) -> bytes:
    """Nothing, if the gene has been edited since."""
    bases = saved.get(fasta_name(isoform), b"")
    return bases if len(bases) == isoform.coding_bases - isoform.phase else b""


def _are_saved(genes: list[Gene], saved: Mapping[str, bytes]) -> bool:
    return 2 * sum(bool(_saved(gene.main, saved)) for gene in genes) > len(genes)
