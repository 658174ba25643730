"""Train and run gene finders side by side, and report their accuracy, CPU time and memory.

DATA holds a folder for each species, with {train,test}.{fa,gff3}.gz, and cerevisiae/genome.fa.gz
for --speed. The table goes to standard output and, with its JSON, to the output folder.
"""

import argparse
import json
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path

from gene_finders import Augustus, GeneMl, Marlow, Meter, RetrainedAugustus, Snap

from marlow.errors import MarlowError
from marlow.formats.fasta import fasta_entry, read_genome
from marlow.formats.files import write_text
from marlow.genes.evaluation import evaluate

SPECIES = ("cryptococcus", "pombe", "zymoseptoria")
TOOLS = ("snap", "augustus", "augustus-own", "geneml", "marlow")
#: The JSON keys that the table shows: heading and format.
COLUMNS = {
    "species": ("Species", ""),
    "tool": ("Tool", ""),
    "threads": ("Threads", ""),
    "gene_f1": ("Gene F1", ".1f"),
    "exon_f1": ("Exon F1", ".1f"),
    "base_f1": ("Base F1", ".1f"),
    "train_cpu_seconds_per_mb": ("Training CPU-s/Mb", ".1f"),
    "predict_cpu_seconds_per_mb": ("Prediction CPU-s/Mb", ".2f"),
    "predict_wall_seconds": ("Prediction wall s", ".1f"),
    "train_peak_mb": ("Training peak MB", ".0f"),
    "predict_peak_mb": ("Prediction peak MB", ".0f"),
}


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, required=True)
    add("-o", "--output", type=Path, default=Path("build/benchmarks"))
    add("--species", nargs="+", choices=SPECIES, default=SPECIES)
    add("--tools", nargs="+", choices=TOOLS, help="default: all that are installed")
    add("--config", nargs="+", action="extend", help="Marlow's model files, by name or path")
    add("--speed", action="store_true", help="time the Cryptococcus models on S. cerevisiae")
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
    for tool in arguments.tools or TOOLS:
        executable, make = tools[tool]
        if path := shutil.which(executable):
            finders += make(str(Path(path).absolute()))
        elif arguments.tools:
            raise MarlowError(f"{executable} is not installed")
        else:
            print(f"skipping {tool}: {executable} is not installed", file=sys.stderr)
    return finders


def plain_copy(genome, copy):
    """Write the genome as every tool can read it, and return its size in Mb."""
    records = list(read_genome(genome))
    copy.write_text("".join(fasta_entry(seqid, letters.decode()) for seqid, letters in records))
    return sum(len(record.letters) for record in records) / 1e6


def measure(finders, data, species, speed, scratch):
    """A row for each finder; when timing speed, for each of its thread counts."""
    train, test = scratch / "train.fa", scratch / "test.fa"
    train_mb = plain_copy(data / species / "train.fa.gz", train)
    test_mb = plain_copy(
        data / ("cerevisiae/genome.fa.gz" if speed else f"{species}/test.fa.gz"), test
    )
    for finder in finders:
        if not finder.has_model_for(species):
            continue
        print(f"{species}: {finder.label}", file=sys.stderr)
        folder = Path(tempfile.mkdtemp(dir=scratch))
        training = Meter(folder)
        finder.train(training, species, train, data / species / "train.gff3.gz")
        for threads in finder.thread_counts if speed else [1]:
            prediction = Meter(folder)
            finder.predict(prediction, species, test, threads)
            row = {
                "species": "cerevisiae" if speed else species,
                "tool": finder.label,
                "predict_cpu_seconds_per_mb": prediction.cpu_seconds / test_mb,
                "predict_peak_mb": prediction.peak_mb,
            }
            if speed:
                row |= {"threads": threads, "predict_wall_seconds": prediction.wall_seconds}
            else:
                verdicts = evaluate(data / species / "test.gff3.gz", folder / "genes.gff")
                row |= verdicts["burset-guigo"].metrics
                if training.wall_seconds:
                    row["train_cpu_seconds_per_mb"] = training.cpu_seconds / train_mb
                    row["train_peak_mb"] = training.peak_mb
            yield row


def markdown(rows):
    keys = [key for key in COLUMNS if any(key in row for row in rows)]
    lines = [
        [COLUMNS[key][0] for key in keys],
        ["---:" if COLUMNS[key][1] else "---" for key in keys],
        *([format(row[k], COLUMNS[k][1]) if k in row else "-" for k in keys] for row in rows),
    ]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def main():
    arguments = parse_arguments()
    finders = chosen_finders(arguments)
    stem = arguments.output / ("speed" if arguments.speed else "accuracy")
    data = arguments.data.resolve()
    rows = []
    for species in ["cryptococcus"] if arguments.speed else arguments.species:
        with tempfile.TemporaryDirectory() as scratch:
            for row in measure(finders, data, species, arguments.speed, Path(scratch)):
                # Saved row by row, so that a late failure does not cost an hour's figures.
                rows.append(row)
                for suffix, text in (".json", json.dumps(rows, indent=2)), (".md", markdown(rows)):
                    with write_text(stem.with_suffix(suffix)) as stream:
                        stream.write(text)
    print(markdown(rows), end="")


if __name__ == "__main__":
    try:
        main()
    except MarlowError as error:
        sys.exit(f"error: {error}")
