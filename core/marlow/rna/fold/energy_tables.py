"""ViennaRNA's energy parameters, rearranged into the `Tables` of the kernel's zuker.h."""

import re
from functools import cache
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from marlow_kernels.rna.zuker import MAX_COLUMNS

Parameters: TypeAlias = Literal["turner2004", "turner1999"]
_Table: TypeAlias = NDArray[np.int64]

_MAX_LOOP = 30
_NEVER = np.iinfo(np.int16).max
_GENERIC, _ONE_BY_N, _BULGE, _TWO_BY_THREE, _SMALL = range(5)
#: Long loops cost this times the logarithm of their length, in both models.
_LOOP_GROWTH = 107.856
#: The parts of each key: a pair's type, the base after its first and the base before its second.
_TYPE, _AFTER, _BEFORE = np.indices((7, 5, 5)).reshape(3, -1)
_REVERSED = np.array([1, 0, 3, 2, 5, 4, 6])[_TYPE]


class _ParameterFile:
    """One of the files that ViennaRNA holds as text. Reading it changes none of its settings."""

    def __init__(self, parameters: Parameters) -> None:
        import RNA

        sections = getattr(RNA, f"parameter_set_rna_{parameters}").split("\n#")
        self._sections = dict(section.lstrip().partition("\n")[::2] for section in sections)

    def words(self, name: str) -> list[str]:
        return re.sub(r"/\*.*?\*/", "", self._sections[name]).replace("INF", str(_NEVER)).split()

    def table(self, name: str, *shape: int) -> _Table:
        return np.array(self.words(name), np.int64).reshape(shape or -1)


@cache
def energy_tables(parameters: Parameters) -> NDArray[np.int16]:
    """The kernel's tables for 37 C, as one array."""
    file = _ParameterFile(parameters)
    weak_end = int(file.words("Misc")[2]) * (_TYPE > 1)
    _, _, multiloop, _, branch, _ = file.table("ML_params")

    def stem(name: str) -> _Table:
        """A stem's neighbours, keyed from outside it. ViennaRNA lets them only stabilise."""
        where = {"dangle5": (_BEFORE,), "dangle3": (_AFTER,)}.get(name, (_BEFORE, _AFTER))
        energies = file.table(name, 7, *[5] * len(where))[_REVERSED, *where]
        return np.asarray(np.minimum(energies, 0) + weak_end)

    closing = [file.table(f"mismatch_internal{shape}") for shape in ("", "_1n", "_23")]
    closing.insert(_BULGE, weak_end)
    hairpin = file.table("hairpin")
    growth = _LOOP_GROWTH * np.log(np.arange(_MAX_LOOP + 1, MAX_COLUMNS) / _MAX_LOOP)
    fields = [
        np.transpose(closing),
        stem("mismatch_multi") + branch,
        [weak_end, stem("dangle3"), stem("dangle5"), stem("mismatch_exterior")],
        file.table("mismatch_hairpin"),
        np.append(hairpin, hairpin[-1] + growth.astype(int)),
        _special_hairpins(file.words("Triloops"), 5),
        _special_hairpins(file.words("Tetraloops"), 6),
        _special_hairpins(file.words("Hexaloops"), 8),
        *_loop_sizes(file),
        _small_loops(file),
        multiloop,
    ]
    return np.concatenate([np.ravel(field) for field in fields], dtype=np.int16)


def _special_hairpins(words: list[str], length: int) -> _Table:
    energies = np.full(4**length, _NEVER)
    for loop, energy in zip(words[::3], words[1::3], strict=False):
        if len(loop) == length:
            energies[int(loop.translate(str.maketrans("ACGU", "0123")), 4)] = int(energy)
    return energies


def _loop_sizes(file: _ParameterFile) -> list[_Table]:
    """Shapes and size terms by the lengths of a loop's two sides, and the parts of the latter."""
    slope, _, ceiling = file.table("NINIO")
    interior, asymmetry = file.table("internal"), np.minimum(slope * np.arange(31), ceiling)
    short, long = np.sort(np.indices((_MAX_LOOP + 1, _MAX_LOOP + 1)), axis=0)
    shape = np.select(
        [(long <= 2) & (long - short < 2), short == 0, short == 1, (short == 2) & (long == 3)],
        [_SMALL, _BULGE, _ONE_BY_N, _TWO_BY_THREE],
        _GENERIC,
    )
    two_sided = interior.take(short + long, mode="clip") + asymmetry[long - short]
    return [shape, np.where(short, two_sided, file.table("bulge")[long]), interior, asymmetry]


def _small_loops(file: _ParameterFile) -> NDArray[np.int16]:
    """Whole energies, by the lengths of the two sides, the outer key and the inner key."""
    # The loop reads: outer pair, a ... b, inner pair, c ... d.
    outer, a, d, inner, c, b = np.indices((7, 5, 5, 7, 5, 5), sparse=True)
    stack = file.table("stack", 7, 7)[outer, inner]
    two_by_one = file.table("int21", 7, 7, 5, 5, 5)
    loops = np.zeros((3, 3, 7, 5, 5, 7, 5, 5), np.int16)
    loops[0, 0] = stack
    loops[0, 1] = loops[1, 0] = stack + file.table("bulge")[1]
    loops[1, 1] = file.table("int11", 7, 7, 5, 5)[outer, inner, a, d]
    loops[1, 2] = two_by_one[outer, inner, a, c, d]
    loops[2, 1] = two_by_one[inner, outer, c, a, b]
    loops[2, 2] = _two_by_two(file)[outer, inner, a, b, c, d]
    return loops


def _two_by_two(file: _ParameterFile) -> _Table:
    """The file omits unknown bases and pairs, which cost as much as the worst known one."""
    table = file.table("int22", 6, 6, 4, 4, 4, 4)
    for axis in range(6):
        worst = table.max(axis, keepdims=True)
        table = np.concatenate([table, worst] if axis < 2 else [worst, table], axis)
    return table
