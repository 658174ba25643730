"""The learning curve of `marlow pretrain`, in the log and as a table."""

import logging
from pathlib import Path

from marlow.formats.files import read_lines
from marlow.formats.tables import write_table

_COLUMNS = "step", "genome", "measure", "value"
#: What the log calls the measures that it shows.
_SHOWN = {"loss": "loss", "site_f1": "site F1", "exon_f1": "exon F1", "gene_f1": "gene F1"}

log = logging.getLogger(__name__)


class Curve:
    """A resumed run keeps the earlier rows, and replaces those of the steps that it does again."""

    def __init__(self, path: Path) -> None:
        self.path = path
        lines = list(read_lines(path))[1:] if path.exists() else []
        rows = (line.removesuffix("\n").split("\t") for line in lines)
        self._values = {tuple(key): value for *key, value in rows}

    def record(self, step: int, genome: str, figures: dict[str, float]) -> None:
        self._values |= {(str(step), genome, name): str(value) for name, value in figures.items()}
        write_table(self.path, _COLUMNS, [(*key, value) for key, value in self._values.items()])
        shown = (f"{_SHOWN[name]} {value:.3g}" for name, value in figures.items() if name in _SHOWN)
        log.info("Step %d, %s: %s", step, genome, ", ".join(shown))
