"""Telling what changed from one version of an annotation to another."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from marlow.data.annotation import Annotation
from marlow.errors import MarlowError, file_error
from marlow.evaluation.evaluator import Table
from marlow.formats.annotation.reading import collection_paused, name_of, read_annotation
from marlow.formats.files import FilePath, is_dash
from marlow.formats.overwriting import check_outputs
from marlow.formats.sequence_names import some_names
from marlow.genes.matching.changes import Change, Kind, changes_of, write_changes
from marlow.genes.matching.lineage import Lineage
from marlow.genes.matching.versions import SAVED, Version, read_saved

_NEEDS = (
    f"give folders of `annotate`, or put each file's {SAVED} beside it, "
    "or make the new one with `annotate --lift`"
)

log = logging.getLogger(__name__)


@collection_paused()
def diff(
    old: FilePath | Annotation,
    new: FilePath | Annotation,
    output: FilePath | None = None,
    *,
    force: bool = False,
) -> list[Change]:
    """What became of each gene, also written to `output` as a table.

    Each version is an annotation, its file, or a folder of `annotate`.
    """
    given = [each if isinstance(each, Annotation) else _file_of(each) for each in (old, new)]
    files = [each for each in given if isinstance(each, Path)]
    check_outputs([output], [*files, *(each.parent / SAVED for each in files)], force)
    names = name_of(old, "the old annotation"), name_of(new, "the new annotation")
    before, after = map(_version, given, names)
    lineage = Lineage(before, after, across_kinds=True)
    _require_common_ground(lineage, names)
    changes = changes_of(lineage)
    if output is not None:
        write_changes(output, changes)
    return changes


def counts_of(changes: Sequence[Change]) -> Table:
    """How many genes of each version have had each kind of change."""
    genes = {kind: (set[int](), set[int]()) for kind in get_args(Kind)}
    for kind, *pair, _ in changes:
        for seen, gene in zip(genes[kind], pair, strict=True):
            seen.update([id(gene)] if gene else ())
    rows = [(kind, len(old), len(new)) for kind, (old, new) in genes.items()]
    return Table("Genes", ["Change", "Old", "New"], rows)


def _file_of(given: FilePath) -> Path:
    if not (path := Path(given)).is_dir():
        return path
    for name in "merged.gff3", "genes.gff3":
        if (path / name).is_file():
            return path / name
    raise file_error(path, None, "has no genes.gff3, so it is no folder of `annotate`")


def _version(given: Path | Annotation, name: str) -> Version:
    if isinstance(given, Annotation):
        version = Version.beside(given, {})
    else:
        saved = {} if is_dash(given) else read_saved(given.parent / SAVED)
        version = Version.beside(read_annotation(given), saved)
    if not version.genes:
        raise file_error(name, None, "holds no gene")
    return version


def _require_common_ground(lineage: Lineage, names: tuple[str, str]) -> None:
    """Genes that nothing could have matched are not known to be gone, or new."""
    versions = lineage.old, lineage.new
    if lineage.carried or all(any(map(any, each.sequences)) for each in versions):
        return
    steady, firm = (
        lineage.overlaps.steady,
        [*lineage.overlaps.twins.items(), *lineage.overlaps.firm],
    )
    adrift = [
        [g.seqid for row, g in enumerate(each.genes) if g.seqid not in steady and row not in held]
        for side, each in enumerate(versions)
        for held in [{pair[side] for pair in firm}]
    ]
    if all(2 * len(own) > len(each.genes) for own, each in zip(adrift, versions, strict=True)):
        raise MarlowError(
            f"{names[0]} and {names[1]} are of different assemblies, as their sequences' names or "
            f"coordinates differ; {_NEEDS}"
        )
    if moved := set(adrift[0]).intersection(adrift[1]):
        log.warning(
            "Coordinates differ on %s, so genes there may wrongly seem gone and new; %s",
            some_names(moved),
            _NEEDS,
        )
