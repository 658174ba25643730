"""The letters of a GenBank or EMBL entry: six words of ten on each numbered line."""

from collections.abc import Iterator, Sequence

import numpy as np

_WORD, _LINE = 10, 60
_BLOCK = 10_000 * _LINE


def _genbank(letters: bytes) -> Iterator[str]:
    for start, lines in _blocks(letters):
        lines[-1] = lines[-1].rstrip()
        yield _filled(b"%9d%s\n", range(start + 1, len(letters) + 1, _LINE)[: len(lines)], lines)


def _embl(letters: bytes) -> Iterator[str]:
    bases = np.frombuffer(letters, np.uint8)
    a, c, g, t = (np.count_nonzero(bases == base) for base in b"acgt")
    others = len(letters) - a - c - g - t
    yield f"SQ   Sequence {len(letters)} BP; {a} A; {c} C; {g} G; {t} T; {others} other;\n"
    for start, lines in _blocks(letters):
        end = min(start + _BLOCK, len(letters))
        yield _filled(b"    %s%10d\n", lines, [*range(start + _LINE, end, _LINE), end])


def _blocks(letters: bytes) -> Iterator[tuple[int, list[bytes]]]:
    """Lines of one width, with a space before each word; and the place of their first letter."""
    for start in range(0, len(letters), _BLOCK):
        block = letters[start : start + _BLOCK]
        block += b" " * (-len(block) % _LINE)
        words = np.full((len(block) // _WORD, 1 + _WORD), ord(" "), np.uint8)
        words[:, 1:] = np.frombuffer(block, np.uint8).reshape(-1, _WORD)
        yield start, words.ravel().view(f"S{_LINE + _LINE // _WORD}").tolist()


def _filled(line: bytes, left: Sequence[object], right: Sequence[object]) -> str:
    return b"".join([line % pair for pair in zip(left, right, strict=True)]).decode()


#: From letters in lower case.
SEQUENCE_LINES = {"genbank": _genbank, "embl": _embl}
