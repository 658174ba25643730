"""What recurs close by in one sequence: longer stretches, and units of a few bases."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

import numpy as np

cdef enum:
    WORD = 12
    HASH_BITS = 17
    # An extension ends when it has fallen so far below its best, or has gone so far.
    DROP = 12
    REACH = 1000
    # Extensions earn so many steps for each base, and can save up so many.
    STEPS = 8
    SAVINGS = 20000

cdef enum:
    LONGEST_UNIT = 7
    SEED = 7
    MATCH = 2
    MISMATCH = 5
    INDEL = 7
    UNIT_DROP = 20


def self_matches(
    const uint8_t[::1] codes, int nearest, int farthest, int mismatch, int least_score
):
    cdef Py_ssize_t count = codes.shape[0], i, j, distance, left, right, known = 0, made = 0
    if not 0 < nearest <= farthest or count >= 2**31 or least_score < WORD or mismatch < 0:
        raise ValueError("the distances, the scores or the length are out of range")
    # Matches are paid for in steps, which bounds their number.
    found = np.empty(((STEPS * count + SAVINGS) // least_score + 2, 4), np.int32)
    cdef int32_t[:, ::1] out = found
    cdef int32_t[::1] last = np.full(1 << HASH_BITS, -1 - farthest, np.int32)
    cdef int32_t[::1] before = np.empty(count, np.int32), done = np.zeros(farthest + 1, np.int32)
    cdef uint32_t[::1] words = np.empty(count, np.uint32)
    cdef uint32_t word = 0, slot
    cdef int64_t steps = SAVINGS
    cdef int score
    cdef const uint8_t* at
    with nogil:
        for i in range(count):
            steps = min(steps + STEPS, SAVINGS)
            known = known + 1 if codes[i] < 4 else 0
            word = (word << 2 | codes[i] & 3) & ((1 << 2 * WORD) - 1)
            if known < WORD:
                continue
            slot = <uint32_t>(word * 2654435761U) >> (32 - HASH_BITS)
            j = last[slot]
            words[i], before[i], last[slot] = word, j, i
            while i - j <= farthest and words[j] != word:
                j = before[j]
            distance = i - j
            if not nearest <= distance <= farthest or j - WORD + 1 < done[distance] or steps <= 0:
                continue
            at, score = &codes[j], WORD
            left = _ungapped(
                at - WORD, distance, -1, j - WORD + 1 - done[distance], mismatch, &score
            )
            right = _ungapped(at + 1, distance, 1, count - i - 1, mismatch, &score)
            done[distance] = j + 1 + right
            steps -= left + WORD + right
            if score >= least_score:
                out[made, 0], out[made, 1] = j - WORD + 1 - left, j + 1 + right
                out[made, 2], out[made, 3] = distance, score
                made += 1
    return found[:made].astype(np.int64)


cdef inline Py_ssize_t _ungapped(
    const uint8_t* at, Py_ssize_t distance, int step, Py_ssize_t room, int mismatch, int* total
) noexcept nogil:
    """The length of the best extension, whose score is added to `total`."""
    cdef Py_ssize_t n, length = 0
    cdef int score = 0, best = 0
    for n in range(min(room, REACH)):
        score += ((at[0] == at[distance]) & (at[0] < 4)) * (1 + mismatch) - mismatch
        if score > best:
            best, length = score, n + 1
        elif score < best - DROP:
            break
        at += step
    total[0] += best
    return length


def unit_runs(const uint8_t[::1] codes, int least_score):
    cdef Py_ssize_t count = codes.shape[0], i, left, right, known = 0
    cdef int64_t[::1] done = np.zeros(2 << 2 * LONGEST_UNIT, np.int64)
    cdef uint64_t word = 0, unit, turned, mask
    cdef int period, _turn, score
    found = []
    with nogil:
        for i in range(count):
            known = known + 1 if codes[i] < 4 else 0
            word = word << 2 | codes[i] & 3
            for period in range(1, LONGEST_UNIT + 1):
                if not (word ^ word >> 2 * period) & ((1 << 2 * SEED) - 1):
                    break
            else:
                continue
            if known < period + SEED:
                continue
            mask = (1 << 2 * period) - 1
            unit = turned = word & mask
            for _turn in range(1, period):
                turned = (turned << 2 | turned >> 2 * (period - 1)) & mask
                unit = min(unit, turned)
            unit += mask + 1
            if i + 1 - period - SEED < done[unit]:
                continue
            # The first unit earns nothing: any bases would do.
            score, left = MATCH * SEED, i + 1 - period - SEED
            left -= _around(&codes[left] - 1, -1, left - done[unit], period, &score)
            right = i + 1 + _around(&codes[i] + 1, 1, count - i - 1, period, &score)
            done[unit] = right
            if score >= least_score:
                with gil:
                    found.append((left, right, unit, score))
    return np.array(found, np.int64).reshape(-1, 4)


cdef Py_ssize_t _around(
    const uint8_t* at, int step, Py_ssize_t room, int period, int* total
) noexcept nogil:
    """As `_ungapped`, but with gaps, and round and round the unit that lies just behind `at`."""
    # A row has the best score for each letter of the unit that may come next.
    cdef int row[LONGEST_UNIT]
    cdef int paired[LONGEST_UNIT]
    cdef uint8_t unit[LONGEST_UNIT]
    cdef int k, score, top, best = 0
    cdef Py_ssize_t n, length = 0
    for k in range(period):
        unit[k], row[k] = at[(k - period) * step], -INDEL * k
    for n in range(room):
        for k in range(period):
            paired[k] = row[k] + (MATCH if at[0] == unit[k] else -MISMATCH)
        top = score = row[0] = max(paired[period - 1], row[0] - INDEL)
        for k in range(1, period):
            score = row[k] = max(paired[k - 1], row[k] - INDEL, score - INDEL)
            top = max(top, score)
        for k in range(period - 1):
            score = row[k] = max(row[k], score - INDEL)
        if top > best:
            best, length = top, n + 1
        elif top < best - UNIT_DROP:
            break
        at += step
    total[0] += best
    return length
