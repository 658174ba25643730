"""Inputs for end-to-end tests: the start of each of the demo's files."""

import gzip

from marlow.runs.running import DEMO

RUN = """\
genome:
  sequence: test.fa
  reference: test.gff3
training:
  sequence: train.fa
  annotation: train.gff3
models: [conrad-g]
rna:
  alignments: windows.maf
  tools:
    - zrnafold: {shuffles: 10}
output: out
"""


def demo_text(name):
    return gzip.decompress((DEMO.parent / f"{name}.gz").read_bytes()).decode()


def write_small_inputs(folder):
    for name, genes in [("train", 50), ("test", 15)]:
        lines = demo_text(f"{name}.gff3").splitlines(keepends=True)
        cut = [index for index, line in enumerate(lines) if "\tgene\t" in line][genes]
        (folder / f"{name}.gff3").write_text("".join(lines[:cut]))
        end = int(lines[cut].split("\t")[3])
        sequence = demo_text(f"{name}.fa").splitlines(keepends=True)
        (folder / f"{name}.fa").write_text("".join(sequence[: 2 + end // 80]))
    (folder / "windows.maf").write_text("\n\n".join(demo_text("windows.maf").split("\n\n")[:5]))
    (folder / "run.yaml").write_text(RUN)
    return folder
