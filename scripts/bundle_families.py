"""Make the bundled covariance models from Rfam's seed alignments. Needs Infernal's cmbuild."""

import argparse
import gzip
import re
import subprocess
import tempfile
from pathlib import Path

BUNDLE = Path(__file__).parents[1] / "core/marlow/rna/homology/housekeeping.cm.gz"
#: Rfam's own models are kept for these. The others' are older than the seeds' thresholds.
KEPT = re.compile("tRNA|[LS]SU_")


def field(text: str, tag: str) -> str:
    return re.findall(rf"(?m)^(?:#=GF )?{tag} +(.*)", text)[0].strip()


def build(seed: str, tails: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "seed").write_text(seed, "latin-1")
        subprocess.run(["cmbuild", "-o", "log", "model", "seed"], cwd=folder, check=True)
        model = re.sub(r"(?m)^(COM|DATE) .*\n", "", Path(folder, "model").read_text())
    # Calibration takes hours and only sets a lenient filter, as hits are judged by their scores.
    return re.sub(r"(?m)^EFP7GF.*\n", lambda line: line[0] + tails, model)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=Path, help="Stockholm, gzipped")
    parser.add_argument("models", type=Path, help="calibrated models, gzipped")
    given = parser.parse_args()
    seeds, models = (
        gzip.decompress(p.read_bytes()).decode("latin-1") for p in vars(given).values()
    )
    known = {field(text, "NAME"): text for text in re.split("(?m)^(?=INFERNAL1)", models)[1:]}
    tails = "".join(re.findall(r"(?m)^ECM.*\n", known["U2"]))
    bundle = []
    for seed in re.split("(?m)^(?=# STOCKHOLM)", seeds)[1:]:
        name = field(seed, "ID")
        model = known[name] if KEPT.match(name) else build(seed, tails)
        model = re.sub(r"(?m)^(COM|DATE|DESC) .*\n", "", model)
        bundle.append(model.replace("\nSTATES", f"\nDESC     {field(seed, 'DE')}\nSTATES", 1))
    BUNDLE.write_bytes(gzip.compress("".join(bundle).encode(), mtime=0))


if __name__ == "__main__":
    main()
