"""Where the tRNAs of an animal's mitochondrion lie. They are cut out, which ends its messages."""

import gzip
import io
from typing import Any

from pyhmmer import easel
from pyinfernal import cm

from marlow.data.annotation import Interval
from marlow.genes.organelles.families import FOLDER
from marlow.genes.organelles.matches import Circle

#: No tRNA is longer, so the search goes this far past the origin.
_LONGEST = 100


def trna_spans(circle: Circle) -> dict[str, list[Interval]]:
    """On each strand, in each copy. Those that lack an arm are often missed."""
    rna, length = easel.Alphabet.rna(), circle.length
    text = gzip.decompress((FOLDER / "trna.cm.gz").read_bytes())
    model: Any = cm.CMFile(io.BytesIO(text), alphabet=rna).read()
    bases = circle.strands["+"][length : 2 * length + _LONGEST].decode()
    target: Any = easel.DigitalSequenceBlock(
        rna, [easel.TextSequence(name="circle", sequence=bases).digitize(rna)]
    )
    spans: dict[str, list[Interval]] = {"+": [], "-": []}
    for hit in cm.Pipeline(rna, 2 * length, E=0.1).search_cm(model, target).reported:
        first, last = hit.alignment.target_from, hit.alignment.target_to
        strand = "+" if first < last else "-"
        start, end = (first - 1, last) if first < last else (length - first, length - last + 1)
        spans[strand] += [(start + n * length, end + n * length) for n in range(-1, 4)]
    return spans
