"""The parser of GFF3, GTF and GFF2. It makes Python objects, so it holds the GIL."""

import re
from urllib.parse import unquote

cimport cython
from libc.string cimport memchr, memcmp

GTF_ESCAPE = re.compile("%(?=22|25|3B|[01][0-9A-F]|7F)")
cdef object GTF_ESCAPED = re.compile(f"{GTF_ESCAPE.pattern}..")

cdef enum:
    GFF3, GTF, GROUP

cdef struct Text:
    const char* at
    Py_ssize_t size

#: A place in column 9, and the pair that was last read.
cdef struct Pairs:
    const char* at
    const char* end
    int syntax
    Text tag, value


cdef inline bint same(Text a, Text b) noexcept:
    return a.size == b.size and memcmp(a.at, b.at, a.size) == 0


cdef inline const char* find(const char* at, const char* end, char letter) noexcept:
    cdef const char* found = <const char*>memchr(at, letter, end - at)
    return found if found else end


cdef inline Text stripped(const char* at, const char* end) noexcept:
    while at < end and at[0] == c' ':
        at += 1
    while at < end and (end - 1)[0] == c' ':
        end -= 1
    return Text(at, end - at)


cdef long long whole(Text text) noexcept:
    """-1 unless it is a few digits."""
    cdef long long value = 0
    cdef Py_ssize_t i
    for i in range(text.size):
        if i == 13 or not c'0' <= text.at[i] <= c'9':
            return -1
        value = 10 * value + text.at[i] - c'0'
    return value


cdef str decoded(Text text, int syntax):
    cdef str word = text.at[:text.size].decode("utf-8")
    if not memchr(text.at, c'%', text.size):
        return word
    return unquote(word) if syntax == GFF3 else GTF_ESCAPED.sub(unescaped, word)


def unescaped(match):
    return unquote(match[0])


cdef list values_in(Text text, int syntax):
    """GFF3 parts them by commas, before they are decoded. GTF repeats the tag."""
    cdef const char* end = text.at + text.size
    cdef const char* comma
    cdef list values = []
    while text.at < end:
        comma = find(text.at, end, c',') if syntax == GFF3 else end
        values.append(decoded(Text(text.at, comma - text.at), syntax))
        text.at = comma + 1
    return values


cdef Pairs pairs_in(const char* at, const char* end) noexcept:
    cdef const char* mark = at
    while mark < end and mark[0] not in b'=;"':
        mark += 1
    if at < mark < end and mark[0] == c'=':
        return Pairs(at, end, GFF3, Text(at, 0), Text(at, 0))
    if end - at == 1 and at[0] == c'.':
        at = end
    return Pairs(at, end, GTF if find(at, end, c' ') < end else GROUP, Text(at, 0), Text(at, 0))


cdef bint advance(Pairs* pairs) noexcept:
    """Read the next tag and its value, if there is one."""
    cdef const char* at = pairs.at
    cdef const char* end = pairs.end
    cdef const char* mark
    while at < end and (at[0] in b' ;' or (at[0] == c'"' and pairs.syntax != GFF3)):
        at += 1
    if at >= end:
        return False
    if pairs.syntax == GFF3:
        pairs.at = find(at, end, c';')
        mark = find(at, pairs.at, c'=')
        pairs.tag, pairs.value = stripped(at, mark), stripped(min(mark + 1, pairs.at), pairs.at)
        return True
    mark = at
    while mark < end and mark[0] not in b' ;"':
        mark += 1
    pairs.tag = Text(at, mark - at)
    if pairs.syntax == GROUP and end - mark <= 2:
        pairs.tag, pairs.value, pairs.at = Text(b"group", 5), pairs.tag, end
        return True
    at = stripped(mark, end).at
    if at < end and at[0] == c'"' and find(at + 1, end, c'"') < end:
        mark = find(at + 1, end, c'"')
        pairs.value, pairs.at = Text(at + 1, mark - at - 1), mark + 1
    else:
        pairs.at = find(at, find(at, end, c';'), c' ')
        pairs.value = Text(at, pairs.at - at)
    return True


@cython.final
@cython.no_gc
cdef class GffRow:
    cdef readonly str seqid, source, type, strand
    cdef public str scope
    cdef public tuple parents
    cdef readonly int line, phase
    cdef readonly long long start, end
    # Most of a row is never asked for, and waits in its file's text.
    cdef bytes file
    cdef const char* at
    cdef int ninth, size
    cdef str _text
    cdef dict _tags

    cdef inline Pairs pairs(self) noexcept:
        return pairs_in(self.at + self.ninth, self.at + self.size)

    @property
    def span(self):
        return self.start, self.end

    @property
    def text(self):
        return self.decoded_text()

    cdef str decoded_text(self):
        if self._text is None:
            has_end = self.at[self.size] == c'\n'  # Bytes end in a zero, so this can be read.
            text = self.at[:self.size + has_end].decode("utf-8")
            self._text = text if has_end else text + "\n"
        return self._text

    @property
    def score(self):
        return self.at[:self.ninth].decode("utf-8").split("\t")[5]

    @property
    def is_gff3(self):
        return self.pairs().syntax == GFF3

    @property
    def id(self):
        cdef Pairs pairs = self.pairs()
        while advance(&pairs):
            if same(pairs.tag, Text(b"ID", 2)):
                return decoded(pairs.value, pairs.syntax)
        return ""

    @property
    def tags(self):
        cdef Pairs pairs = self.pairs()
        if self._tags is None:
            tags = {}
            while advance(&pairs):
                tags[decoded(pairs.tag, GFF3)] = decoded(pairs.value, pairs.syntax)
            self._tags = tags
        return self._tags

    @property
    def attributes(self):
        return attributes(self.pairs())


cdef dict attributes(Pairs pairs):
    cdef dict found = {}
    while advance(&pairs):
        if pairs.value.size:
            values = values_in(pairs.value, pairs.syntax)
            if (earlier := found.setdefault(decoded(pairs.tag, GFF3), values)) is not values:
                earlier += values
    return found


def attributes_in(str line not None):
    cdef bytes ninth = line[line.rfind("\t") + 1:].rstrip("\r\n").encode()
    cdef Pairs pairs = pairs_in(ninth, <const char*>ninth + len(ninth))
    return attributes(pairs), pairs.syntax == GFF3


@cython.final
cdef class Parser:
    cdef object type_name
    # Most rows repeat the words of the row before, and share its strings.
    cdef GffRow last
    cdef Text columns[9]
    cdef Text parents, scope
    cdef dict types

    def __init__(self, type_name):
        self.type_name, self.types, self.last = type_name, {}, GffRow.__new__(GffRow)

    cdef GffRow parse(self, bytes file, const char* at, const char* end, int line, bint strict):
        cdef GffRow row = GffRow.__new__(GffRow), last = self.last
        cdef Text columns[9]
        cdef Text parents = Text(at, 0), scope = parents, transcript = parents
        cdef bint has_id = False, follows = last.line > 0
        cdef const char* stop
        cdef int i
        row.file, row.at, row.size, row.line = file, at, end - at, line
        for i in range(9):
            stop = find(at, end, c'\t')
            if (stop == end) != (i == 8):
                return None
            columns[i] = Text(at, stop - at)
            if strict and at < stop and (at[0] == c'"' or not 32 < at[0] < 127):
                return None
            if strict and i < 8 and (at == stop or not 32 < (stop - 1)[0] < 127):
                return None
            at = stop + 1
        row.start, row.end = whole(columns[3]) - 1, whole(columns[4])
        if strict and not 0 <= row.start < row.end <= 1_000_000_000_000:
            return None
        row.ninth = columns[8].at - row.at
        row.seqid = last.seqid if follows and same(columns[0], self.columns[0]) else decoded(columns[0], GFF3)
        row.source = last.source if follows and same(columns[1], self.columns[1]) else word(columns[1])
        row.type = last.type if follows and same(columns[2], self.columns[2]) else self.named(word(columns[2]))
        row.strand = word(columns[6])
        if columns[7].at[0] in b"12" and (columns[7].size == 1 or columns[7].at[1] == c'.'):
            row.phase = columns[7].at[0] - c'0'

        cdef Pairs pairs = row.pairs()
        while not parents.size and advance(&pairs):
            if same(pairs.tag, Text(b"Parent", 6)):
                parents, scope.size = pairs.value, 0
            elif same(pairs.tag, Text(b"gene_id", 7)):
                scope = pairs.value
            elif same(pairs.tag, Text(b"transcript_id", 13)):
                transcript = pairs.value
            has_id = has_id or same(pairs.tag, Text(b"ID", 2))
        parents = parents if parents.size or has_id else transcript
        row.scope = last.scope if follows and same(scope, self.scope) else decoded(scope, pairs.syntax)
        if follows and same(parents, self.parents):
            row.parents = last.parents
        else:
            row.parents = tuple([each.strip() for each in values_in(parents, pairs.syntax) if each])
        self.last, self.columns, self.parents, self.scope = row, columns, parents, scope
        return row

    cdef str named(self, str kind):
        if (found := self.types.get(kind)) is None:
            found = self.types[kind] = self.type_name(kind)
        return found

    def row(self, bytes text, int line):
        cdef const char* at = text
        if (row := self.parse(text, at, at + len(text), line, False)) is None:
            raise ValueError("expected the 9 columns of GFF3 or GTF")
        return row

    def rows(self, bytes text, int line):
        cdef const char* at = text
        cdef const char* last = at + len(text)
        cdef const char* end
        cdef Text row
        cdef list rows = []
        while at < last:
            end, line = find(at, last, c'\n'), line + 1
            row, at = stripped(at, end), end + 1
            if (row.size >= 7 and memcmp(row.at, b"##FASTA", 7) == 0) or (rows and row.at[0] == c'>'):
                break
            if row.size and row.at[0] != c'#':
                if (parsed := self.parse(text, row.at, row.at + row.size, line, True)) is None:
                    return None
                rows.append(parsed)
        return rows


cdef inline str word(Text text):
    return text.at[:text.size].decode("utf-8")


def cuts(bytes text):
    cdef const char* first = text
    cdef const char* at = first
    cdef const char* last = at + len(text)
    cdef const char* end
    cdef Text name, before = Text(at, 0)
    cdef int line = 0
    cdef dict starts = {}
    while at < last and at[0] != c'>':
        end = find(at, last, c'\n')
        name = Text(at, find(at, find(at, end, c'\t'), c' ') - at)
        if at < end and at[0] != c'#' and not same(name, before):
            start = at - first, line
            if not c'"' < at[0] < 127 or starts.setdefault(decoded(name, GFF3), start) != start:
                return []
            before = name
        at, line = end + 1, line + 1
    return list(starts.values())[1:]


def orphans_in(list rows):
    cdef GffRow row
    return [row for row in rows if not row.parents]


def by_type(list rows):
    cdef GffRow row
    cdef dict found = {}
    for row in rows:
        add(found, row.type, row)
    return found


cdef inline add(dict groups, object key, object item):
    if (alike := groups.get(key)) is None:
        groups[key] = [item]
    else:
        (<list>alike).append(item)


def by_parent(list rows):
    cdef GffRow row
    cdef dict found = {}, kinds = None
    cdef tuple key = (None, None, None)
    for row in rows:
        for parent in row.parents:
            if not (parent is key[1] and row.seqid is key[0] and row.scope is key[2]):
                key = row.seqid, parent, row.scope
                if (kinds := found.get(key)) is None:
                    kinds = found[key] = {}
            add(kinds, row.type, row)
    return found


@cython.final
cdef class Tags:
    cdef tuple names, encoded
    #: By a tag's length, a bit for each first letter. This turns most other tags away at once.
    cdef unsigned int initials[32]

    def __init__(self, *names):
        self.names, self.encoded = names, tuple([name.encode() for name in names])
        for name in names:
            self.initials[len(name) & 31] |= 1u << (<int>ord(name[0]) & 31)

    def of(self, list rows):
        cdef GffRow row
        cdef Pairs pairs
        cdef Text last = Text(b"", 0)
        cdef bytes tag
        cdef dict found = {}
        cdef Py_ssize_t i, before = -1
        for row in rows:
            pairs = row.pairs()
            while advance(&pairs):
                if not (pairs.value.size and self.initials[pairs.tag.size & 31] >> (pairs.tag.at[0] & 31) & 1):
                    continue
                for i in range(len(self.names)):
                    tag = <bytes>self.encoded[i]
                    if same(pairs.tag, Text(tag, len(tag))) and not (i == before and same(pairs.value, last)):
                        add(found, self.names[i], decoded(pairs.value, pairs.syntax))
                        before, last = i, pairs.value
        for values in found.values():
            if len(<list>values) > 1:
                values[:] = dict.fromkeys(values)
        return found


def strands_of(*groups):
    cdef GffRow row
    cdef set found = set()
    for rows in groups:
        for row in <list>rows:
            found.add(row.strand)
    return found


def in_order(list rows):
    cdef GffRow row
    rows = ascending(rows, "")
    return rows, spans_of(rows), [row.phase for row in rows]


cdef list ascending(list rows, str strand):
    cdef GffRow row
    cdef list own = [row for row in rows if not strand or row.strand == strand]
    if ascends(own):
        return own
    own.reverse()
    if ascends(own):
        return own
    firsts = {row.span: row for row in own}
    return [firsts[span] for span in sorted(firsts)]


cdef bint ascends(list rows):
    cdef Py_ssize_t i
    for i in range(1, len(rows)):
        if (<GffRow>rows[i]).start <= (<GffRow>rows[i - 1]).start:
            return False
    return True


def spans_on(list rows, str strand, types=None):
    cdef GffRow row
    if types is not None:
        rows = [row for row in rows if row.type in types]
    return spans_of(ascending(rows, strand))


def spans_by_type(dict kinds, types, str strand):
    return [spans_of(ascending(kinds[kind], strand)) if kind in kinds else [] for kind in types]


# Isoforms repeat most spans, and one tuple for all saves much memory.
cdef list RECENT = [None] * 256
cdef long long RECENT_ENDS[256][2]


cdef list spans_of(list rows):
    cdef GffRow row
    cdef list spans = []
    cdef int slot
    for row in rows:
        slot = (31 * row.start + row.end) & 255
        if RECENT[slot] is None or RECENT_ENDS[slot][0] != row.start or RECENT_ENDS[slot][1] != row.end:
            RECENT[slot] = row.start, row.end
            RECENT_ENDS[slot][0], RECENT_ENDS[slot][1] = row.start, row.end
        spans.append(RECENT[slot])
    return spans


def texts_of(list rows):
    cdef GffRow row
    return tuple([row.decoded_text() for row in rows])


def dealt(list rows, set parts, dict owners, Py_ssize_t count, choose):
    cdef GffRow row, last = None
    cdef list hands = [[] for _ in range(count + 1)], found = None
    cdef Py_ssize_t hand
    for row in rows:
        is_part = row.type in parts
        if not (is_part and last is not None and akin(row, last)):
            found = None if is_part else owners.get((row.seqid, row.id))
            found = found or owners.get((row.seqid, row.parents[0] if row.parents else row.scope))
        last = row if is_part else None
        hand = found[0] if found and len(found) == 1 else choose(row, found)
        if not 0 <= hand <= count:
            raise IndexError(hand)
        (<list>hands[hand]).append(row)
    return hands


cdef inline bint akin(GffRow one, GffRow other):
    return one.parents == other.parents and one.seqid == other.seqid and one.scope == other.scope
