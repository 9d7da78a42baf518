#!/usr/bin/env bash
# Train on N processes of this node. For several nodes set NNODES, NODE_RANK, MASTER_ADDR, PORT.
set -euo pipefail
if [[ ! ${2:-} =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: $0 CONFIG N [options of train.py]" >&2
  exit 2
fi
source "$(dirname "$0")/_torchrun.sh"
launch train.py "$2" "$1" "${@:3}"
