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
    RECENT_SPANS = 4096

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
    #: By a tag's length, a bit for each first letter. This turns most other tags away at once.
    cdef unsigned int initials[32]
    cdef Text values[SLOTS]
    # Most rows repeat the words of the row before, and are spared the dictionary.
    cdef Text previous[SLOTS]
    cdef int codes[SLOTS]
    cdef list words
    cdef dict labels, names, genes, by_sequence
    #: Whether a sequence's names are kept after its rows. Few files need that, and it is costly.
    cdef bint remembers

    def __init__(self, slots, remembers):
        cdef bytes tag
        self.remembers = remembers
        if len(slots) > MOST_TAGS:
            raise ValueError("too many tags")
        for tag, slot in slots.items():
            self.tags[self.tag_count] = Text(tag, len(tag))
            self.tag_slots[self.tag_count] = slot
            self.initials[len(tag) & 31] |= 1u << (<int>tag[0] & 31)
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
        """The code of a row's sequence, among whose names those of the row are then sought.

        It is -2 if they have been forgotten.
        """
        cdef int slot
        if not same(seqid, self.previous[SEQID]):
            code = self.code(SEQID, seqid, self.labels, True)
            known = self.by_sequence.get(code, ({}, {}))
            if known is None:
                return -2
            self.names, self.genes = known
            self.by_sequence[code] = known if self.remembers else None
            for slot in range(SEQID):
                self.previous[slot].size = 0
        return self.codes[SEQID]

    cdef inline void note(self, Text tag, Text value) noexcept:
        cdef int i
        if not self.initials[tag.size & 31] >> (tag.at[0] & 31) & 1:
            return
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
    cdef Reader reader = Reader(slots, False)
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
    # Column by column, which is how they are read.
    shapes = (3, np.int64), (10, np.int32), (3, np.int8)
    arrays = *[np.empty((width, room), kind).T for width, kind in shapes], np.empty(room)
    cdef long long[:, :] places = arrays[0]
    cdef int[:, :] codes = arrays[1]
    cdef signed char[:, :] flags = arrays[2]
    cdef double[::1] scores = arrays[3]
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
        if reader.enter(columns[0]) == -2:
            reader, following, line, n = Reader(slots, True), base, 0, 0
            continue
        if same(columns[2], Text(b"exon", 4)):  # These would be most of the words, and tie nothing.
            reader.values[ID].size = 0
        parents = reader.values[TRANSCRIPT if found == GTF else PARENT]
        while True:
            if n == room:
                room *= 2
                arrays = tuple([np.concatenate([each, each]) for each in arrays])
                places, codes, flags, scores = arrays
            places[n, 0], places[n, 1], places[n, 2] = at - base, start - 1, stop
            scores[n] = decimal(columns[5])
            codes[n, 0], codes[n, 1] = line, reader.codes[SEQID]
            codes[n, 2] = reader.code(SOURCE, columns[1], reader.labels, False)
            codes[n, 3] = reader.code(TYPE, columns[2], reader.labels, False)
            codes[n, 4] = end - at
            flags[n, 0] = (columns[6].at[0] == c'+') - (columns[6].at[0] == c'-')
            flags[n, 1] = columns[7].at[0] - c'0' if columns[7].at[0] in b"12" else 0
            flags[n, 2] = 2 if reader.values[RARE].size else mentions_pseudo(columns[8].at, end)
            comma = parents.at + parents.size
            if found == GFF3 and parents.size:
                comma = find(parents.at, comma, c',')
            reader.values[PARENT] = between(parents.at, comma)
            for slot in range(RARE):
                codes[n, 5 + slot] = reader.values[slot].size and reader.name(slot, found == GFF3)
            n += 1
            if comma + 1 >= parents.at + parents.size:
                break
            parents = between(comma + 1, parents.at + parents.size)
    return [each[:n] for each in arrays], reader.words, syntax == GTF


def span_lists(const long long[:] start, const long long[:] end, const Py_ssize_t[:] records,
               const Py_ssize_t[:] first, const Py_ssize_t[:] last):
    cdef list found = [], spans, recent = [None] * RECENT_SPANS
    cdef Py_ssize_t[::1] makers = np.full(RECENT_SPANS, -1, np.intp)
    cdef Py_ssize_t group, i, record, slot, maker
    for group in range(first.shape[0]):
        spans = [None] * (last[group] - first[group])
        for i in range(len(spans)):
            record = records[first[group] + i]
            slot = (31 * start[record] + end[record]) & (RECENT_SPANS - 1)
            maker = makers[slot]
            # Isoforms repeat most spans, and one tuple for all saves much memory.
            if maker < 0 or start[maker] != start[record] or end[maker] != end[record]:
                makers[slot], recent[slot] = record, (start[record], end[record])
            spans[i] = recent[slot]
        found.append(spans)
    return found
