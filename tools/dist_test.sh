#!/usr/bin/env bash
# Test on N processes of this node. For several nodes set NNODES, NODE_RANK, MASTER_ADDR, PORT.
set -euo pipefail
if [[ ! ${3:-} =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: $0 CONFIG CHECKPOINT N [options of test.py]" >&2
  exit 2
fi
source "$(dirname "$0")/_torchrun.sh"
launch test.py "$3" "$1" "$2" "${@:4}"
