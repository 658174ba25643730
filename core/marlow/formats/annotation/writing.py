"""Writing an annotation in the format that a file's suffix names."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeAlias

from marlow.data.annotation import Annotation
from marlow.errors import MarlowError, file_error
from marlow.formats.annotation.details import (
    Details,
    checked_details,
    detail_comments,
    is_detail,
    stated_details,
)
from marlow.formats.annotation.gff3_output import gff3_lines
from marlow.formats.annotation.gtf_output import gtf_lines
from marlow.formats.annotation.insdc.entries import Entry, entries_of, warn_of_overruled
from marlow.formats.annotation.insdc.feature_table import (
    advise_on_headers,
    write_feature_table,
    write_fsa,
)
from marlow.formats.annotation.insdc.flat_files import write_flat_file
from marlow.formats.annotation.reading import annotation_text, collection_paused, parse_annotation
from marlow.formats.annotation.rejections import warn_of_rejections
from marlow.formats.annotation.submission import check_prefix
from marlow.formats.fasta import read_entries
from marlow.formats.files import FilePath, fingerprint, is_dash
from marlow.formats.modifiers import Modifiers
from marlow.formats.overwriting import NOT_OURS, check_outputs
from marlow.formats.seals import write_sealed
from marlow.formats.staging import staged, together


class Context(NamedTuple):
    """What a writer may need besides the annotation."""

    #: Empty if none was given.
    genome: Mapping[str, bytes]
    locus_tag: str | None
    details: Details
    #: In flat files it overrules the FASTA headers, as `details` do not.
    organism: str | None
    #: What follows the name in each FASTA header.
    titles: Mapping[str, str]
    #: Where a feature table's sequences go, unless they are there.
    fsa: Path | None


Writer: TypeAlias = Callable[[Annotation, Context, FilePath], None]


def _sealed(lines: Callable[[Annotation], Iterable[str]]) -> Writer:
    def write(annotation: Annotation, _: Context, path: FilePath) -> None:
        with write_sealed(path) as stream:
            rest = iter(lines(annotation))
            while block := "".join(islice(rest, 10_000)):  # Line by line is much slower.
                stream.write(block)

    return write


def _entries(annotation: Annotation, context: Context) -> list[Entry]:
    entries = entries_of(annotation, context.genome, context.titles, context.locus_tag)
    warn_of_overruled(entries, context.details)
    warn_of_rejections(entries)
    return entries


def _flat(layout: str) -> Writer:
    def write(annotation: Annotation, context: Context, path: FilePath) -> None:
        write_flat_file(
            _entries(annotation, context), path, layout, context.details, context.organism
        )

    return write


def _table(annotation: Annotation, context: Context, path: FilePath) -> None:
    entries = _entries(annotation, context)
    write_feature_table(entries, path, _beside(Path(path), ".pep"))
    if context.fsa:
        write_fsa(entries, context.titles, context.details, context.fsa)
    else:
        advise_on_headers(entries, context.details)


_GFF3, _GTF = _sealed(gff3_lines), _sealed(gtf_lines)
#: A new format needs only its line here.
WRITERS: dict[str, Writer] = {
    ".gff3": _GFF3,
    ".gff": _GFF3,
    ".gtf": _GTF,
    ".embl": _flat("embl"),
    **dict.fromkeys((".gbk", ".gb", ".gbff"), _flat("genbank")),
    ".tbl": _table,
}
_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")


@collection_paused()
@together()
def convert(
    annotation: FilePath | Annotation,
    output: FilePath,
    *,
    genome: FilePath | None = None,
    genetic_code: int = 1,
    locus_tag: str | None = None,
    organism: str | None = None,
    submission: Mapping[str, object] | None = None,
    force: bool = False,
) -> Annotation:
    """Write an annotation in the format that the suffix of `output` names, and return it.

    The genome settles stop codons, phases and partial ends, under `genetic_code` for the genes
    that state none. EMBL, GenBank and the feature table need it. For those, `locus_tag` is the
    prefix of genes that have no tag, and `organism` names the species. A table `X.tbl`
    comes with its sequences, as `X.fsa`, and with any edited proteins, as `X.pep`.
    `submission` has details such as `strain` and `bioproject`, over any that the annotation states.
    `force` replaces a file that Marlow did not write.
    """
    write = _writer(output)
    check_prefix(locus_tag)
    given = checked_details(submission or {}) | checked_details({"organism": organism})
    if write in (_GFF3, _GTF) and (locus_tag or organism):
        raise file_error(output, None, "--locus-tag and --organism are for .embl, .gbk and .tbl")
    if write not in (_GFF3, _GTF) and genome is None:
        raise file_error(output, None, "this format needs the sequences: give --genome FASTA")
    source = None if isinstance(annotation, Annotation) else annotation
    check_outputs([output], [source, genome], force)
    fsa = _fsa_beside(Path(output), genome) if write is _table and genome else None
    pep = _beside(Path(output), ".pep") if write is _table else None
    check_outputs([fsa, pep], [source, genome, output], force=True)
    records = [] if genome is None else list(read_entries(genome))
    sequences = dict(record for record, _ in records)
    titles = {name: title for (name, _), title in records}
    if not isinstance(annotation, Annotation):
        annotation = _read(annotation, sequences, titles, genetic_code, write is _GFF3)
    lengths = {name: len(letters) for name, letters in sequences.items()}
    annotation = replace(annotation, lengths={**lengths, **annotation.lengths})
    try:
        details = stated_details(annotation.comments) | given
    except MarlowError as error:
        raise file_error(source or "the annotation", None, str(error)) from None
    if given:
        others = (line for line in annotation.comments if not is_detail(line))
        annotation = replace(annotation, comments=(*others, *detail_comments(details)))
    write(annotation, Context(sequences, locus_tag, details, organism, titles, fsa), output)
    # FASTA has no place for a checksum, so a file is known as ours by being the same.
    for fasta in filter(None, [fsa, pep]):
        if fasta.is_file() and not force and fingerprint(fasta) != fingerprint(staged(fasta)):
            cause = f"{NOT_OURS}, or has other sequences or headers"
            raise file_error(fasta, None, f"{cause}; name the table otherwise, or use --force")
    return annotation


def _read(
    path: FilePath, genome: Mapping[str, bytes], titles: Mapping[str, str], table: int, whole: bool
) -> Annotation:
    """By what the genome's headers state. The `whole` file may end in FASTA, `##FASTA` or not."""
    text = annotation_text(path, None) if whole else annotation_text(path)
    text, start, fasta = text.partition(b"\n>") if whole and b">" in text else (text, b"", b"")
    said = {name: Modifiers.of(name, title) for name, title in titles.items()}
    codes = {name: each.code for name, each in said.items()}
    circles = {name for name, each in said.items() if each.circular}
    genes = parse_annotation(text, path, genome, table, codes.get, circles=circles)
    return replace(genes, fasta=f">{fasta.decode().rstrip()}\n" if start else "")


def _beside(table: Path, suffix: str) -> Path:
    """table2asn pairs the files by name."""
    plain = table.with_suffix("") if table.suffix.lower() in _COMPRESSED else table
    return table.with_name(f"{plain.stem}{suffix}{table.name.removeprefix(plain.name)}")


def _fsa_beside(table: Path, genome: FilePath) -> Path | None:
    """None if that is the genome's own file."""
    fsa = _beside(table, ".fsa")
    return None if fsa.exists() and Path(genome).exists() and fsa.samefile(genome) else fsa


def _writer(path: FilePath) -> Writer:
    name = Path(Path(path).name.lower())
    suffix = Path(name.stem).suffix if name.suffix in _COMPRESSED else name.suffix
    if (writer := WRITERS.get(".gff3" if is_dash(path) else suffix)) is None:
        raise file_error(path, None, f"the suffix names the format: use {', '.join(WRITERS)}")
    return writer
