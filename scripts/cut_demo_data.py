"""Cut the demo's data out of the Zymoseptoria set. configs/demo/README.md says what it is."""

import argparse
import gzip
from collections.abc import Iterator
from itertools import groupby, islice
from pathlib import Path

#: Each piece is the start of a chromosome, so that coordinates stay those of the whole genome.
GENES = {"train": 350, "test": 150}
SPECIES = ("Ztritici_IPO323", "Spasserinii_P63")
WINDOWS, COLUMNS = 24, 75


def read_lines(path: Path) -> list[str]:
    with gzip.open(path, "rt") as stream:
        return stream.read().splitlines()


def write_lines(path: Path, lines: list[str]) -> None:
    path.write_bytes(gzip.compress("".join(f"{line}\n" for line in lines).encode(), mtime=0))


def cut_piece(data: Path, name: str, output: Path) -> None:
    """Keep the first genes, and the sequence up to halfway to the next one."""
    header, *lines = read_lines(data / f"{name}.gff3.gz")
    rows = [line.split("\t") for line in lines]
    left_out = [index for index, row in enumerate(rows) if row[2] == "gene"][GENES[name]]
    end = (max(int(row[4]) for row in rows[:left_out]) + int(rows[left_out][3])) // 2
    write_lines(output / f"{name}.gff3.gz", [header, *lines[:left_out]])

    title, *lines = read_lines(data / f"{name}.fa.gz")
    letters = "".join(lines)[:end]
    wrapped = [letters[start : start + 80] for start in range(0, end, 80)]
    write_lines(output / f"{name}.fa.gz", [title, *wrapped])


def windows(maf: Path) -> Iterator[list[str]]:
    """The first columns of each block that has both species, with few gaps."""
    for is_row, block in groupby(read_lines(maf), lambda line: line.startswith("s ")):
        rows = [line.split() for line in block] if is_row else []
        rows = [row for row in rows if row[1].split(".")[0] in SPECIES]
        if len(rows) != 2:
            continue
        pairs = zip(rows[0][6], rows[1][6], strict=True)
        columns = [pair for pair in pairs if pair != ("-", "-")][:COLUMNS]
        texts = ["".join(letters) for letters in zip(*columns, strict=True)]
        sizes = [len(text.replace("-", "")) for text in texts]
        if len(columns) == COLUMNS and min(sizes) >= 0.9 * COLUMNS:
            yield [
                f"s {row[1]} {row[2]} {size} {row[4]} {row[5]} {text}"
                for row, size, text in zip(rows, sizes, texts, strict=True)
            ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the Zymoseptoria folder")
    parser.add_argument("--output", type=Path, default=Path(__file__).parents[1] / "configs/demo")
    options = parser.parse_args()
    for name in GENES:
        cut_piece(options.data, name, options.output)
    lines = ["##maf version=1"]
    for rows in islice(windows(options.data / "test.maf.gz"), WINDOWS):
        lines += ["", "a", *rows]
    write_lines(options.output / "windows.maf.gz", lines)


if __name__ == "__main__":
    main()
