"""Train and run gene finders side by side, and report their accuracy, CPU time and memory.

DATA holds a folder for each species, with {train,test}.{fa,gff3}.gz, and cerevisiae/genome.fa.gz
for --speed. The table goes to standard output and, with its JSON, to the output folder. With
--write-docs its rows also replace their earlier measurements in docs/results/genes.md.
"""

import argparse
import json
import shutil
import sys
import sysconfig
import tempfile
from itertools import product
from pathlib import Path

from gene_finders import Augustus, GeneMl, Marlow, Meter, RetrainedAugustus, Snap
from measurements import DocsTable, markdown, save
from stretches import write_fasta

from marlow.errors import MarlowError
from marlow.evaluation.accuracy import evaluate
from marlow.formats.fasta import read_genome

SPECIES = ("cryptococcus", "pombe", "zymoseptoria")
#: In the order of a run. SNAP leads, since the others' times are set against its own.
TOOLS = ("snap", "augustus", "augustus-own", "geneml", "marlow")
DOCS = Path(__file__).resolve().parents[2] / "docs"


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, required=True)
    add("-o", "--output", type=Path, default=Path("build/benchmarks"))
    add("--species", nargs="+", choices=SPECIES, default=SPECIES)
    add("--tools", nargs="+", choices=TOOLS, help="default: all that are installed")
    add("--config", nargs="+", action="extend", help="Marlow's model files, by name or path")
    add("--speed", action="store_true", help="time the Cryptococcus models on S. cerevisiae")
    add("--write-docs", action="store_true", help="update docs/results/genes.{md,json}")
    add("--geneml", default="geneml", metavar="EXECUTABLE")
    add("--marlow", default=f"{sysconfig.get_path('scripts')}/marlow", metavar="EXECUTABLE")
    add("--augustus-home", type=Path, default=Path("/usr/share/augustus"), metavar="DIR")
    return parser.parse_args()


def chosen_finders(arguments):
    if not shutil.which("time"):
        raise MarlowError("GNU time is not installed")
    home = arguments.augustus_home.resolve()
    tools = {
        "snap": ("snap-hmm", lambda _: [Snap()]),
        "augustus": ("augustus", lambda _: [RetrainedAugustus(home)]),
        "augustus-own": ("augustus", lambda _: [Augustus(home)]),
        "geneml": (arguments.geneml, lambda path: [GeneMl(path)]),
        "marlow": (arguments.marlow, lambda p: [Marlow(p, c) for c in arguments.config or [None]]),
    }
    finders = []
    for tool in sorted(set(arguments.tools or TOOLS), key=TOOLS.index):
        executable, make = tools[tool]
        if path := shutil.which(executable):
            finders += make(str(Path(path).absolute()))
        elif arguments.tools:
            raise MarlowError(f"{executable} is not installed")
        else:
            print(f"skipping {tool}: {executable} is not installed", file=sys.stderr)
    return finders


def plain_copy(genome, copy, *, joined=False):
    """Write the genome as every tool can read it, and return its size in Mb."""
    records = list(read_genome(genome))
    if joined:
        records = [("joined", b"".join(letters for _, letters in records))]
    write_fasta(copy, dict(records))
    return sum(len(letters) for _, letters in records) / 1e6


def trained(finders, data, species, scratch):
    """Each finder that can serve the species, with its folder and what its training cost."""
    genome = scratch / "train.fa"
    megabases = plain_copy(data / species / "train.fa.gz", genome)
    for finder in finders:
        if finder.has_model_for(species):
            print(f"{species}: {finder.label}", file=sys.stderr)
            meter = Meter(Path(tempfile.mkdtemp(dir=scratch)))
            finder.train(meter, species, genome, data / species / "train.gff3.gz")
            yield (
                finder,
                meter.folder,
                cost("train", meter, megabases) if meter.wall_seconds else {},
            )


def cost(step, meter, megabases):
    return {
        f"{step}_cpu_seconds_per_mb": meter.cpu_seconds / megabases,
        f"{step}_peak_mb": meter.peak_mb,
    }


def accuracy_rows(finders, data, all_species, scratch):
    """A row for each species and finder."""
    for species in all_species:
        genome = scratch / "test.fa"
        megabases = plain_copy(data / species / "test.fa.gz", genome)
        for finder, folder, training in trained(finders, data, species, scratch):
            meter = Meter(folder)
            finder.predict(meter, species, genome, 1)
            verdicts = evaluate(data / species / "test.gff3.gz", folder / "genes.gff")
            row = {"species": species, "tool": finder.label} | verdicts["burset-guigo"].metrics
            yield row | training | cost("predict", meter, megabases)


def speed_rows(finders, data, scratch):
    """A row for each finder, thread count and layout of the yeast genome."""
    yeast = data / "cerevisiae/genome.fa.gz"
    layouts = {"as assembled": scratch / "yeast.fa", "one chromosome": scratch / "joined.fa"}
    megabases = plain_copy(yeast, layouts["as assembled"])
    plain_copy(yeast, layouts["one chromosome"], joined=True)
    for finder, folder, _ in trained(finders, data, "cryptococcus", scratch):
        for layout, threads in product(layouts, finder.thread_counts):
            meter = Meter(folder)
            finder.predict(meter, "cryptococcus", layouts[layout], threads)
            row = {"layout": layout, "tool": finder.label, "threads": threads}
            row["predict_wall_seconds"] = meter.wall_seconds
            yield row | cost("predict", meter, megabases)


def against_snap(rows):
    """Add the ratio to SNAP's time in this run. Machine and load differ between runs."""
    snap = {}
    for row in rows:
        genome, seconds = (row.get("species"), row.get("layout")), row["predict_cpu_seconds_per_mb"]
        if row["tool"] == Snap.label:
            snap[genome] = seconds
        yield row | ({"predict_cpu_over_snap": seconds / snap[genome]} if snap.get(genome) else {})


def main():
    arguments = parse_arguments()
    finders = chosen_finders(arguments)
    name = "speed" if arguments.speed else "accuracy"
    docs = arguments.write_docs and DocsTable(
        name, DOCS / "results/genes.md", DOCS / "results/genes.json"
    )
    data = arguments.data.resolve()
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.speed:
            measured = speed_rows(finders, data, Path(scratch))
        else:
            measured = accuracy_rows(finders, data, arguments.species, Path(scratch))
        for row in against_snap(measured):
            # Saved row by row, so that a late failure does not cost an hour's figures.
            rows.append(row)
            save(arguments.output / f"{name}.json", json.dumps(rows, indent=2))
            save(arguments.output / f"{name}.md", markdown(rows))
            if docs:
                docs.record(row)
    print(markdown(rows), end="")


if __name__ == "__main__":
    try:
        main()
    except MarlowError as error:
        sys.exit(f"error: {error}")
