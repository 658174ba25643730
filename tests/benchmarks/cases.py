"""The command line of a benchmark whose cases each take the data and a scratch folder."""

import argparse
import tempfile
from pathlib import Path


def run_cases(description, *functions):
    cases = {each.__name__: each for each in functions}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--cases", nargs="+", choices=cases, default=list(cases))
    options = parser.parse_args()
    for case in options.cases:
        print(f"## {case}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            cases[case](options.data, Path(folder))
