"""The letters of a GenBank or EMBL entry: six words of ten on each numbered line."""

from collections.abc import Iterator

from marlow_kernels.letters import numbered

_BLOCK = 10_000 * 60


def _lines(letters: bytes, embl: bool = False) -> Iterator[str]:
    for start in range(0, len(letters), _BLOCK):
        yield numbered(letters[start : start + _BLOCK], start, embl)


def _embl(letters: bytes) -> Iterator[str]:
    import numpy as np

    bases = np.frombuffer(letters, np.uint8)
    a, c, g, t = (np.count_nonzero(bases == base) for base in b"acgt")
    others = len(letters) - a - c - g - t
    yield f"SQ   Sequence {len(letters)} BP; {a} A; {c} C; {g} G; {t} T; {others} other;\n"
    yield from _lines(letters, embl=True)


#: From letters in lower case.
SEQUENCE_LINES = {"genbank": _lines, "embl": _embl}
