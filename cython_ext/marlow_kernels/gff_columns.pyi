from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

def tokenize(
    text: bytes, slots: Mapping[bytes, int]
) -> tuple[list[NDArray[Any]], list[str], bool] | None:
    """The rows of GFF3 or GTF as columns, with a record for each parent of each row.

    None if any line is not in the standard's own syntax, or the file mixes the two.
    `slots` sends tags to 0 (`ID`), 1 (a parent), 2 (GTF's gene), 3 and 4 (others that are
    wanted), 5 (a tag that makes its row rare) and 6 (GTF's transcript). Returned are:
    - four arrays. They have, for each record:
      where its line begins in the text, and its start and end;
      its line number, sequence, source, type, line length, and slots 0 to 4. Texts are indexes
      into the words; 0 is the empty word, and any exon's ID;
      its strand (1, -1 or 0), phase, and rarity (2 for such a tag, 1 for the word `pseudo`);
      its score: NaN for none, infinity for one that is no plain decimal;
    - the words. A name has an index of its own on each sequence;
    - whether the file is GTF.
    """

def span_lists(
    start: NDArray[np.int64],
    end: NDArray[np.int64],
    records: NDArray[np.intp],
    first: NDArray[np.intp],
    last: NDArray[np.intp],
) -> list[list[tuple[int, int]]]:
    """For each `first` and `last`, the spans of `records[first:last]`."""
