#!/usr/bin/env bash
# Test on N processes of this node. For several nodes set NNODES, NODE_RANK, MASTER_ADDR, PORT.
set -euo pipefail
if [[ ! ${3:-} =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: $0 CONFIG CHECKPOINT N [options of test.py]" >&2
  exit 2
fi

# Without an active environment, use the one that `make install` made.
python=$(dirname "$0")/../.venv/bin/python
[[ -z ${VIRTUAL_ENV:-}${CONDA_PREFIX:-} && -x $python ]] || python=python
exec "${PYTHON:-$python}" -m cjl_mm test "$1" "$2" --processes "$3" "${@:4}"
