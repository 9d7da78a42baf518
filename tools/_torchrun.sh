# Sourced by the launchers. Usage: launch SCRIPT PROCESSES ARGUMENTS...
launch() {
  local tools script=$1 processes=$2
  shift 2
  tools=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

  # Without an active environment, use the one that `make install` made.
  local python=python
  if [[ -z ${VIRTUAL_ENV:-}${CONDA_PREFIX:-} && -x $tools/../.venv/bin/python ]]; then
    python=$tools/../.venv/bin/python
  fi

  # torchrun and MMEngine would leave each process one thread, however many cores there are.
  local cores
  cores=$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
  export OMP_NUM_THREADS=${OMP_NUM_THREADS:-$((cores > processes ? cores / processes : 1))}
  export MKL_NUM_THREADS=${MKL_NUM_THREADS:-$OMP_NUM_THREADS}
  # Spinning threads slow training severalfold as soon as another program wants a core.
  export OMP_WAIT_POLICY=${OMP_WAIT_POLICY:-PASSIVE}

  exec "${PYTHON:-$python}" "$tools/_torchrun.py" \
    --nnodes="${NNODES:-1}" \
    --node-rank="${NODE_RANK:-0}" \
    --master-addr="${MASTER_ADDR:-127.0.0.1}" \
    --master-port="${PORT:-29500}" \
    --nproc-per-node="$processes" \
    "$tools/$script" --launcher pytorch "$@"
}
