"""Local alignment scores of a profile along a genome. profile_lanes.h has the recurrence."""

import numpy as np

from libc.stdint cimport int8_t, uint8_t


cdef extern from "profile_lanes.h" nogil:
    enum: LANES, TILE, COLUMN
    void scan_lanes(int, const uint8_t*, long, const int8_t*, long, int8_t*, int8_t*)


def peak_scores(const uint8_t[:, ::1] codes, const int8_t[:, ::1] profile, int widest=64):
    """The best score, from 0 to 255, that ends in each 64 rows of each of 64 lanes of codes.

    A row of `profile` has the scores of codes 0 to 7, then those of opening and of extending an
    insertion and a deletion, and is padded to 16. `widest` limits the vectors' bytes.
    """
    cdef long tiles = codes.shape[0] // TILE, columns = profile.shape[0]
    if codes.shape[1] != LANES or codes.shape[0] % TILE or profile.shape[1] != COLUMN:
        raise ValueError("the codes or the profile have the wrong shape")
    found = np.full((tiles, LANES), -128, np.int8)
    cdef int8_t[:, ::1] peaks = found
    cdef int8_t[::1] carried = np.empty(2 * columns * LANES, np.int8)
    if tiles and columns:
        with nogil:
            scan_lanes(widest, &codes[0, 0], tiles, &profile[0, 0], columns, &carried[0], &peaks[0, 0])
    return found.view(np.uint8) ^ 128
