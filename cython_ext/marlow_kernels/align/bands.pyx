"""Aligning two sequences within a band, with gaps and with jumps over what does not align."""

from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t

import numpy as np

cdef enum:
    OPEN = 8
    EXTEND = 2
    JUMP = 40
    NONE = -(1 << 29)

# A cell's trace. Where its best alignment ends: in a pair, or a gap in the query or in the target.
cdef enum:
    PAIR = 0
    ACROSS = 1
    DOWN = 2
    STATE = 3
    # The pair comes after a jump, and each gap is longer than one.
    JUMPED = 4
    ACROSS_ON = 8
    DOWN_ON = 16
    # The best that ends anywhere up to here ends further up, or further left.
    ABOVE = 32
    LEFT = 64
    # Only as states of the way back.
    BEST = 4
    ANYWHERE = 5


def aligned(
    const uint8_t[::1] query,
    const uint8_t[::1] target,
    const int64_t[::1] low,
    const int64_t[::1] high,
    const int8_t[:, ::1] scores,
):
    cdef Py_ssize_t rows = query.shape[0], columns = target.shape[0]
    lows, highs = np.asarray(low), np.asarray(high)
    if not rows == len(lows) == len(highs):
        raise ValueError("each letter of the query needs a band")
    found = np.full(rows, -1, np.int64)
    if not rows:
        return 0, found
    if lows[0] < 0 or highs[rows - 1] > columns or (lows >= highs).any():
        raise ValueError("each band must hold some of the target, and nothing else")
    if (np.diff(lows) < 0).any() or (np.diff(highs) < 0).any():
        raise ValueError("the bands must not move back")
    if np.max(query) >= scores.shape[0] or np.max(target) >= scores.shape[1]:
        raise ValueError("each letter needs its scores")
    cdef int64_t[::1] first = np.append(0, np.cumsum(highs - lows)), place = found
    cdef uint8_t[::1] trace = np.empty(first[rows], np.uint8)
    cdef int32_t[:, ::1] above = np.zeros((columns + 1, 3), np.int32)
    cdef int32_t score
    with nogil:
        score = _fill(query, target, low, high, scores, first, &above[1, 0], trace)
        _trace_back(low, high, first, trace, place)
    return score, found


cdef int32_t _fill(
    const uint8_t[::1] query,
    const uint8_t[::1] target,
    const int64_t[::1] low,
    const int64_t[::1] high,
    const int8_t[:, ::1] scores,
    const int64_t[::1] first,
    int32_t* above,
    uint8_t[::1] trace,
) noexcept nogil:
    """`above` has three scores for each column from -1 on: best, down and anywhere.

    pair     = letters + max(best, anywhere - JUMP) of the cell up and left
    across   = max(best - OPEN, across - EXTEND) of the cell on the left; down, of that above
    best     = max(pair, across, down)
    anywhere = max(best, anywhere above, anywhere on the left)
    """
    cdef Py_ssize_t i, j, filled = 0
    cdef int32_t corner, corner_anywhere, best, across, down, anywhere = 0, pair, up, up_anywhere
    cdef int32_t* column
    cdef const int8_t* letters
    cdef uint8_t* out
    cdef uint8_t way
    for i in range(query.shape[0]):
        for j in range(filled, high[i]):
            above[3 * j], above[3 * j + 1], above[3 * j + 2] = NONE, NONE, anywhere
        filled, column, letters = high[i], above + 3 * (low[i] - 1), &scores[query[i], 0]
        corner = column[0] if i and low[i] > low[i - 1] else NONE
        corner_anywhere = anywhere = column[2]
        best, across, out = NONE, NONE, &trace[first[i]]
        for j in range(low[i], high[i]):
            column += 3
            up, up_anywhere = column[0], column[2]
            way = JUMPED * (corner_anywhere - JUMP > corner)
            pair = max(corner, corner_anywhere - JUMP) + letters[target[j]]
            way |= ACROSS_ON * (across - EXTEND >= best - OPEN)
            across = max(across - EXTEND, best - OPEN)
            way |= DOWN_ON * (column[1] - EXTEND >= up - OPEN)
            down = max(column[1] - EXTEND, up - OPEN)
            best = max(pair, across, down)
            way |= (best > pair) << (down > across)
            way |= (best <= max(anywhere, up_anywhere)) * (ABOVE << (anywhere > up_anywhere))
            anywhere = max(anywhere, up_anywhere, best)
            column[0], column[1], column[2], out[j - low[i]] = best, down, anywhere, way
            corner, corner_anywhere = up, up_anywhere
    return anywhere


cdef void _trace_back(
    const int64_t[::1] low,
    const int64_t[::1] high,
    const int64_t[::1] first,
    const uint8_t[::1] trace,
    int64_t[::1] place,
) noexcept nogil:
    cdef Py_ssize_t i = low.shape[0] - 1, j = high[i] - 1
    cdef int state = ANYWHERE
    cdef uint8_t way
    while i >= 0:
        j = min(j, high[i] - 1)
        way = trace[first[i] + j - low[i]] if j >= low[i] else ABOVE
        if state == ANYWHERE:
            if way & ABOVE:
                i -= 1
            elif way & LEFT:
                j -= 1
            else:
                state = BEST
        elif state == BEST:
            state = way & STATE
        elif state == PAIR:
            place[i], state = j, ANYWHERE if way & JUMPED else BEST
            i, j = i - 1, j - 1
        elif state == ACROSS:
            j, state = j - 1, ACROSS if way & ACROSS_ON else BEST
        else:
            i, state = i - 1, DOWN if way & DOWN_ON else BEST
