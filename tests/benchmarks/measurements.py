"""The figures of the benchmarks: as Markdown, and as kept for the docs."""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from marlow.errors import MarlowError
from marlow.formats.files import write_text

#: The JSON keys that a table shows: heading and format.
COLUMNS = {
    "species": ("Species", ""),
    "layout": ("Genome", ""),
    "tool": ("Tool", ""),
    "threads": ("Threads", "d"),
    "gene_f1": ("Gene F1", ".1f"),
    "exon_f1": ("Exon F1", ".1f"),
    "base_f1": ("Base F1", ".1f"),
    "train_cpu_seconds_per_mb": ("Training CPU-s/Mb", ".1f"),
    "predict_cpu_seconds_per_mb": ("Prediction CPU-s/Mb", ".2f"),
    "predict_cpu_over_snap": ("Prediction CPU / SNAP's", ".2f"),
    "predict_wall_seconds": ("Prediction wall s", ".1f"),
    "train_peak_mb": ("Training peak MB", ".0f"),
    "predict_peak_mb": ("Prediction peak MB", ".0f"),
    "command": ("Command", ""),
    "size": ("Input", "g"),
    "unit": ("Unit", ""),
    "cli_cpu_seconds": ("Command line, CPU-s", ".2f"),
    "cli_cpu_over_gffread": ("Command line / gffread", ".1f"),
    "run_cpu_seconds": ("Run file, CPU-s", ".2f"),
    "api_cpu_seconds": ("Python, CPU-s", ".2f"),
    "cli_peak_mb": ("Command line, MB", ".0f"),
    "run_peak_mb": ("Run file, MB", ".0f"),
    "api_peak_mb": ("Python, MB", ".0f"),
}


def measured(command):
    """CPU seconds and peak megabytes."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, command)), **quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def markdown(rows):
    if not rows:
        return "Not measured yet.\n"
    keys = [key for key in COLUMNS if any(key in row for row in rows)]
    lines = [
        [COLUMNS[key][0] for key in keys],
        ["---:" if COLUMNS[key][1] else "---" for key in keys],
        *([format(row[k], COLUMNS[k][1]) if k in row else "-" for k in keys] for row in rows),
    ]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def save(path, text):
    with write_text(path) as stream:
        stream.write(text)


@dataclass
class DocsTable:
    """A table between two marker comments of a page, and the JSON file that keeps its rows."""

    name: str
    page: Path
    store: Path

    def __post_init__(self):
        self._around()  # Fail before an hour of measuring, not after.

    def record(self, row):
        """Put a row in the place of its earlier measurement, and keep all others."""
        tables = json.loads(self.store.read_text()) if self.store.exists() else {}
        shown = {k: round(v, 4) if isinstance(v, float) else v for k, v in row.items()}
        rows = {_subject(each): each for each in tables.get(self.name, [])}
        rows[_subject(row)] = {key: shown[key] for key in COLUMNS if key in shown}
        tables[self.name] = [rows[subject] for subject in sorted(rows)]
        save(self.store, json.dumps(tables, indent=1) + "\n")
        self.show(markdown(tables[self.name]))

    def show(self, table):
        before, after = self._around()
        save(self.page, f"{before}\n\n{table}\n{after}")

    def _around(self):
        begin, end = f"<!-- begin {self.name} -->", f"<!-- end {self.name} -->"
        if parts := re.fullmatch(f"(.*{begin}).*({end}.*)", self.page.read_text(), re.DOTALL):
            return parts.groups()
        raise MarlowError(f"{self.page} lacks the markers {begin} and {end}")


def _subject(row):
    """What was measured, in the order of the table: Marlow comes after its peers."""
    if "command" in row:
        return row["command"], row.get("size", 0)
    tool = row["tool"]
    genome = row.get("species", ""), row.get("layout", "")
    return *genome, tool.startswith("Marlow"), tool, row.get("threads", 1)
