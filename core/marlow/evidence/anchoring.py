"""Finding the genome among the rows of an alignment file, and naming the other species."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from marlow.data.alignment import BINOMIAL, GAP, Block, Row
from marlow.data.sequences import UNKNOWN, coded_row, reverse_complement
from marlow.errors import file_error
from marlow.formats.alignment.ancestors import is_ancestor, without_ancestors
from marlow.formats.alignment.reading import read_alignment
from marlow.formats.alignment.reference_rows import Reference, readings
from marlow.formats.files import FilePath, as_text
from marlow.formats.sequence_names import some_names
from marlow.formats.unpacking import COMPRESSED

#: A row may differ from the genome in this share of its bases, as after polishing.
MOST_DIFFERENT = 0.02
#: Prediction holds a row of each chunk for each species.
MAX_SPECIES = 1000
#: The reference is chosen once this many bases fit the genome.
_ENOUGH_BASES = 2000
_NOT_SPECIES = {*(each[1:] for each in COMPRESSED), "maf", "axt", "net", "syn", "synNet", "rbest"}
_NAMES_SHOWN = 50

log = logging.getLogger(__name__)


class Anchored(NamedTuple):
    """A block on the genome's plus strand, with letters coded as in `Informants`."""

    seqid: str
    start: int
    end: int
    reference: bytes
    rows: list[tuple[str, bytes]]


class AlignmentFile:
    """One MAF or axt file, read once."""

    def __init__(self, path: FilePath, genome: Mapping[str, bytes]) -> None:
        self.path, self.genome = path, genome
        #: The genome's species, once the file has been read, if the file names it.
        self.reference: str | None = None
        #: Where the file keeps the genome, once a block has been read.
        self.source = Reference("")
        self._blocks = self._ancestors = 0
        self._misfits: Counter[Reference] = Counter()
        self._first_misfit: dict[Reference, tuple[int, str]] = {}
        #: The species of each row's name, and those species.
        self._species: dict[str, str] = {}
        self._informants: set[str] = set()

    def __iter__(self) -> Iterator[Anchored]:
        blocks = self._counted()
        source, held = self._find_reference(blocks)
        axt = held[0].rows[0].source_size is None
        pairs = all(len(block.rows) <= 2 for block in held)
        if not source.species and not pairs:
            source = source._replace(row=None)
        self.source = source
        unnamed = axt or source.row is not None
        self.reference = None if unnamed else source.species or None
        used = alone = copies = 0
        for block in chain(held, blocks):
            own = {
                index: seqid
                for index in range(len(block.rows))
                for each, seqid in self._readings(block, index)
                if each.species == source.species and source.row in (None, index)
            }
            others = [
                (self._name(row, source.species, unnamed), row.letters)
                for index, row in enumerate(block.rows)
                if index not in own and row.size and not is_ancestor(row)
                if not (source.species and row.is_of(source.species))
            ]
            if len(self._informants) > MAX_SPECIES:
                cause = f"over {MAX_SPECIES:,} species; rows must be named SPECIES.SEQUENCE"
                raise file_error(self.path, block.line, cause)
            if own:
                rest = (row for index, row in enumerate(block.rows) if index not in own)
                copies += sum(bool(row.size) and row.is_of(source.species) for row in rest)
            fitting = False
            for index, seqid in own.items() if others else ():
                row = block.rows[index]
                if (start := self._locate(row, seqid, source, block.line)) is not None:
                    fitting = True
                    rows = [(name, _coded(letters, row.strand)) for name, letters in others]
                    reference = _coded(row.letters, row.strand)
                    yield Anchored(seqid, start, start + row.size, reference, rows)
            used += fitting
            alone += bool(own and not others)
        self._report(source, used, alone)
        if copies:
            log.info("Skipped %d rows of %s on other sequences", copies, source.species)
        if self._ancestors:
            log.info("Left out %d rows of inferred ancestors", self._ancestors)

    def _counted(self) -> Iterator[Block]:
        """The blocks, without the ancestors that cannot be the genome."""
        for whole in read_alignment(self.path):
            block = without_ancestors(whole, lambda row: any(readings(row.name, self.genome)))
            self._blocks += 1
            self._ancestors += len(whole.rows) - len(block.rows)
            yield block

    def _find_reference(self, blocks: Iterator[Block]) -> tuple[Reference, list[Block]]:
        """The source whose bases are the genome's, and the blocks read so far that may be of use.

        Names alone do not tell, since relatives often call their chromosomes the same.
        """
        votes: Counter[Reference] = Counter()
        held: list[Block] = []
        names: set[str] = set()
        ancestors: set[Reference] = set()
        for block in blocks:
            fitting = False
            for index, row in enumerate(block.rows):
                if len(names) < _NAMES_SHOWN:
                    names.add(row.name if row.source_size is not None else row.sequence)
                for source, seqid in self._readings(block, index):
                    if self._locate(row, seqid, source, block.line) is not None:
                        votes[source] += row.size
                        if is_ancestor(row):
                            ancestors.add(source)
                        fitting = True
            if fitting:
                held.append(block)
                if max(votes.values()) >= _ENOUGH_BASES:
                    break
        if votes:
            return max(votes, key=lambda each: (each not in ancestors, votes[each])), held
        if self._first_misfit:
            raise file_error(self.path, *next(iter(self._first_misfit.values())))
        if not names:
            raise file_error(self.path, None, "the file holds no alignment")
        raise file_error(
            self.path,
            None,
            f"no sequence name in common: the alignment has {some_names(names)}; "
            f"the genome has {some_names(self.genome)}",
        )

    def _readings(self, block: Block, index: int) -> Iterator[tuple[Reference, str]]:
        """Each way to read a row's name as a species and one of the genome's sequences."""
        for species, seqid in readings(block.rows[index].name, self.genome):
            yield Reference(species, None if species else index), seqid

    def _locate(self, row: Row, seqid: str, source: Reference, line: int) -> int | None:
        """Where a row starts on the plus strand, or None, with a note, if it is not there."""
        if not (cause := _misfit(row, seqid, self.genome[seqid])):
            return _start(row, self.genome[seqid])
        self._misfits[source] += 1
        self._first_misfit.setdefault(source, (line, f"{cause}; is this another assembly?"))
        return None

    def _name(self, row: Row, reference: str, unnamed: bool) -> str:
        """The species of an informant's row."""
        key = "" if unnamed else row.name
        if key not in self._species:
            if unnamed:
                parts = as_text(Path(self.path).name).split(".")
                parts = [p for p in parts if p and p not in _NOT_SPECIES and p not in self.genome]
                name = ".".join(parts) or "informant"
            else:
                # If the reference is `S.cer`, then `S.par.chrI` is of `S.par`.
                probe = row._replace(name=f"{reference}.x")
                dotted = probe.species != reference or BINOMIAL.match(probe.name)
                words = row.name.split(".")[:-1][: reference.count(".") + 1]
                name = ".".join(words) if dotted and words else row.species
            self._species[key] = name
            self._informants.add(name)
        return self._species[key]

    def _report(self, source: Reference, used: int, alone: int) -> None:
        misfits = self._misfits[source]
        if misfits > used:
            raise file_error(self.path, *self._first_misfit[source])
        if not used:
            raise file_error(self.path, None, "no block aligns the genome to another species")
        if misfits:
            first = file_error(self.path, *self._first_misfit[source])
            log.warning("Skipped %d rows that do not fit the genome. The first: %s", misfits, first)
        log.info(
            "%s: %d blocks used, of %s; skipped %d with no informant and %d not on this genome",
            self.path,
            used,
            some_names(self._informants),
            alone,
            self._blocks - used - alone,
        )


def fits(genome: Mapping[str, bytes], row: Row, seqid: str) -> bool:
    """Whether a row holds the bases that the genome has at its place on this sequence."""
    return seqid in genome and not _misfit(row, seqid, genome[seqid])


def _misfit(row: Row, seqid: str, letters: bytes) -> str | None:
    if row.source_size not in (None, len(letters)):
        return f"{row.name} is {row.source_size} bases long, and the genome's {len(letters)}"
    if row.end > len(letters):
        return f"the row runs past the end of the genome's {seqid}"
    start = _start(row, letters)
    ours = _coded(letters[start : start + row.size], "+")
    theirs = _coded(row.letters.replace(GAP, b""), row.strand)
    if ours == theirs or _differences(ours, theirs) <= MOST_DIFFERENT * row.size:
        return None
    return f"the row's bases are not those of the genome's {seqid}"


def _start(row: Row, letters: bytes) -> int:
    return row.start if row.strand == "+" else len(letters) - row.start - row.size


def _coded(letters: bytes, strand: str) -> bytes:
    return coded_row(letters if strand == "+" else reverse_complement(letters)).tobytes()


def _differences(one: bytes, other: bytes) -> int:
    a, b = np.frombuffer(one, np.uint8), np.frombuffer(other, np.uint8)
    return int(np.count_nonzero((a != b) & (a < UNKNOWN) & (b < UNKNOWN)))
