"""Minimum free energies of many sequences or alignments at once; zuker_lanes.c does the work."""

from libc.stdint cimport INT16_MIN, int16_t, int32_t, int64_t, uint8_t

import numpy as np


cdef extern from "zuker.h" nogil:
    enum:
        COLUMN_LIMIT "MAX_COLUMNS"
        ROW_LIMIT "MAX_ROWS"
    ctypedef struct Tables:
        pass
    ctypedef int (*Kernel)(const Tables *, const uint8_t *, int64_t, int, int, int32_t *) noexcept nogil
    Kernel runnable_fold(int level)

cdef tuple LEVELS = ("baseline", "avx2", "avx512")

MAX_COLUMNS = COLUMN_LIMIT
TOO_LARGE = INT16_MIN
INSTRUCTION_SETS = tuple([name for at, name in enumerate(LEVELS) if runnable_fold(at) != NULL])


def fold(const int16_t[::1] tables, const uint8_t[:, :, ::1] alignments, str instruction_set):
    cdef Kernel kernel = runnable_fold(LEVELS.index(instruction_set))
    cdef Py_ssize_t count = alignments.shape[0], rows = alignments.shape[1]
    cdef Py_ssize_t columns = alignments.shape[2]
    cdef int failed
    if kernel == NULL:
        raise ValueError(f"this CPU cannot run {instruction_set}")
    if tables.shape[0] * sizeof(int16_t) != sizeof(Tables):
        raise ValueError("the energy tables do not have the kernel's layout")
    if count * rows * columns == 0:
        return np.zeros(count, np.int32)
    result = np.full(count, INT16_MIN, np.int32)
    cdef int32_t[::1] energies = result
    if rows <= ROW_LIMIT and columns <= COLUMN_LIMIT:
        with nogil:
            failed = kernel(
                <const Tables *> &tables[0], &alignments[0, 0, 0], count, rows, columns, &energies[0]
            )
        if failed:
            raise MemoryError
    return result
