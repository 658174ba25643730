"""Reading the bytes of a file, compressed or not, and noticing if it was cut short."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from xopen import xopen

from marlow_kernels.letters import line_ends

#: The suffixes of compressed files.
COMPRESSED = ".gz", ".bgz", ".bz2", ".xz", ".zst"
_LARGEST_BLOCK = 1 << 16
#: The header of a block of bgzip or BAM. It ends with the block's size, less one.
_BLOCK = re.compile(rb"\x1f\x8b\x08\x04.{6}\x06\x00BC\x02\x00(..)", re.DOTALL)
_CUT_SHORT = "damaged or cut short"
_NO_END = f"{_CUT_SHORT}: it lacks its end-of-file block"


class Unpacked(io.BufferedIOBase):
    """The bytes of a file. It shows the first few ahead, and knows the line that it has reached."""

    def __init__(self, stream: BinaryIO, digest: Any) -> None:
        self._stream, self._digest = stream, digest
        self.head = self._unread = self._unpack(512)
        #: Where the latest block starts.
        self.line = 1
        self._latest = b""

    def readable(self) -> bool:
        return True

    def read(self, size: int | None = -1) -> bytes:
        self.line += line_ends(self._latest)
        self._latest, self._unread = self._unread + self._unpack(size or -1), b""
        return self._latest

    read1 = read

    def _unpack(self, size: int) -> bytes:
        try:
            data = self._stream.read(size)
        except MemoryError:
            raise
        except Exception as error:  # Each decompressor has an error class of its own.
            raise OSError(
                _NO_END if error.args == (_NO_END,) else f"{_CUT_SHORT}: {error}"
            ) from error
        if self._digest:
            self._digest.update(data)
        return data


@contextmanager
def unpacking(path: Path, digest: Any = None) -> Iterator[Unpacked]:
    """Open a file or a pipe. `digest`, from `hashlib`, is fed what is read."""
    with path.open("rb") as file:
        if path.is_file():  # Its end can be seen before any work is done.
            size = os.fstat(file.fileno()).st_size
            if not size and path.suffix in (*COMPRESSED, ".bam", ".cram"):
                raise OSError(f"{_CUT_SHORT}: it is empty")
            head = file.read(5)
            file.seek(max(size - _LARGEST_BLOCK, 0))
            _require_end(head, file.read(_LARGEST_BLOCK))
            file.seek(0)
        with xopen(io.BufferedReader(_Watched(file)), "rb", threads=0) as stream:
            yield Unpacked(stream, digest)


class _Watched(io.RawIOBase):
    """Keeps the last bytes of a stream, to check them when it ends."""

    def __init__(self, stream: io.BufferedReader) -> None:
        self._stream, self._tail = stream, bytearray()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if count := self._stream.readinto(buffer):
            self._tail += memoryview(buffer)[:count][-_LARGEST_BLOCK:]
            del self._tail[:-_LARGEST_BLOCK]
        else:
            _require_end(b"", bytes(self._tail))
        return count


def _require_end(head: bytes, tail: bytes) -> None:
    """bgzip, BAM and CRAM can be cut between blocks, which no decompressor notices."""
    if head == b"CRAM\3" and b"\xe0EOF" not in tail[-38:]:
        raise OSError(_NO_END)
    for block in _BLOCK.finditer(tail):
        is_last = block.start() + int.from_bytes(block[1], "little") + 1 == len(tail)
        if is_last and any(tail[-4:]):  # The size of its content; the end is an empty block.
            raise OSError(_NO_END)
