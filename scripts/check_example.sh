#!/usr/bin/env bash
# Install plugins/example beside Marlow and run the guide's commands, in the current folder.
# Usage: scripts/check_example.sh BIN, the bin folder of a throw-away environment that has Marlow.
set -euo pipefail
PATH=$(cd "$1" && pwd):$PATH
checkout=$(cd "$(dirname "$0")/.." && pwd)
example=$checkout/plugins/example
demo=$checkout/configs/demo

pip install --quiet --disable-pip-version-check --no-compile "$example" pytest
pytest --quiet -p no:cacheprovider "$example/tests"
for model in cpg coding; do
    marlow train "$demo/train.fa.gz" "$demo/train.gff3.gz" --config "$example/$model.yaml" \
        -o "$model.marlow"
    marlow predict "$demo/test.fa.gz" -m "$model.marlow" -o "$model.gff3"
    grep --quiet CDS "$model.gff3"
done
marlow evaluate "$demo/test.gff3.gz" cpg.gff3 --evaluator exon-count
marlow rna score "$demo/windows.maf.gz" --tool stability -o stability.tsv

# Without the package, a model that uses it must be refused by name.
pip uninstall --quiet --yes marlow-example
if marlow predict "$demo/test.fa.gz" -m cpg.marlow -o refused.gff3 2>refusal.txt; then exit 1; fi
grep "'cpg-island'; install the package marlow-example" refusal.txt
