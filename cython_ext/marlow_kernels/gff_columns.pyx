"""Splitting GFF3 and GTF into columns of numbers. It makes Python strings, so it holds the GIL."""

from urllib.parse import unquote

import numpy as np

cimport cython
from libc.math cimport INFINITY, NAN
from libc.string cimport memchr, memcmp

cdef enum:
    ID, PARENT, GENE, FIRST_OTHER, SECOND_OTHER, RARE, TRANSCRIPT, SEQID, SOURCE, TYPE, SLOTS
cdef enum:
    UNKNOWN, GFF3, GTF, ODD
cdef enum:
    MOST_TAGS = 32

cdef struct Text:
    const char* at
    Py_ssize_t size


cdef inline Text between(const char* start, const char* end) noexcept:
    return Text(start, end - start)


cdef inline bint same(Text a, Text b) noexcept:
    return a.size == b.size and memcmp(a.at, b.at, a.size) == 0


cdef inline const char* find(const char* at, const char* end, char letter) noexcept:
    cdef const char* found = <const char*>memchr(at, letter, end - at)
    return found if found else end


cdef inline const char* past_spaces(const char* at, const char* end) noexcept:
    while at < end and at[0] == c' ':
        at += 1
    return at


cdef bint mentions_pseudo(const char* at, const char* end) noexcept:
    at = find(at, end, c'u')
    while end - at >= 3:  # The column follows eight others, so there are bytes before it.
        if memcmp(at - 3, b"pseudo", 6) == 0:
            return True
        at = find(at + 1, end, c'u')
    return False


cdef long long whole(Text text) noexcept:
    """-1 unless it is a few digits."""
    cdef long long value = 0
    cdef Py_ssize_t i
    for i in range(text.size):
        if i == 12 or not c'0' <= text.at[i] <= c'9':
            return -1
        value = 10 * value + text.at[i] - c'0'
    return value


cdef double decimal(Text text) noexcept:
    cdef const char* end = text.at + text.size
    cdef const char* point = find(text.at, end, c'.')
    cdef long long units = whole(between(text.at, point)), rest = 0
    cdef double scale = 1
    if text.size == 1 and point < end:
        return NAN
    if point < end:
        rest = whole(between(point + 1, end))
        for _ in range(end - point - 1):
            scale *= 10
    return INFINITY if units < 0 or rest < 0 else (units * scale + rest) / scale


@cython.final
cdef class Reader:
    cdef Text tags[MOST_TAGS]
    cdef int tag_slots[MOST_TAGS]
    cdef int tag_count
    cdef Text values[SLOTS]
    # Most rows repeat the words of the row before, and are spared the dictionary.
    cdef Text previous[SLOTS]
    cdef int codes[SLOTS]
    cdef list words
    cdef dict labels, names, genes, by_sequence

    def __init__(self, slots):
        cdef bytes tag
        if len(slots) > MOST_TAGS:
            raise ValueError("too many tags")
        for tag, slot in slots.items():
            self.tags[self.tag_count] = Text(tag, len(tag))
            self.tag_slots[self.tag_count] = slot
            self.tag_count += 1
        self.words, self.labels, self.by_sequence = [""], {}, {}

    cdef int code(self, int slot, Text text, dict known, bint escaped) except -1:
        cdef str word
        if not text.size:
            return 0
        if not same(text, self.previous[slot]):
            word = text.at[:text.size].decode("utf-8")
            if escaped:
                word = word.strip()
                if memchr(text.at, c'%', text.size):
                    word = unquote(word)
            found = known.get(word) if word else 0
            if found is None:
                found = known[word] = len(self.words)
                self.words.append(word)
            self.previous[slot], self.codes[slot] = text, found
        return self.codes[slot]

    cdef int name(self, int slot, bint escaped) except -1:
        cdef dict known = self.genes if slot == GENE else self.names
        return self.code(slot, self.values[slot], known, escaped)

    cdef int enter(self, Text seqid) except -1:
        """The code of a row's sequence, among whose names those of the row are then sought."""
        cdef int slot
        if not same(seqid, self.previous[SEQID]):
            code = self.code(SEQID, seqid, self.labels, True)
            self.names, self.genes = self.by_sequence.setdefault(code, ({}, {}))
            for slot in range(SEQID):
                self.previous[slot].size = 0
        return self.codes[SEQID]

    cdef inline void note(self, Text tag, Text value) noexcept:
        cdef int i
        for i in range(self.tag_count):
            if same(tag, self.tags[i]):
                self.values[self.tag_slots[i]] = tag if self.tag_slots[i] == RARE else value
                return

    cdef int attributes(self, const char* at, const char* end) noexcept:
        """Find the values of the wanted tags in column 9, and tell its syntax."""
        cdef const char* mark = at
        cdef const char* stop
        cdef Text tag
        cdef int slot
        for slot in range(SEQID):
            self.values[slot].size = 0
        if at == end or (end - at == 1 and at[0] == c'.'):
            return UNKNOWN
        while mark < end and mark[0] not in b'=;"':
            mark += 1
        if at < mark < end and mark[0] == c'=':
            while at < end:
                at = past_spaces(at, end)
                stop = find(at, end, c';')
                mark = find(at, stop, c'=')
                if at < mark and (mark - 1)[0] == c' ':
                    return ODD
                self.note(between(at, mark), between(min(mark + 1, stop), stop))
                at = stop + 1
            return GFF3
        while at < end:
            mark = at
            while mark < end and mark[0] not in b' ;"':
                mark += 1
            if mark == at or mark == end or mark[0] != c' ':
                return ODD
            tag, at = between(at, mark), past_spaces(mark, end)
            if at < end and at[0] == c'"':
                stop = find(at + 1, end, c'"')
                if stop == end:
                    return ODD
                self.note(tag, between(at + 1, stop))
                stop += 1
            else:
                stop = find(at, find(at, end, c';'), c' ')
                self.note(tag, between(at, stop))
            if stop < end and stop[0] != c';':
                return ODD
            at = past_spaces(min(stop + 1, end), end)
        return ODD if self.values[ID].size or self.values[PARENT].size else GTF


cdef bint split(const char* at, const char* end, Text* columns) noexcept:
    """False unless there are nine columns, none padded or quoted."""
    cdef const char* stop
    cdef int i
    for i in range(9):
        stop = find(at, end, c'\t')
        if (stop == end) != (i == 8) or (stop == at and i < 8):
            return False
        if stop > at and (at[0] == c'"' or not 32 < at[0] < 127):
            return False
        if i < 8 and not 32 < (stop - 1)[0] < 127:
            return False
        columns[i], at = between(at, stop), stop + 1
    return True


def tokenize(bytes text, slots):
    cdef Reader reader = Reader(slots)
    cdef const char* base = text
    cdef const char* last = base + len(text)
    cdef const char* following = base
    cdef const char* at
    cdef const char* end
    cdef const char* comma
    cdef Text columns[9]
    cdef Text parents
    cdef Py_ssize_t n = 0, room = 1
    cdef int line = 0, syntax = UNKNOWN, found, slot
    cdef long long start, stop
    at = find(base, last, c'\n')
    while at < last:
        at, room = find(at + 1, last, c'\n'), room + 1
    arrays = np.empty((room, 4), np.int64), np.empty((room, 12), np.int32), np.empty(room)
    cdef long long[:, ::1] places = arrays[0]
    cdef int[:, ::1] codes = arrays[1]
    cdef double[::1] scores = arrays[2]
    while following < last:
        at = following
        end = find(at, last, c'\n')
        following, line = end + 1, line + 1
        while end > at and (end - 1)[0] == c' ':
            end -= 1
        if (end - at >= 7 and memcmp(at, b"##FASTA", 7) == 0) or (n and at[0] == c'>'):
            break
        if at == end or at[0] == c'#':
            continue
        if not split(at, end, columns) or columns[7].size != 1 or columns[6].size != 1:
            return None
        start, stop = whole(columns[3]), whole(columns[4])
        found = reader.attributes(columns[8].at, end)
        if not 0 < start <= stop or found == ODD or (found and syntax and found != syntax):
            return None
        syntax = found or syntax
        if same(columns[2], Text(b"exon", 4)):  # These would be most of the words, and tie nothing.
            reader.values[ID].size = 0
        parents = reader.values[TRANSCRIPT if found == GTF else PARENT]
        while True:
            if n == room:
                room *= 2
                arrays = tuple([np.concatenate([each, each]) for each in arrays])
                places, codes, scores = arrays
            places[n, 0], places[n, 1] = at - base, end - base
            places[n, 2], places[n, 3] = start - 1, stop
            scores[n] = decimal(columns[5])
            codes[n, 0], codes[n, 1] = line, reader.enter(columns[0])
            codes[n, 2] = reader.code(SOURCE, columns[1], reader.labels, False)
            codes[n, 3] = reader.code(TYPE, columns[2], reader.labels, False)
            codes[n, 4] = (columns[6].at[0] == c'+') - (columns[6].at[0] == c'-')
            codes[n, 5] = columns[7].at[0] - c'0' if columns[7].at[0] in b"12" else 0
            codes[n, 6] = reader.values[RARE].size > 0 or mentions_pseudo(columns[8].at, end)
            comma = parents.at + parents.size
            if found == GFF3 and parents.size:
                comma = find(parents.at, comma, c',')
            reader.values[PARENT] = between(parents.at, comma)
            for slot in range(RARE):
                codes[n, 7 + slot] = reader.values[slot].size and reader.name(slot, found == GFF3)
            n += 1
            if comma + 1 >= parents.at + parents.size:
                break
            parents = between(comma + 1, parents.at + parents.size)
    return arrays[0][:n], arrays[1][:n], arrays[2][:n], reader.words, syntax == GTF
