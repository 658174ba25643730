"""Reading a BUSCO lineage, from its folder or its archive."""

import math
import re
import tarfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from marlow.errors import file_error
from marlow.formats.files import reading
from marlow.homology.profiles import Profile, parse_profiles

_SCORES, _LENGTHS, _CONFIG = "scores_cutoff", "lengths_cutoff", "dataset.cfg"
_PROFILE = re.compile(r"hmms/([^./][^/]*)\.hmm")
_LINKS = re.compile(r"links_to_ODB[\d.]+\.txt")
_WANTED = re.compile(
    rf"(?:^|/)({_PROFILE.pattern}|{_LINKS.pattern}|{_SCORES}|{_LENGTHS}|{_CONFIG})$"
)
_LARGEST_FILE = 100_000_000


@dataclass(frozen=True)
class Marker:
    """A gene that the species of a lineage have once."""

    #: The least score of a match.
    cutoff: float
    #: Its numbers in `lengths_cutoff`: three in odb10, none in odb12, and two in odb12.2.
    lengths: tuple[float, ...] = ()
    description: str = ""


@dataclass(frozen=True)
class Lineage:
    path: Path
    name: str
    markers: dict[str, Marker]

    def profiles(self) -> Iterator[Profile]:
        """Each under its marker's name. They are streamed, as a large lineage has gigabytes."""
        for name, lines in _files(self.path):
            if (found := _PROFILE.fullmatch(name)) and found[1] in self.markers:
                profile = next(parse_profiles(lines, self.path / name))
                profile.name = found[1]
                yield profile


def read_lineage(path: Path) -> Lineage:
    """Every profile is read, so that damage is found now."""
    tables, profiled = {}, set()
    for name, lines in _files(path):
        if found := _PROFILE.fullmatch(name):
            next(parse_profiles(lines, path / name))
            profiled.add(found[1])
        elif name in tables:
            raise file_error(path, None, "holds several lineages; give one")
        else:
            tables[name] = lines
    if _SCORES not in tables:
        cause = f"this is no BUSCO lineage, such as eukaryota_odb12: it has no file {_SCORES}"
        raise file_error(path, None, cause)
    config = dict(line.strip().partition("=")[::2] for line in tables.get(_CONFIG, ()))
    title = config.get("name") or path.resolve().name.partition(".tar")[0]
    scores = _numbers(tables[_SCORES], path / _SCORES, (1,))
    lengths = _numbers(tables.get(_LENGTHS, []), path / _LENGTHS, (3, 2))
    stated = config.get("number_of_BUSCOs", str(len(scores)))
    if not scores or stated != str(len(scores)) or profiled - scores.keys():
        raise file_error(path / _SCORES, None, "damaged or cut short: it lacks some markers")
    if lost := scores.keys() - profiled:
        raise file_error(path, None, f"the lineage is damaged: it lacks hmms/{min(lost)}.hmm")
    if (_LENGTHS in tables or "odb10" in title) and (lost := scores.keys() - lengths.keys()):
        raise file_error(path, None, f"the lineage is damaged: {_LENGTHS} lacks {min(lost)}")
    links = [line.split("\t") for name in tables if _LINKS.match(name) for line in tables[name]]
    described = {row[0]: row[1].strip() for row in links if len(row) > 1}
    markers = {
        name: Marker(cutoff, lengths.get(name, ()), described.get(name, ""))
        for name, (cutoff,) in sorted(scores.items())
    }
    return Lineage(path, title, markers)


def _numbers(lines: list[str], path: Path, counts: tuple[int, ...]) -> dict[str, tuple[float, ...]]:
    table = {}
    for number, line in enumerate(lines, 1):
        if words := line.split():
            try:
                values = tuple(map(float, words[1:]))
            except ValueError:
                values = ()
            if len(values) not in counts or not all(map(math.isfinite, values)):
                raise file_error(path, number, "damaged: expected a marker and its cutoffs")
            table[words[0]] = values
    return table


def _files(path: Path) -> Iterator[tuple[str, list[str]]]:
    """The lines of each file that matters, with its name within the lineage."""
    with reading(path):
        for name, content in _in_folder(path) if path.is_dir() else _in_archive(path):
            yield (
                name,
                [f"{line}\n" for line in content.decode("utf-8-sig", "replace").splitlines()],
            )


def _in_folder(path: Path) -> Iterator[tuple[str, bytes]]:
    for file in sorted([*path.iterdir(), *path.glob("hmms/*")]):
        if _WANTED.match(name := file.relative_to(path).as_posix()):
            _require_small(file, file.stat().st_size)
            yield name, file.read_bytes()


def _in_archive(path: Path) -> Iterator[tuple[str, bytes]]:
    """Nothing is unpacked to the disk."""
    if path.exists() and not path.is_file():
        raise file_error(path, None, "a lineage is a folder or a .tar.gz file, not a pipe")
    try:
        with tarfile.open(path) as archive:
            for member in archive:
                found = _WANTED.search(member.name)
                if found and member.isfile() and (stream := archive.extractfile(member)):
                    _require_small(path / found[1], member.size)
                    yield found[1], stream.read()
            while archive.fileobj and archive.fileobj.read(1 << 20):
                pass  # gzip's checksum comes after the archive's end.
    except (tarfile.TarError, EOFError, zlib.error) as error:
        cause = "damaged, cut short or no archive; a lineage is a folder or its .tar.gz"
        raise file_error(path, None, cause) from error


def _require_small(path: Path, size: int) -> None:
    if size > _LARGEST_FILE:
        raise file_error(path, None, f"is larger than {_LARGEST_FILE:,} bytes")
