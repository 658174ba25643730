#!/usr/bin/env bash
# Build a wheel through the sdist, install it away from the checkout, and run the demo and the
# example plugins there.
# core/marlow/configs is a symbolic link, so only a real build shows that its files are shipped.
# Usage: scripts/check_wheel.sh PYTHON, a Python that has the `build` package.
set -euo pipefail
python=$1
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$python" -m build --quiet --outdir "$scratch/dist" "$checkout"
"$python" -m venv "$scratch/venv"
cd "$scratch"
venv/bin/pip install --quiet --disable-pip-version-check --no-compile dist/*.whl
diff --recursive "$checkout/configs" venv/lib/python*/site-packages/marlow/configs
venv/bin/marlow demo
test -s marlow-demo/report.html
venv/bin/marlow models
venv/bin/marlow predict "$checkout/configs/demo/test.fa.gz" -m fungi -o genes.gff3
grep --quiet CDS genes.gff3
"$checkout/scripts/check_example.sh" venv/bin
