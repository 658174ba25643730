"""CPU time and peak memory of every command and route, at two sizes (docs/results/speed.md)."""

import argparse
import compileall
import os
import re
import sys
import tempfile
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, cycle, islice
from pathlib import Path

from gene_finders import Meter
from measurements import DocsTable, markdown

import marlow
import marlow_plugins
from marlow.errors import MarlowError
from marlow.formats.alignment.maf import MAF_HEADER, format_block
from marlow.formats.alignment.reading import read_alignment
from marlow.formats.fasta import read_genome
from marlow.formats.files import read_lines, read_text

DOCS = Path(__file__).parents[2] / "docs"
MARLOW = Path(sys.executable).with_name("marlow")
MB = 1_000_000
#: It has each step of a run log its time.
PREAMBLE = (
    "import logging, marlow; logging.basicConfig(format='%(message)s');"
    "logging.getLogger('marlow.pipeline.engine').setLevel('DEBUG')"
)


@dataclass(frozen=True)
class Case:
    """One job by each route. `{genome}` stands for the file that `Inputs.genome` writes."""

    name: str
    arguments: str
    python: str = ""
    run_file: str = ""
    #: Of the small input; 0 if the command has no input to scale.
    size: float = 0
    unit: str = "Mb"
    #: The arguments that give gffread the nearest job, as a yardstick.
    yardstick: str = ""
    #: Whether it is run only from Python and at its one size, as it is slow.
    once: bool = False


#: gffread drops these otherwise.
WHOLE = "-F -O --keep-genes --keep-exon-attrs --keep-comments"
CASES = (
    Case("--help", ""),
    Case("models", "", "list_models()"),
    Case("plugins", "", "list_plugins()"),
    Case("schema", "", "json_schema('run')"),
    Case("demo", "-o out --threads 1", "demo('out', threads=1)"),
    Case(
        "annotate",
        "{genome} -o out --threads 1",
        "annotate('{genome}', 'out', threads=1)",
        "genome: {{sequence: {genome}}}",
        size=0.15,
    ),
    Case("annotate", "{plant}", "annotate('{plant}', 'out', threads=1)", size=6.4, once=True),
    Case(
        "annotate --model fungi",
        "{genome} -o out --threads 1",
        "annotate('{genome}', 'out', model='fungi', threads=1)",
        size=0.3,
    ),
    Case(
        "train",
        "{genome} {genes} -o out --threads 1",
        "train('{genome}', '{genes}', threads=1).save('out')",
        "training: {{sequence: {genome}, annotation: {genes}}}\nmodels: default",
        size=0.1,
    ),
    Case(
        "predict",
        "{genome} -o out --threads 1",
        "predict('{genome}', 'eukaryote', 'out', threads=1)",
        "genome: {{sequence: {genome}}}\ntrained_models: eukaryote",
        size=0.3,
    ),
    Case(
        "predict -m fungi",
        "{genome} -o out --threads 1",
        "predict('{genome}', 'fungi', 'out', threads=1)",
        "genome: {{sequence: {genome}}}\ntrained_models: fungi",
        size=0.5,
    ),
    Case(
        "crossval",
        "{genome} {genes} -o out --config conrad-c --sizes 25 --replicates 1 --threads 1",
        "crossval('{genome}', '{genes}', 'out', configs=['conrad-c'], sizes=[25], replicates=1,"
        " threads=1)",
        size=0.2,
    ),
    Case(
        "evaluate",
        "{genes} {predicted}",
        "evaluate('{genes}', '{predicted}')",
        size=12,
        yardstick="{genes} {predicted}",
    ),
    Case(
        "diff",
        "{genes} {predicted} -o out",
        "diff('{genes}', '{predicted}', 'out')",
        size=12,
        yardstick=f"{WHOLE} {{genes}} {{predicted}}",
    ),
    Case(
        "validate",
        "{genome} {predicted}",
        "validate('{genome}', '{predicted}')",
        size=12,
        yardstick="-g {genome} -V -H -J {predicted}",
    ),
    Case(
        "convert -o out.gff3",
        "{genes}",
        "convert('{genes}', 'out.gff3')",
        size=12,
        yardstick=f"{WHOLE} {{genes}}",
    ),
    Case(
        "convert -o out.gbk",
        "{predicted} --genome {genome} --locus-tag ABC",
        "convert('{predicted}', 'out.gbk', genome='{genome}', locus_tag='ABC')",
        size=5,
    ),
    Case(
        "repeats",
        "{genome} -o out --threads 1",
        "find_repeats('{genome}', 'out', threads=1)",
        "genome: {{sequence: {genome}}}\nsteps: [mask-repeats, write-repeats]",
        size=0.5,
    ),
    Case(
        "extract",
        "{alignment} {regions} -o out",
        "extract('{alignment}', '{regions}', 'out')",
        size=12,
    ),
    Case(
        "shuffle",
        "{alignment} -n 1 -o out --threads 1",
        "shuffle('{alignment}', 'out', n=1, threads=1)",
        size=12,
    ),
    Case(
        "rna score",
        "{windows} -o out --threads 1",
        "score_rna('{windows}', 'out', threads=1)",
        "rna: {{alignments: {windows}}}",
        size=40,
        unit="blocks",
    ),
    Case(
        "rna benchmark",
        "{windows} -n 2 -o out --threads 1",
        "benchmark_rna('{windows}', 'out', n=2, threads=1)",
        "rna_benchmarks: [{{alignment: {windows}, controls: 2}}]",
        size=2,
        unit="blocks",
    ),
    Case(
        "rna scan",
        "{alignment} -o out --threads 1",
        "scan_rna('{alignment}', 'out', threads=1)",
        "rna_scans: [{{alignment: {alignment}}}]",
        size=0.005,
    ),
)


class Inputs:
    """Each method gives the lines of a file of some size. Past its end, a source is repeated."""

    def __init__(self, data, folder):
        self.data, self.folder = data, folder

    def file(self, kind, size):
        path = self.folder / f"{kind}-{size:g}"
        if not path.exists():
            with path.open("w") as stream:
                stream.writelines(getattr(self, kind)(size))
        return path

    def genome(self, megabases):
        for copy, length in self._copies(megabases):
            yield f">c{copy}\n"
            letters = self._chromosome[:length].decode()
            yield from (letters[start : start + 80] + "\n" for start in range(0, length, 80))

    def plant(self, _):
        return read_lines(self.data / "arabidopsis/test.fa.gz")

    def genes(self, megabases):
        return self._copied_rows(self.data / "pombe/train.gff3.gz", megabases)

    def predicted(self, megabases):
        path = self.folder / "predicted.gff3"
        if not path.exists():
            marlow.predict(self.data / "pombe/train.fa.gz", "fungi", path, threads=1)
        return self._copied_rows(path, megabases)

    def alignment(self, megabases):
        yield MAF_HEADER
        for rows in self._blocks(megabases):
            yield format_block(rows, "score=0")

    def regions(self, megabases):
        """A feature of 300 bases in every 2,000, as many as yeast has genes."""
        for row, *_ in self._blocks(megabases):
            for start in range(row.start, row.start + row.size - 300, 2000):
                yield f"{row.name.removeprefix('Scer.')}\t{start}\t{start + 300}\n"

    def windows(self, blocks):
        """The first 100 columns of each block that has as many."""
        yield MAF_HEADER
        long = (block for block in self._alignment if block.columns >= 100)
        for block in islice(cycle(long), int(blocks)):
            yield format_block(_first_columns(block.rows, 100), "score=0")

    @cached_property
    def _chromosome(self):
        [(_, letters)] = read_genome(self.data / "pombe/train.fa.gz")
        return letters

    @cached_property
    def _alignment(self):
        return list(read_alignment(self.data / "cerevisiae/Sarb.maf.gz"))

    def _copies(self, megabases):
        total, whole = round(megabases * MB), len(self._chromosome)
        return enumerate(min(whole, total - start) for start in range(0, total, whole))

    def _copied_rows(self, path, megabases):
        with read_text(path) as stream:
            rows = [line.rstrip("\n").split("\t") for line in stream]
        for copy, length in self._copies(megabases):
            for _, *cells, attributes in (row for row in rows if len(row) == 9):
                if int(cells[3]) <= length:
                    renamed = re.sub(r"\b(ID|Parent)=", rf"\1=c{copy}.", attributes)
                    yield "\t".join([f"c{copy}", *cells, renamed]) + "\n"

    def _blocks(self, megabases):
        left = round(megabases * MB)
        for copy in count():
            for block in self._alignment:
                first, *others = _first_columns(block.rows, left)
                yield [first._replace(name=f"{first.name}_{copy}"), *others]
                if (left := left - block.columns) <= 0:
                    return


def _first_columns(rows, columns):
    cut = [(row, row.letters[:columns]) for row in rows]
    return [row._replace(letters=new, size=len(new) - new.count(b"-")) for row, new in cut]


def routes(case, files, folder):
    """The command for each route that a case has."""
    if not case.once:
        yield "cli", [MARLOW, *f"{case.name} {case.arguments}".format(**files).split()]
    if case.run_file:
        (folder / "run.yaml").write_text(case.run_file.format(**files))
        yield "run", [MARLOW, "run", folder / "run.yaml", "-o", "out", "--threads", "1"]
    if case.python:
        yield "api", [sys.executable, "-c", f"{PREAMBLE}; marlow.{case.python.format(**files)}"]


def measure(case, size, inputs):
    """A row of the table of commands, and the seconds of each step as Python ran them."""
    files = {kind: inputs.file(kind, size) for kind in re.findall(r"{(\w+)}", case.arguments)}
    row = {"command": case.name, **({"size": size, "unit": case.unit} if size else {})}
    for route, command in routes(case, files, inputs.folder):
        with tempfile.TemporaryDirectory() as folder:
            meter = Meter(Path(folder))
            meter.run(*command)
            log = Path(folder, "stderr.log").read_text()
        row |= {f"{route}_cpu_seconds": meter.cpu_seconds, f"{route}_peak_mb": meter.peak_mb}
    if case.yardstick:
        meter = Meter(inputs.folder)
        meter.run("gffread", *case.yardstick.format(**files).split(), "-o", "gffread.gff3")
        row["cli_cpu_over_gffread"] = row["cli_cpu_seconds"] / meter.cpu_seconds
    steps = {name: float(took) for name, took in re.findall(r"(?m)^(.+): (\S+) CPU-s$", log)}
    return row, steps


def step_table(runs):
    """The steps that took a twentieth of a second, from each size's row and steps."""
    steps = {name: None for _, each in runs for name, took in each.items() if took >= 0.05}
    lines = [["Step", *(f"{row['size']:g} Mb" for row, _ in runs)], ["---", *["---:"] * len(runs)]]
    lines += [[f"`{name}`", *(f"{each.get(name, 0):.2f}" for _, each in runs)] for name in steps]
    rest = (row["api_cpu_seconds"] - sum(each.get(n, 0) for n in steps) for row, each in runs)
    lines.append(["start-up, report and other steps", *(f"{took:.2f}" for took in rest)])
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def main():
    names = sorted({case.name for case in CASES})
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds the species' folders")
    parser.add_argument("--only", action="append", choices=names, help="repeatable")
    parser.add_argument("--write-docs", action="store_true", help="update docs/results/speed.md")
    options = parser.parse_args()
    table = DocsTable("commands", DOCS / "results/speed.md", DOCS / "results/speed.json")
    # As a user has it: BLAS left to itself, and bytecode from the installation.
    os.environ.pop("OPENBLAS_NUM_THREADS", None)
    for package in marlow, marlow_plugins:
        compileall.compile_dir(Path(package.__file__).parent, quiet=1)
    rows, annotations = [], []
    with tempfile.TemporaryDirectory() as folder:
        inputs = Inputs(options.data.resolve(), Path(folder))
        for case in (each for each in CASES if each.name in (options.only or names)):
            for size in sorted({case.size, case.size * (1 if case.once else 10)}):
                row, steps = measure(case, size, inputs)
                rows.append(row)
                annotations += [(row, steps)] * (case.name == "annotate")
                print(markdown(rows[-1:]).splitlines()[-1], file=sys.stderr)
                if options.write_docs:
                    table.record(rows[-1])
    print(markdown(rows))
    if annotations:
        print(step_table(annotations))
        if options.write_docs:
            replace(table, name="steps").show(step_table(annotations))


if __name__ == "__main__":
    try:
        main()
    except MarlowError as error:
        sys.exit(str(error))
