"""The quick way through GFF3 and GTF: columns of arrays, for the genes that are written plainly.

`gff.py` holds the rules for every dialect, row by row. What is read here is what those rules
give, and a gene with anything unusual in any of its rows is left to them.
"""

import io
from collections.abc import Container, Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from marlow.data.annotation import Interval
from marlow.formats.annotation.gff import read_gff
from marlow.formats.annotation.gff3_output import SOURCE
from marlow.formats.annotation.gff_dialects import CODING_EXONS, PROTEINS
from marlow.formats.annotation.stated_cds import StatedCds
from marlow.formats.files import FilePath
from marlow.formats.gff_row import type_name
from marlow.formats.rows import Row, rows_of
from marlow_kernels.gff_columns import span_lists, tokenize

_Array: TypeAlias = NDArray[Any]

_RARE = b"start_range end_range exception transl_except transl_table proteinId Derives_from"
_SLOTS = {b"ID": 0, b"Parent": 1, b"gene_id": 2, b"protein_id": 3, b"locus_tag": 4}
_SLOTS |= {b"transcript_id": 6} | dict.fromkeys([*_RARE.split(), b"Is_circular", b"is_circular"], 5)
_CDS, _EXON, _START, _STOP, _MRNA, _GENE, _OTHER, _DIALECT = range(8)
_KINDS = {"cds": _CDS, "exon": _EXON, "start_codon": _START, "stop_codon": _STOP, "gene": _GENE}
_KINDS |= dict.fromkeys(("mrna", "transcript"), _MRNA)
_KINDS |= dict.fromkeys(CODING_EXONS | PROTEINS, _DIALECT)
#: Rounds enough to reach every row of a gene from any other.
_GENERATIONS = 10


class GffTable:
    """A file's text, and its columns if `tokenized`."""

    def __init__(self, text: bytes) -> None:
        self.text = text
        found = tokenize(text, _SLOTS)
        self.tokenized = found is not None
        if found is None:
            return
        (places, codes, flags, self.score), self.words, self.gtf = found
        self.begins, self.start, self.end = places.T
        self.line, self.seqid, self.source, self.type, self.length = codes.T[:5]
        self.id, self.parent, self.gene, self.protein, self.locus_tag = codes.T[5:]
        self.strand, self.phase, self.rare = flags.T
        kinds = np.zeros(len(self.words), np.int8)
        for code in np.flatnonzero(np.bincount(self.type)).tolist():
            kinds[code] = _KINDS.get(name := type_name(self.words[code]), _OTHER)
            if "pseudogen" in name or name == "blocked_reading_frame":
                self.rare[self.type == code] |= 1
        self.kind = kinds[self.type]
        # Parts without a parent are tied together by tags that have no column here.
        orphans = (self.kind <= _STOP) & (self.parent == 0)
        escaped = self.gtf and any("%" in word for word in self.words)
        self.tokenized = not (escaped or orphans.any() or (self.kind == _DIALECT).any())

    def rows(self) -> Iterator[Row]:
        """Every row, split as any dialect may need."""
        return rows_of(io.TextIOWrapper(io.BytesIO(self.text), "utf-8"))

    def lines(self, chosen: _Array | slice) -> Iterator[str]:
        """The text of these records' lines."""
        places = zip(self.begins[chosen].data, self.length[chosen].data, strict=True)
        return (self.text[at : at + length].decode() + "\n" for at, length in places)

    def spans(self) -> list[Interval]:
        records, bounds = np.arange(len(self.start)), np.array([0, len(self.start)])
        return span_lists(self.start, self.end, records, bounds[:1], bounds[1:])[0]

    def texts(self, codes: _Array) -> list[str]:
        return list(map(self.words.__getitem__, codes.data))

    def stated(
        self, path: FilePath, seqids: Container[str], *, keep_text: bool = True
    ) -> list[StatedCds]:
        """Every coding sequence of the file. Unless it is kept, the text makes room for them."""
        if not self.tokenized or (plain := _PlainGenes(self)).unusual is None:
            return list(read_gff(self.rows(), path, seqids, {}))
        rest = plain.left_over()
        numbers, first = np.unique(self.line[rest], return_index=True)
        copied = io.BytesIO()
        copied.writelines(map(str.encode, self.lines(rest[first])))
        copied.seek(0)
        split = (columns for _, columns in rows_of(map(bytes.decode, copied)))
        if not keep_text:
            del self.text
        circles: dict[str, int] = {}
        others = list(read_gff(zip(numbers.tolist(), split, strict=True), path, seqids, circles))
        stated = plain.stated()
        for cds in stated if circles else ():
            cds.circle = circles.get(cds.seqid, 0)
        return stated + others


class _PlainGenes:
    """Transcripts with one row at most, one CDS, and parts that neither overlap nor disagree."""

    def __init__(self, table: GffTable) -> None:
        t = self.table = table
        self.own, self.up = t.id, t.parent
        if t.gtf:
            self.own = np.where(t.kind == _MRNA, t.parent, np.where(t.kind == _GENE, t.gene, 0))
            self.up = np.where(t.kind == _MRNA, t.gene, t.parent)
        named = np.flatnonzero((t.kind > _STOP) & (self.own > 0))
        #: The record that bears each name, or -1.
        self.bearer = np.full(len(t.words), -1, np.int32)
        self.bearer[self.own[named]] = named
        parts = np.flatnonzero(t.kind <= _STOP)
        self.parts = parts[np.lexsort((t.start[parts], 4 * t.parent[parts] + t.kind[parts]))]
        odd = (t.rare > 0) | ((t.kind == _MRNA) & (self.own == 0))
        odd[named] |= self.bearer[self.own[named]] != named
        odd[self.parts[1:]] |= self._at_odds(self.parts[:-1], self.parts[1:])
        cds = np.flatnonzero(t.kind == _CDS)
        odd[cds] |= self._out_of_line(cds)
        #: The records that are left to the general rules; None for all.
        self.unusual = self._with_relatives(odd)

    def _at_odds(self, a: _Array, b: _Array) -> _Array:
        """Whether each part disagrees with the one before it in its transcript."""
        t = self.table
        odd = t.strand[a] != t.strand[b]
        if t.gtf:
            odd |= t.gene[a] != t.gene[b]
        alike = t.kind[a] == t.kind[b]
        odd |= alike & (t.start[b] < t.end[a])
        odd &= (siblings := t.parent[a] == t.parent[b])
        pairs = np.flatnonzero(siblings & alike & (t.kind[a] == _CDS))
        a, b = a[pairs], b[pairs]
        shared = np.bincount(t.id, minlength=1) > 1
        odd[pairs] |= (t.id[a] != t.id[b]) & (shared[t.id[a]] | shared[t.id[b]])
        for column in t.source, t.protein, t.locus_tag:
            odd[pairs] |= column[a] != column[b]
        return np.asarray(odd)

    def _out_of_line(self, cds: _Array) -> _Array:
        """Whether the transcript or the gene of each piece of CDS is not as usual."""
        t = self.table
        mrna, genes, gene = self._ancestors(cds)
        odd = (t.strand[cds] == 0) | (np.isinf(t.score[cds]) & self._ours(cds))
        for row in mrna, gene:
            odd |= (row >= 0) & (t.strand[row] != t.strand[cds])
        if t.gtf:
            return np.asarray(odd | (genes == 0) | ((mrna >= 0) & (t.gene[mrna] != genes)))
        odd |= (mrna < 0) | (t.kind[mrna] != _MRNA) | (np.isinf(t.score[mrna]) & self._ours(mrna))
        return np.asarray(odd | ((genes == 0) & ((t.gene[cds] > 0) | (t.locus_tag[cds] > 0))))

    def _ancestors(self, cds: _Array) -> tuple[_Array, _Array, _Array]:
        """The record of the transcript, the name of the gene, and the record of the gene."""
        mrna = self.bearer[self.table.parent[cds]]
        genes = self.table.gene[cds] if self.table.gtf else self.up[mrna]
        return mrna, genes, self.bearer[genes]

    def _ours(self, records: _Array) -> _Array:
        t = self.table
        codes = [code for code in np.flatnonzero(np.bincount(t.source)) if t.words[code] == SOURCE]
        return np.isin(t.source[records], codes)

    def _with_relatives(self, odd: _Array) -> _Array | None:
        t = self.table
        # A row with several parents has a record for each, which its line number unites.
        links = [self.own, self.up, t.line + len(t.words), *([t.gene] if t.gtf else [])]
        tainted = np.zeros(len(t.words) + t.line.max(initial=0) + 1, bool)
        for _ in range(_GENERATIONS):
            chosen = np.flatnonzero(odd)
            for names in links:
                tainted[names[chosen]] = True
            tainted[0] = False
            for names in links:
                odd |= tainted.take(names)
            if np.count_nonzero(odd) == len(chosen):
                return odd
        return None

    def left_over(self) -> _Array:
        """The unusual records, but for the transcripts without a CDS that most pseudogenes have."""
        assert self.unusual is not None
        t, rest = self.table, np.flatnonzero(self.unusual)
        kind, up = t.kind[rest], self.up[rest]
        matters = np.isin(np.where(kind == _EXON, up, self.own[rest]), up[kind != _EXON])
        return np.extract(matters | (t.rare[rest] > 1) | ~np.isin(kind, (_EXON, _MRNA)), rest)

    def stated(self) -> list[StatedCds]:
        t = self.table
        assert self.unusual is not None
        parts = self.parts[~self.unusual[self.parts]]
        kinds = t.kind[parts]
        cds = parts[kinds == _CDS]
        names, first, counts = np.unique(t.parent[cds], return_index=True, return_counts=True)
        lead = cds[np.where(t.strand[cds[first]] > 0, first, first + counts - 1)]
        mrna, genes, gene = self._ancestors(lead)
        tags = t.locus_tag[lead]
        for row in () if t.gtf else (mrna, gene):
            tags = np.where((tags == 0) & (row >= 0), t.locus_tag[row], tags)
        keys = 4 * t.parent[parts] + kinds
        bounds = keys.searchsorted(4 * names[:, None] + np.arange(5, dtype=keys.dtype))
        spans = span_lists(t.start, t.end, parts, bounds[:, :4].ravel(), bounds[:, 1:].ravel())
        lists = [spans[kind::4] for kind in (_CDS, _EXON, _START, _STOP)]
        lists.append(self._span(mrna, mrna >= 0))
        lists.append(self._span(gene, (gene >= 0) & (t.kind[gene] == _GENE)))
        texts = map(t.texts, (names, genes, t.seqid[lead], t.source[lead], tags))
        numbers = first.tolist(), t.strand[lead].tolist(), t.phase[lead].tolist()
        phases, stated = t.phase[cds].tolist(), []
        for (
            name, gene_name, seqid, source, tag, at, sign, phase,
            pieces, exons, starts, stops, mrnas, gene_spans,
        ) in zip(*texts, *numbers, *lists, strict=True):  # fmt: skip
            # By position, as keywords would take a tenth of the whole time.
            stated.append(StatedCds(
                name, gene_name, seqid, "+" if sign > 0 else "-", pieces, phase,
                phases[at : at + len(pieces)], source, starts, stops, exons, mrnas, gene_spans,
                tag, (name, gene_name),
            ))  # fmt: skip
        self._add_probabilities(stated, cds, first, mrna)
        return stated

    def _add_probabilities(
        self, stated: list[StatedCds], cds: _Array, first: _Array, mrna: _Array
    ) -> None:
        t = self.table
        ours = np.flatnonzero(self._ours(cds[first]))
        scores = t.score[cds].tolist() if len(ours) else []
        for index, at in zip(ours.tolist(), first[ours].tolist(), strict=True):
            each = stated[index]
            pairs = zip(each.pieces, scores[at : at + len(each.pieces)], strict=True)
            each.piece_probabilities = {piece: score for piece, score in pairs if score <= 1}
        if not t.gtf:
            for index in np.flatnonzero(self._ours(mrna) & (t.score[mrna] <= 1)).tolist():
                stated[index].probability = float(t.score[mrna[index]])

    def _span(self, records: _Array, present: _Array) -> list[list[Interval]]:
        records, first = records.astype(np.intp), np.arange(len(records))
        return span_lists(self.table.start, self.table.end, records, first, first + present)
