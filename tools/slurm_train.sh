#!/usr/bin/env bash
# Train under Slurm: one task a node, each of which starts dist_train.sh on the node's GPUs.
# Variables: GPUS (in all), GPUS_PER_NODE, CPUS_PER_TASK (for each GPU), SRUN_ARGS, PORT.
set -euo pipefail
if (($# < 4)); then
  echo "usage: $0 PARTITION JOB_NAME CONFIG WORK_DIR [options of train.py]" >&2
  exit 2
fi
gpus=${GPUS:-8}
per_node=${GPUS_PER_NODE:-$((gpus < 8 ? gpus : 8))}
if ((gpus % per_node)); then
  echo "error: GPUS=$gpus is not a multiple of GPUS_PER_NODE=$per_node" >&2
  exit 2
fi
export NNODES=$((gpus / per_node))

on_each_node='
  export NODE_RANK=$SLURM_NODEID
  export MASTER_ADDR=$(scontrol show hostnames "${SLURM_STEP_NODELIST:-$SLURM_JOB_NODELIST}" | head -n 1)
  exec "$@"'

# SRUN_ARGS is unquoted because it holds several words.
exec srun --partition="$1" --job-name="$2" \
  --nodes="$NNODES" --ntasks-per-node=1 --gres="gpu:$per_node" \
  --cpus-per-task=$((${CPUS_PER_TASK:-5} * per_node)) --kill-on-bad-exit=1 ${SRUN_ARGS:-} \
  bash -c "$on_each_node" bash "$(dirname "$0")/dist_train.sh" "$3" "$per_node" --work-dir "$4" "${@:5}"
