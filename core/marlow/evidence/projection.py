"""Alignments of genomes, laid along the reference and kept on disk."""

import os
import tempfile
import weakref
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from marlow.data.sequences import UNKNOWN
from marlow.errors import MarlowError, file_error
from marlow.evidence.anchoring import AlignmentFile, Anchored
from marlow.evidence.informants import UNALIGNED, Informants
from marlow.formats.alignment.newick import Tree, read_tree
from marlow.formats.files import FilePath
from marlow.formats.sequence_names import some_names
from marlow_kernels.genes.projecting import overlay

_CELL_BYTES = 2


class Projection:
    """What each species has at each base of the genome.

    It lives in a nameless, sparse temporary file: the cells of `overlay`, species after species.
    """

    def __init__(self, genome: Mapping[str, bytes]) -> None:
        self.reference = "reference"
        self.tree: Tree | None = None
        *starts, self._bases = accumulate(map(len, genome.values()), initial=0)
        self._starts = dict(zip(genome, starts, strict=True))
        self._rows: dict[str, int] = {}
        self._aligned: set[str] = set()
        self._compared, self._same = Counter[str](), Counter[str]()
        self._spool = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._spool.close)

    @property
    def species(self) -> tuple[str, ...]:
        return tuple(sorted(self._rows))

    @property
    def identities(self) -> dict[str, float]:
        """As in `Informants`."""
        nearest_first = sorted(self._rows, key=lambda name: (-self._same[name], name))
        return {name: self._same[name] / max(self._compared[name], 1) for name in nearest_first}

    def add(self, block: Anchored) -> None:
        """Where a species is aligned twice, the better alignment stays."""
        self._aligned.add(block.seqid)
        for species, row in block.rows:
            self._rows.setdefault(species, len(self._rows))
            ours, theirs = (np.frombuffer(each, np.uint8) for each in (block.reference, row))
            known = np.maximum(ours, theirs) < UNKNOWN
            self._compared[species] += int(np.count_nonzero(known))
            self._same[species] += int(np.count_nonzero(known & (ours == theirs)))
            offset = self._offset(species, block.seqid, block.start)
            cells = self._read(offset, np.zeros(block.end - block.start, np.uint16))
            overlay(block.reference, row, cells)
            unwritten = cells.tobytes()
            while unwritten:  # A short write is followed by the error that explains it.
                written = os.pwrite(self._spool.fileno(), unwritten, offset)
                unwritten, offset = unwritten[written:], offset + written

    def covers(self, seqid: str) -> bool:
        return seqid in self._aligned

    def informants(
        self, seqid: str, start: int, end: int, only: Collection[str] | None = None
    ) -> Informants | None:
        """All or `only` some species along a stretch; None if nothing aligns to that sequence."""
        if not self.covers(seqid):
            return None
        names = tuple(name for name in self.species if only is None or name in only)
        cells = np.zeros((len(names), end - start), np.uint16)
        for species, row in zip(names, cells, strict=True):
            self._read(self._offset(species, seqid, start), row)
        bases = (cells & 7).astype(np.uint8)
        bases[cells == 0] = UNALIGNED
        inserted = (cells >> 3 & 127).astype(np.uint8)
        inserted[:, -1:] = 0  # That one lies beyond the stretch.
        return Informants(self.reference, names, bases, inserted, self.tree, self.identities)

    def _offset(self, species: str, seqid: str, position: int) -> int:
        return _CELL_BYTES * (self._rows[species] * self._bases + self._starts[seqid] + position)

    def _read(self, offset: int, cells: NDArray[np.uint16]) -> NDArray[np.uint16]:
        os.preadv(self._spool.fileno(), [cells.data], offset)
        return cells


def project(
    genome: Mapping[str, bytes], alignments: Sequence[FilePath], tree: FilePath | None = None
) -> Projection:
    """Read MAF and axt files that have the genome as one of their rows."""
    shape = read_tree(tree) if tree else None
    files = [AlignmentFile(path, genome) for path in alignments]
    try:
        projection = Projection(genome)
        for file in files:
            for block in file:
                projection.add(block)
    except OSError as error:
        raise MarlowError(
            f"cannot keep the alignments in the temporary folder: {error.strerror}; "
            "set TMPDIR to a folder with room"
        ) from error
    named = {file.reference for file in files if file.reference}
    projection.reference = min(named, default=projection.reference)
    if tree and shape:
        projection.tree = _matched(shape, tree, projection, named)
    return projection


def _matched(tree: Tree, path: FilePath, projection: Projection, references: set[str]) -> Tree:
    """The tree with a leaf under each of the projection's names, and under no other."""

    def lacks(what: str) -> MarlowError:
        return file_error(path, None, f"the tree lacks {what}; it has {some_names(tree.leaves)}")

    spare, leaves = dict(tree.leaves), {}
    hinted = set(references)
    for species in projection.species:
        # One that is named after a file, `hg38.mm10`, may hold the reference's name too.
        words = [species] if species in spare else [w for w in species.split(".") if w in spare]
        if not words:
            raise lacks(f"'{species}'")
        leaves[species] = spare.pop(words.pop())
        hinted.update(words)
    candidates = hinted.intersection(spare) or (set() if references else set(spare))
    if len(candidates) != 1:
        raise lacks(some_names(references) or "one leaf that can only be the reference")
    return Tree(tree.branches, leaves | {projection.reference: spare[candidates.pop()]})
