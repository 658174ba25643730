"""Reading an earlier annotation: its genes with their coding sequences, and every name it used."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from marlow.data.annotation import Annotation, Gene, Transcript
from marlow.errors import MarlowError, file_error
from marlow.formats.annotation.gff3_merging import elements_among
from marlow.formats.annotation.locus_tags import locus_tag_of
from marlow.formats.annotation.misfits import is_whole, mostly_misfit
from marlow.formats.annotation.reading import read_annotation
from marlow.formats.annotation.settling import place_of
from marlow.formats.files import read_lines
from marlow.formats.sequence_names import NoSharedNamesError
from marlow.genes.matching.overlaps import kind_of
from marlow.genes.matching.versions import (
    SAVED,
    Version,
    are_saved,
    every_gene,
    no_bases,
    read_saved,
    saved_of,
    sequences_of,
)

#: The names that annotations before this one have used, one a line.
EARLIER_IDS = "earlier-ids.txt"
#: The coding sequences of the genes that are to stay deleted.
DELETED = "deleted.fna"
OTHER_ASSEMBLY = (
    "for another assembly, give the folder of its run, put its cds.fna beside it, "
    "or carry it over with --lift"
)
#: The files of a run with predictions that are not in genes.gff3, and what their IDs gain there.
_SET_ASIDE = {"transposons.gff3": "te.", "rejected.gff3": ""}
_NAME = re.compile(r"[\t;] ?(?:ID|locus_tag)=([^;\n]+)")


class Earlier(NamedTuple):
    genes: list[Gene]
    #: For each gene, that of each isoform; empty if it is not known.
    sequences: list[list[bytes]]
    names: set[str]
    rnas: Sequence[Gene] = ()
    #: The IDs of the `genes` that are to stay deleted.
    deleted: Collection[str] = ()
    #: The annotation itself, without what was set aside.
    written: Version = Version((), (), {})


def folder_of(path: Path) -> Path:
    return path if path.is_dir() else path.parent


def files_beside(path: Path) -> list[Path]:
    """Those that `read_earlier` also reads, if it is given a file."""
    names = SAVED, "merged.gff3", *_SET_ASIDE, EARLIER_IDS, DELETED
    return [] if path.is_dir() else [path.parent / name for name in names]


def read_earlier(
    path: Path, genome: Mapping[str, bytes], table: int, *, is_lifted: bool = False
) -> Earlier:
    """From a folder of `annotate`, or any annotation: of this genome, or beside its `cds.fna`.

    One that `is_lifted` needs neither.
    """
    folder, file = folder_of(path), path / "genes.gff3" if path.is_dir() else path
    if path.is_dir() and not file.is_file():
        raise file_error(path, None, "has no genes.gff3, so it is no folder of `annotate`")
    annotation, bases_of = _with_bases(file, genome, table, is_lifted)
    if not annotation and not path.is_dir():
        raise file_error(file, None, "holds no gene")
    names = names_of(annotation) | _names_in(annotation.other_rows)
    with_rnas = annotation
    if file.name == "genes.gff3" and (folder / "merged.gff3").is_file():
        with_rnas = read_annotation(folder / "merged.gff3")
    rnas = list(filter(kind_of, every_gene(with_rnas)))
    genes = list(filterfalse(kind_of, annotation))
    sequences = list(map(bases_of, genes))
    pseudogenes = [g for g in with_rnas.coding() if g.biotype == "pseudogene" and g.id not in names]
    genes += pseudogenes
    sequences += no_bases(pseudogenes)
    every = zip([*genes, *rnas], [*sequences, *no_bases(rnas)], strict=True)
    ordered = sorted(every, key=lambda each: place_of(each[0]))
    written = Version([g for g, _ in ordered], [own for _, own in ordered], annotation.lengths)
    rnas += elements_among(with_rnas.other_rows)
    if file.name not in ("genes.gff3", "merged.gff3"):
        return Earlier(genes, sequences, names, rnas, (), written)
    if (folder / "merged.gff3").is_file():
        names |= _names_in(read_lines(folder / "merged.gff3"))
    if (folder / EARLIER_IDS).is_file():
        names |= {line.strip() for line in read_lines(folder / EARLIER_IDS)}
    deleted = {unquote(name): bases for name, bases in read_saved(folder / DELETED).items()}
    for gene in genes:  # One that has been put back.
        deleted.pop(gene.id, None)
    for gene in (aside := _set_aside(folder, deleted)):
        sequences.append([deleted.get(gene.id, b"")] + [b""] * (len(gene.transcripts) - 1))
    return Earlier(genes + aside, sequences, names | names_of(aside), rnas, {*deleted}, written)


def _with_bases(
    file: Path, genome: Mapping[str, bytes], table: int, is_lifted: bool
) -> tuple[Annotation, Callable[[Gene], list[bytes]]]:
    """And what gives the coding sequences of a gene's isoforms."""
    saved = read_saved(file.parent / SAVED)
    if (saved or is_lifted) and file.is_file():
        annotation = read_annotation(file)
        if are_saved(annotation.coding(), saved):
            return annotation, partial(saved_of, saved=saved)
        if is_lifted and not _fits(annotation, genome, table):
            return annotation, partial(saved_of, saved={})
    try:
        annotation = read_annotation(file, genome, table)
    except NoSharedNamesError as error:
        raise MarlowError(f"{error}; {OTHER_ASSEMBLY}") from error
    if mostly_misfit(annotation.coding()):
        raise file_error(file, None, f"most genes do not translate; {OTHER_ASSEMBLY}")
    return annotation, partial(sequences_of, genome=genome)


def _fits(annotation: Annotation, genome: Mapping[str, bytes], table: int) -> bool:
    """Whether most of its genes are whole in this genome."""
    genes = annotation.coding()
    here = (g for g in genes if g.span[1] <= len(genome.get(g.seqid, b"")))
    return 2 * sum(is_whole(g.main, g.strand, genome[g.seqid], table) for g in here) > len(genes)


def _set_aside(folder: Path, deleted: Mapping[str, bytes]) -> list[Gene]:
    """A deleted gene that the run did not find lies on a sequence of its own."""
    genes = [
        _without_prefix(gene, prefix)
        for name, prefix in _SET_ASIDE.items()
        if (folder / name).is_file()
        for gene in read_annotation(folder / name)
    ]
    for name in sorted(deleted.keys() - {gene.id for gene in genes}):
        isoform = Transcript(f"{name}.t1", ((0, len(deleted[name])),))
        genes.append(Gene(name, f"{DELETED} {name}", "+", (isoform,)))
    return genes


def _without_prefix(gene: Gene, prefix: str) -> Gene:
    isoforms = tuple(replace(each, id=each.id.removeprefix(prefix)) for each in gene.transcripts)
    return replace(gene, id=gene.id.removeprefix(prefix), transcripts=isoforms)


def names_of(genes: Iterable[Gene]) -> set[str]:
    """Their IDs, those of their parts, and their locus tags."""
    names = set()
    for gene in genes:
        names |= {gene.id, locus_tag_of(gene), *(each.id for each in gene.transcripts)}
        names |= _names_in(gene.rows)
    return names - {""}


def _names_in(rows: Iterable[str]) -> set[str]:
    return {unquote(name) for row in rows for name in _NAME.findall(row)}
