#!/usr/bin/env bash
# Install the light package into a new environment, and use it: check_lite.sh [PYTHON]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"${1:-python3}" -m venv env
env/bin/pip install --quiet "$root/lite"
megabytes=$(du -sm env | cut -f1)
echo "The environment takes $megabytes MB."
((megabytes < 700))

env/bin/cjl predict "$root/cjl_mm/assets/atlas.png" --out results --spacing 0.25 --formats json,pdf,sheet
env/bin/python -c "import cjl_mm.review"
for command in "demo" "predict results/atlas.json --out results --device cuda"; do
  # shellcheck disable=SC2086
  refusal=$(! env/bin/cjl $command 2>&1)
  grep "needs the full install" <<<"$refusal"
done
