"""What a scan could have found, so that finding little can be told from there being little."""

import math

import numpy as np

from marlow.evaluation.evaluator import Evaluation, Table
from marlow.rna.scan.conservation import rarity
from marlow.rna.scan.results import ScanResults

#: Shares of the windows, from the most conserved down.
_PLACES = {"very conserved": 0.005, "conserved": 0.05, "ordinary": 0.5}


def sensitivity(scan: ScanResults) -> Evaluation:
    """The score that a call needs, and how many RNAs of each class reach it."""
    rank, weight = scan.threshold
    needed = [float(rank - weight * rarity(share)) for share in _PLACES.values()]
    metrics = {f"score_needed.{place}": score for place, score in zip(_PLACES, needed, strict=True)}
    rows: list[list[str | float]] = [["Score needed", *needed]]
    for name, scores in scan.usual_scores.items():
        reached = [round(100 * float(np.mean(np.greater_equal(scores, each)))) for each in needed]
        rows.append([f"{name} that reach it (%)", *reached])
    columns = [
        "",
        *(
            f"{place.capitalize()} (top {share:.1%})".replace(".0", "")
            for place, share in _PLACES.items()
        ),
    ]
    summary = f"Only the {scan.counts.bases:,} aligned bases were searched. "
    if scan.divergence:
        summary += f"The other rows are {1 - scan.divergence:.0%} identical to the reference. "
    summary += "A place that is conserved and does not code needs a lower score. "
    if not scan.loci and 0 < scan.controls * scan.max_qvalue < 1:
        fewest = math.ceil(round(1 / (scan.controls * scan.max_qvalue), 6))
        summary += (
            f"With few controls, {fewest} loci must reach the score, or fewer far exceed it. "
        )
    if scan.usual_scores:
        summary += (
            "The percentages are of known RNAs that the tool was tried on. "
            "They are a guide: your RNAs and relatives may differ from those."
        )
    tables = (
        [Table("By the conservation of the place", columns, rows)] if math.isfinite(rank) else []
    )
    return Evaluation(metrics if tables else {}, tables, summary=summary.strip())
