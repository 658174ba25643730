"""Counting a genome's words in a table of fixed size (a count-min sketch with two cells a word)."""

from libc.stdint cimport int64_t, uint8_t, uint64_t

import numpy as np

cdef extern from *:
    void __builtin_prefetch(const void*) noexcept nogil

cdef enum:
    UNKNOWN = 4
    MOST = 255
    # The table is far larger than the cache, so cells are asked for so many words ahead.
    AHEAD = 24


cdef inline uint64_t scrambled(uint64_t word) noexcept nogil:
    word = (word + 1) * 0x9E3779B97F4A7C15ULL
    word = (word ^ (word >> 32)) * 0xD6E8FEB86659FD93ULL
    return word ^ (word >> 32)


def sampled_words(const uint8_t[::1] bases, int width, uint64_t one_in):
    if not 0 < width < 32 or one_in == 0:
        raise ValueError("a word has 1 to 31 bases, and some must be chosen")
    cdef Py_ssize_t i, found = 0, known = 0
    cdef uint64_t base, word, forward = 0, backward = 0
    cdef uint64_t whole = (1ULL << 2 * width) - 1, limit = 0xFFFFFFFFFFFFFFFFULL // one_in
    starts, words = np.empty(bases.shape[0], np.int64), np.empty(bases.shape[0], np.uint64)
    cdef int64_t[::1] start_of = starts
    cdef uint64_t[::1] word_of = words
    with nogil:
        for i in range(bases.shape[0]):
            base = bases[i]
            known = known + 1 if base < UNKNOWN else 0
            forward = (forward << 2 | base & 3) & whole
            backward = backward >> 2 | (3 - (base & 3)) << 2 * (width - 1)
            word = min(forward, backward)
            start_of[found], word_of[found] = i + 1 - width, word
            found += (known >= width) & (scrambled(word) <= limit)
    return starts[:found].copy(), words[:found].copy()


cdef inline uint64_t cell(uint64_t word, int which, uint64_t cells) noexcept nogil:
    # Salted, since the plain hashes of the chosen words are all small.
    return ((scrambled(~word) >> 32 * which) & 0xFFFFFFFFULL) * cells >> 32


cdef inline void ask_for(const uint8_t* table, uint64_t word, uint64_t cells) noexcept nogil:
    __builtin_prefetch(table + cell(word, 0, cells))
    __builtin_prefetch(table + cell(word, 1, cells))


def add(uint8_t[::1] table, const uint64_t[::1] words):
    cdef Py_ssize_t i
    cdef int which
    cdef uint64_t at, cells = _size(table)
    with nogil:
        for i in range(words.shape[0]):
            ask_for(&table[0], words[min(i + AHEAD, words.shape[0] - 1)], cells)
            for which in range(2):
                at = cell(words[i], which, cells)
                table[at] += table[at] < MOST


def counts(const uint8_t[::1] table, const uint64_t[::1] words):
    cdef Py_ssize_t i
    cdef uint64_t cells = _size(table)
    found = np.empty(words.shape[0], np.uint8)
    cdef uint8_t[::1] count_of = found
    with nogil:
        for i in range(words.shape[0]):
            ask_for(&table[0], words[min(i + AHEAD, words.shape[0] - 1)], cells)
            count_of[i] = min(table[cell(words[i], 0, cells)], table[cell(words[i], 1, cells)])
    return found


cdef uint64_t _size(const uint8_t[::1] table) except 0:
    if not 0 < table.shape[0] <= 0xFFFFFFFFLL:
        raise ValueError("the table must have between 1 and 2**32 - 1 cells")
    return table.shape[0]
