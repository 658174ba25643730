"""Where the tRNAs of an animal's mitochondrion lie. They are cut out, which ends its messages."""

import gzip
import io
from collections.abc import Collection
from typing import Any

from pyhmmer import easel, plan7

from marlow.data.annotation import Interval
from marlow.genes.organelles.families import FOLDER
from marlow.genes.organelles.matches import Circle

_BITS, _LONGEST = 12.0, 100


def trna_spans(circle: Circle, without: Collection[str] = ()) -> dict[str, list[Interval]]:
    """On each strand, in each copy."""
    dna, length = easel.Alphabet.dna(), circle.length
    text = gzip.decompress((FOLDER / "trnas.hmm.gz").read_bytes())
    strands: Any = [
        easel.TextSequence(name=strand, sequence=bases[: length + _LONGEST].decode()).digitize(dna)
        for strand, bases in circle.strands.items()
    ]
    targets, found = easel.DigitalSequenceBlock(dna, strands), []
    pipeline: Any = plan7.LongTargetsPipeline(dna, strand="watson", T=_BITS, bias_filter=False)
    for profile in plan7.HMMFile(io.BytesIO(text)):
        if profile.name.partition("/")[0] not in without:
            for hit in pipeline.search_hmm(profile, targets).reported:
                rows = hit.best_domain.alignment
                start, end = rows.target_from - rows.hmm_from, rows.target_to - rows.hmm_to
                found.append((hit.score, hit.name, start, end + profile.M))
            pipeline.clear()
    spans: dict[str, list[Interval]] = {"+": [], "-": []}
    middles: list[float] = []
    for _, strand, start, end in sorted(found, reverse=True):
        # A cloverleaf is much like its own other strand.
        middle = (start + end) / 2 if strand == "+" else length - (start + end) / 2
        if all(abs(middle - other) > 30 for other in middles):
            middles.append(middle)
            spans[strand] += [(start + n * length, end + n * length) for n in range(-1, 3)]
    return spans
