from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

def tokenize(
    text: bytes, slots: Mapping[bytes, int]
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float64], list[str], bool] | None:
    """The rows of GFF3 or GTF as columns, with a record for each parent of each row.

    None if any line is not in the standard's own syntax, or the file mixes the two.
    `slots` sends tags to 0 (`ID`), 1 (a parent), 2 (GTF's gene), 3 and 4 (others that are
    wanted), 5 (a tag that makes its row rare) and 6 (GTF's transcript). Returned are:
    - for each record, where its line begins and ends in the text, and its start and end;
    - its line number, sequence, source, type, strand (1, -1 or 0), phase, whether it is rare,
      and slots 0 to 4. Texts are indexes into the words; 0 is the empty word, and any exon's ID;
    - its score: NaN for none, infinity for one that is no plain decimal;
    - the words. A name has an index of its own on each sequence;
    - whether the file is GTF.
    """
