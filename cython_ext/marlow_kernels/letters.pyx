"""Loops over the letters of a whole genome, as it is read and written."""

from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.string cimport memchr, memcpy, memset

cdef extern from "Python.h":
    str PyUnicode_New(Py_ssize_t size, Py_UCS4 largest)
    Py_UCS4 PyUnicode_MAX_CHAR_VALUE(str text)
    Py_ssize_t PyUnicode_CopyCharacters(str to, Py_ssize_t at, str of, Py_ssize_t start, Py_ssize_t most) except -1
    int PyUnicode_WriteChar(str to, Py_ssize_t at, Py_UCS4 letter) except -1


def line_ends(bytes text not None):
    cdef const char* at = text
    cdef Py_ssize_t size = len(text), done = 0, count = 0, i
    cdef unsigned char some
    with nogil:
        while done < size:
            some = 0  # Sums of single bytes are the quickest.
            for i in range(done, min(done + 240, size)):
                some += at[i] == c'\n'
            count += some
            done += 240
    return count


def unwrapped(bytes text not None):
    cdef const char* at = text
    cdef const char* last = at + len(text)
    cdef const char* end
    cdef bytes letters = PyBytes_FromStringAndSize(NULL, len(text) - line_ends(text))
    cdef char* out = letters
    with nogil:
        while at < last:
            end = <const char*>memchr(at, c'\n', last - at)
            end = end if end else last
            memcpy(out, at, end - at)
            out += end - at
            at = end + 1
    return letters


def is_plain(bytes letters not None):
    cdef const unsigned char* at = letters
    cdef Py_ssize_t size = len(letters), i
    cdef unsigned char low, a, c, g, t, n, other = 0
    with nogil:
        for i in range(size):  # Only in this form do compilers take many letters at a time.
            low = at[i] | 32
            a, c, g, t, n = low ^ c'a', low ^ c'c', low ^ c'g', low ^ c't', low ^ c'n'
            other |= min(a, c, g, t, n)
    return not other


def wrapped(str letters not None, Py_ssize_t width):
    if width < 1:
        raise ValueError("a line needs a letter")
    cdef Py_ssize_t count = len(letters), lines = (count + width - 1) // width, line, start, size
    text = PyUnicode_New(count + lines, PyUnicode_MAX_CHAR_VALUE(letters))
    for line in range(lines):
        start = line * width
        size = PyUnicode_CopyCharacters(text, start + line, letters, start, width)
        PyUnicode_WriteChar(text, start + line + size, "\n")
    return text


cdef enum:
    WORD = 10
    LINE = 60
    #: Of a line's words, each with the space before it.
    WORDS = LINE + LINE // WORD
    #: With room for any number.
    LONGEST = WORDS + 32


def numbered(const unsigned char[::1] letters, unsigned long long before, bint embl):
    cdef Py_ssize_t count = letters.shape[0], start = 0, end, size
    cdef bytearray text = bytearray((count // LINE + 1) * LONGEST)
    cdef char* first = text
    cdef char* out = first
    cdef char* words
    with nogil:
        memset(first, c' ', (count // LINE + 1) * LONGEST)
        while start < count:
            words = out = out + 4 if embl else put_number(out, before + start + 1, 9)
            end = min(start + LINE, count)
            while start < end:
                size = min(<Py_ssize_t>WORD, end - start)
                memcpy(out + 1, &letters[start], size)
                out += 1 + size
                start += size
            if embl:
                out = put_number(words + WORDS, before + end, 10)
            out[0] = c'\n'
            out += 1
    return first[:out - first].decode("ascii")


cdef char* put_number(char* out, unsigned long long number, int width) noexcept nogil:
    """At the right of so many spaces, or wider. Returns its end."""
    cdef int digits = 1, i
    cdef unsigned long long rest = number
    while rest >= 10:
        rest //= 10
        digits += 1
    out += max(width, digits)
    for i in range(digits):
        (out - 1 - i)[0] = c'0' + number % 10
        number //= 10
    return out
