"""Writing an annotation in the format that a file's suffix names."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TypeAlias

from marlow.data.annotation import Annotation
from marlow.errors import file_error
from marlow.formats.annotation.gff3_output import gff3_lines
from marlow.formats.annotation.gtf_output import gtf_lines
from marlow.formats.annotation.reading import collection_paused, read_annotation
from marlow.formats.authorship import write_sealed
from marlow.formats.fasta import read_genome
from marlow.formats.files import FilePath, is_dash, read_text
from marlow.formats.overwriting import check_outputs

#: Writes an annotation to a path. The genome is empty if none was given.
Writer: TypeAlias = Callable[[Annotation, Mapping[str, bytes], FilePath], None]


def _sealed(lines: Callable[[Annotation], Iterable[str]]) -> Writer:
    def write(annotation: Annotation, _: Mapping[str, bytes], path: FilePath) -> None:
        with write_sealed(path) as stream:
            rest = iter(lines(annotation))
            while block := "".join(islice(rest, 10_000)):  # Line by line is much slower.
                stream.write(block)

    return write


_GFF3 = _sealed(gff3_lines)
#: A new format needs only its line here.
WRITERS: dict[str, Writer] = {
    ".gff3": _GFF3,
    ".gff": _GFF3,
    ".gtf": _sealed(gtf_lines),
}
_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")


@collection_paused()
def convert(
    annotation: FilePath | Annotation,
    output: FilePath,
    *,
    genome: FilePath | None = None,
    genetic_code: int = 1,
    force: bool = False,
) -> Annotation:
    """Write an annotation in the format that the suffix of `output` names, and return it.

    The genome settles stop codons, phases and partial ends, under `genetic_code` for the genes
    that state none. `force` replaces a file that Marlow did not write.
    """
    write = _writer(output)
    source = None if isinstance(annotation, Annotation) else annotation
    check_outputs([output], [source, genome], force)
    sequences = {} if genome is None else dict(read_genome(genome))
    if not isinstance(annotation, Annotation):
        path, annotation = annotation, read_annotation(annotation, sequences, genetic_code)
        if write is _GFF3 and Path(path).is_file():  # A pipe cannot be read again.
            annotation = replace(annotation, fasta=_fasta_section(path))
    lengths = {name: len(letters) for name, letters in sequences.items()}
    annotation = replace(annotation, lengths={**lengths, **annotation.lengths})
    write(annotation, sequences, output)
    return annotation


def _fasta_section(path: FilePath) -> str:
    """The sequences that end a GFF3 file. As in the specification, `##FASTA` is optional."""
    with read_text(path) as stream:
        while block := stream.read(1 << 20) + stream.readline():
            if (start := f"\n{block}".find("\n>")) >= 0:
                return (block[start:] + stream.read()).rstrip() + "\n"
    return ""


def _writer(path: FilePath) -> Writer:
    name = Path(Path(path).name.lower())
    suffix = Path(name.stem).suffix if name.suffix in _COMPRESSED else name.suffix
    if (writer := WRITERS.get(".gff3" if is_dash(path) else suffix)) is None:
        raise file_error(path, None, f"the suffix names the format: use {', '.join(WRITERS)}")
    return writer
