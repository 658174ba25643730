"""Merging windows into loci, and judging real loci against those of the controls."""

import sqlite3
from collections.abc import Iterable, Iterator

from marlow.rna.scan.results import Locus
from marlow.rna.scan.windows import Candidate

# Where loci of different versions overlap, only the best stays. Without an RNA each is as likely to
# win, and with one its shuffles, which keep some of its structure, do not count as false loci.
_COMPETITION = """
DELETE FROM loci WHERE rowid IN (
    SELECT loser.rowid FROM loci AS loser JOIN loci AS winner USING (sequence)
    WHERE winner.start > loser.start - :longest AND winner.start < loser.stop
        AND winner.stop > loser.start AND winner.score > loser.score
)
"""
# At a threshold, the false discovery rate is (1 + control loci) / controls / real loci. The added
# one keeps a few real loci from passing just because no control happened to reach them.
# A locus's q-value is the lowest rate of any threshold that it reaches.
_QVALUES = """
WITH rates AS (
    SELECT rowid AS id, score,
        (1.0 + SUM(version > 0) OVER above) / :controls / SUM(version = 0) OVER above AS rate
    FROM loci WINDOW above AS (ORDER BY score DESC)
), qvalues AS (
    SELECT id, MIN(MIN(rate) OVER (ORDER BY score), 1.0) AS qvalue FROM rates
)
SELECT sequence, start, stop, strand, score, qvalue, windows, best_start, best_stop, letters
FROM loci JOIN qvalues ON loci.rowid = id WHERE version = 0 ORDER BY score DESC, id
"""


class LocusCaller:
    """Keeps candidates in a database on disk, which sorts them in bounded memory."""

    def __init__(self, database: sqlite3.Connection, controls: int) -> None:
        self._database, self._controls = database, controls
        columns = "version, sequence, start, stop, strand, score, letters"
        database.execute(f"CREATE TABLE candidates ({columns})")
        database.execute(f"CREATE TABLE loci ({columns}, windows, best_start, best_stop)")

    def add(self, candidates: Iterable[Candidate]) -> None:
        self._database.executemany("INSERT INTO candidates VALUES (?,?,?,?,?,?,?)", candidates)

    def call(self, max_qvalue: float, at_least: int) -> list[Locus]:
        """The real loci within `max_qvalue`, best first, and more if they are under `at_least`."""
        ordered = self._database.execute("SELECT * FROM candidates ORDER BY 1, 2, 3, 4, 5")
        merged = _merged(map(Candidate._make, ordered))
        self._database.executemany("INSERT INTO loci VALUES (?,?,?,?,?,?,?,?,?,?)", merged)
        self._database.execute("CREATE INDEX places ON loci (sequence, start)")
        [longest] = self._database.execute("SELECT MAX(stop - start) FROM loci").fetchone()
        self._database.execute(_COMPETITION, {"longest": longest})
        loci: list[Locus] = []
        ranked = self._database.execute(_QVALUES, {"controls": self._controls})
        for sequence, start, end, strand, score, qvalue, windows, left, right, letters in ranked:
            if qvalue > max_qvalue and len(loci) >= at_least:
                break
            rows = tuple(letters.split())
            best = (left, right), rows, _consensus_structure(rows)
            loci.append(Locus(sequence, start, end, strand, score, qvalue, windows, *best))
        return loci


def _merged(ordered: Iterator[Candidate]) -> Iterator[tuple[object, ...]]:
    """Strands are merged too: a stem's reverse complement is a stem, and no second discovery."""
    window = next(ordered, None)
    while window:
        best, start, end, count = window, window.start, window.end, 0
        while window and window[:2] == best[:2] and window.start < end:
            best = window if window.score > best.score else best
            end, count = max(end, window.end), count + 1
            window = next(ordered, None)
        yield *best._replace(start=start, end=end), count, best.start, best.end


def _consensus_structure(rows: tuple[str, ...]) -> str:
    import RNA

    return str(RNA.fold_compound(list(rows)).mfe()[0])
