import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from cjl_mm.engine import launch
from tests.helpers import DEMO, ROOT, SHORT_RUN, cfg_options, free_port, run
from tests.training import short_config

pytestmark = pytest.mark.slow


@pytest.fixture
def env():
    return {"PYTHON": sys.executable, "PORT": str(free_port()), "PYTHONPATH": str(ROOT)}


def test_two_nodes_agree_on_weights_and_energies(tmp_path, env):
    (config := tmp_path / "config.py").write_text(
        f"_base_ = [{str(DEMO)!r}]\n"
        "custom_imports = dict(imports=['cjl_mm.plugin', 'tests.engine.rank_probe'])\n"
        "custom_hooks = _base_.custom_hooks + [dict(type='SaveEachRankHook')]\n"
    )
    options = cfg_options({**SHORT_RUN, "train_cfg.max_epochs": 3})

    def start(node):
        variables = {**env, "NNODES": "2", "NODE_RANK": str(node), "OMP_NUM_THREADS": "1"}
        run("tools/dist_train.sh", config, 1, "--work-dir", tmp_path, *options, env=variables)

    with ThreadPoolExecutor() as pool:
        list(pool.map(start, range(2)))
    (first, first_films), (second, second_films) = (
        torch.load(tmp_path / f"rank{n}.pt") for n in range(2)
    )
    assert not set(first_films) & set(second_films)
    torch.testing.assert_close(first, second, atol=0, rtol=0)
    assert (first["energies"] != 1).any()


def test_two_processes_score_five_films_as_one_does(tmp_path, env, demo_checkpoint):
    out = tmp_path / "metrics.json"
    run(
        "tools/dist_test.sh",
        DEMO,
        demo_checkpoint,
        2,
        "--work-dir",
        tmp_path,
        "--out",
        out,
        env=env,
    )
    alone = launch.test(short_config(tmp_path), demo_checkpoint)
    assert alone["films"] == 5
    assert json.loads(out.read_text()) == pytest.approx(alone, rel=1e-3)


def test_slurm_starts_one_torchrun_a_node(tmp_path):
    mocks = dict(
        srun='echo "$@"; while [[ $1 == -* ]]; do shift; done; '
        'SLURM_NODEID=1 SLURM_JOB_NODELIST=n "$@"',
        scontrol="printf 'node7\\nnode8\\n'",
        python='echo "$NNODES $NODE_RANK $MASTER_ADDR $*"',
    )
    for name, body in mocks.items():
        (tmp_path / name).write_text(f"#!/bin/bash\n{body}\n")
        (tmp_path / name).chmod(0o755)
    env = dict(
        PATH=f"{tmp_path}:/usr/bin:/bin",
        PYTHON=str(tmp_path / "python"),
        GPUS="8",
        GPUS_PER_NODE="4",
    )
    printed = run("tools/slurm_train.sh", "gpu", "job", "a.py", "out", "--amp", env=env).stdout
    assert "--nodes=2 --ntasks-per-node=1 --gres=gpu:4" in printed
    assert printed.endswith("2 1 node7 -m cjl_mm train a.py --processes 4 --work-dir out --amp\n")


def test_an_error_on_one_rank_ends_the_other_and_is_printed(tmp_path, env):
    (config := tmp_path / "config.py").write_text(
        f"_base_ = [{str(DEMO)!r}]\n"
        "custom_imports = dict(imports=['cjl_mm.plugin', 'tests.engine.rank_probe'])\n"
        "custom_hooks = [dict(type='FailOnOneRankHook')]\n"
    )
    flags = "--work-dir", tmp_path, *cfg_options(SHORT_RUN)
    errors = run("tools/dist_train.sh", config, 2, *flags, env=env, status=1).stderr
    assert "ZeroDivisionError: rank 1 fails" in errors
    assert not (tmp_path / "destroyed").exists()  # with NCCL, that call would never return


@pytest.mark.parametrize("script", ["dist_train", "dist_test", "slurm_train"])
def test_a_wrong_call_shows_the_usage(script):
    assert run(f"tools/{script}.sh", DEMO, status=2).stderr.startswith("usage:")
