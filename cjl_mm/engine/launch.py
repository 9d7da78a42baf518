"""Train and test from a config: what ``cjl train`` and ``cjl test`` call."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.error import URLError

from filelock import FileLock, Timeout
from mmengine import Config
from mmengine.dist import is_main_process
from mmengine.runner import Runner

from cjl_mm.datasets.protocols import require_public_data
from cjl_mm.engine.checkpoint_hook import last_checkpoint
from cjl_mm.engine.checkpoints import read_checkpoint, read_meta
from cjl_mm.engine.configs import blaming_the_config, parts
from cjl_mm.engine.devices import (
    TransferHook,
    enable_amp,
    end_distributed,
    prepare_distributed,
    rank_from_environment,
    use_tensor_cores,
)
from cjl_mm.engine.logs import CurveHook
from cjl_mm.engine.runner import DeferredSaveRunner
from cjl_mm.engine.trained_model import follow_checkpoint, follow_size
from cjl_mm.engine.variables import ineffective_override, read_config, resize_config
from cjl_mm.exceptions import ConfigError, ModelError, TrainingError
from cjl_mm.imaging import Size
from cjl_mm.io import write_atomically
from cjl_mm.resources import config_path

_SECONDS_FOR_A_LOCK = 10  # the data loaders of a run that was killed hold it for up to five


def load_config(
    path: str | Path,
    options: dict[str, Any] | None = None,
    work_dir: str | Path | None = None,
    launcher: str = "none",
) -> Config:
    """Read a config and apply ``--cfg-options``. ``work_dir`` defaults to ``work_dirs/NAME``."""
    if not Path(path).is_file():
        path = config_path(str(path))
    with blaming_the_config(f"{path}: cannot be read"):
        cfg = read_config(path, options or {})
    cfg.work_dir = str(work_dir or cfg.get("work_dir") or Path("work_dirs", Path(path).stem))
    cfg.launcher = launcher
    return cfg


def enable_overlays(cfg: Config, out_dir: str | Path | None, **settings: Any) -> None:
    """Turn on the config's ``OverlayHook``, to draw into ``out_dir``."""
    cfg.default_hooks.visualization.update(
        enable=True, out_dir=out_dir and str(out_dir), **settings
    )


def train(
    cfg: Config,
    resume: str | None = None,
    amp: bool = False,
    validate: bool = True,
    input_size: Size | None = None,
    progress: bool = False,
) -> Runner:
    """Train a config's model, and write its learning curve to ``curve.csv`` in the work folder.

    Args:
        resume: A checkpoint, or ``auto`` for the last one in the work folder, if there is one.
        input_size: The (width, height) of the network input, in place of the config's. A run that
            resumes, or that builds on a trained first stage, takes the size of that checkpoint.
        progress: Print a line for each epoch in place of MMEngine's log.
    """
    if problem := ineffective_override(
        cfg
    ):  # the hook asks again, but only after the model is built
        raise ConfigError(problem)
    _require_data(cfg.get("train_dataloader"))
    if not validate:
        cfg.val_cfg = cfg.val_dataloader = cfg.val_evaluator = None
    if amp:
        enable_amp(cfg)
    if progress:
        cfg.log_level = "ERROR"
    with _holding_the_work_folder(cfg):
        _choose_start(cfg, resume)
        _choose_training_size(cfg, input_size)
        with open_runner(cfg, "train", "val") as runner:
            runner.register_hook(TransferHook())
            runner.register_hook(CurveHook(progress))
            runner.train()
    end_distributed()
    return runner


def test(
    cfg: Config,
    checkpoint: str | Path,
    out: str | Path | None = None,
    input_size: Size | None = None,
) -> dict[str, Any]:
    """Score a checkpoint on the config's test split, and return the metrics.

    Args:
        out: A file that gets the metrics as JSON.
        input_size: The (width, height) of the network input; by default the checkpoint's own.
    """
    metrics = run_test_loop(cfg, checkpoint, input_size)
    if out and is_main_process():
        write_atomically(out, json.dumps(metrics, indent=2) + "\n")
    end_distributed()
    return metrics


def run_test_loop(cfg: Config, checkpoint: str | Path, input_size: Size | None) -> dict[str, Any]:
    """Test a checkpoint, and leave any process group open for a further one."""
    _require_data(cfg.get("test_dataloader"))
    cfg.resume, cfg.load_from = False, str(checkpoint)
    stored = read_checkpoint(checkpoint)
    if input_size:
        resize_config(cfg, input_size)
    else:
        follow_checkpoint(cfg, stored.get("meta", {}))
    with open_runner(cfg, "test") as runner:
        runner.preloaded = stored
        del stored  # so that its memory is free once the weights are in the model
        return runner.test()


def _require_data(loader: Any) -> None:
    """Report a missing public data set now, and not after the model has been built."""
    for dataset in parts(loader):
        if dataset.get("type") == "ProtocolDataset" and {"protocol", "split"} <= dataset.keys():
            require_public_data(dataset["protocol"], dataset["split"], dataset.get("data_root"))


@contextmanager
def _holding_the_work_folder(cfg: Config) -> Iterator[None]:
    """Lock the work folder, so that a second run cannot mix its checkpoints with this one's."""
    lock = FileLock(Path(cfg.work_dir, ".lock"), timeout=_SECONDS_FOR_A_LOCK)
    try:
        if rank_from_environment(cfg) == 0:
            Path(cfg.work_dir).mkdir(parents=True, exist_ok=True)
            lock.acquire()
    except Timeout as error:
        raise TrainingError(
            f"{cfg.work_dir}: another run is training here; stop it, or give another --work-dir"
        ) from error
    except (NotImplementedError, OSError):
        pass  # the disks of many clusters have no locks
    try:
        yield
    finally:
        lock.release()


def _choose_start(cfg: Config, resume: str | None) -> None:
    if resume == "auto" or (not resume and cfg.get("resume") and not cfg.get("load_from")):
        # With nothing to resume, a fine-tuning run must still start from its load_from.
        hook = cfg.get("default_hooks", {}).get("checkpoint") or {}
        last = last_checkpoint(cfg.work_dir, hook.get("out_dir"))
        resume = str(last) if last else None
    if resume:
        cfg.resume, cfg.load_from = True, resume


def _choose_training_size(cfg: Config, input_size: Size | None) -> None:
    first_stage = cfg.model.get("first_stage", {}).get("init_cfg")
    continued = first_stage.get("checkpoint") if isinstance(first_stage, dict) else None
    if cfg.get("resume") and cfg.get("load_from"):
        continued = cfg.load_from
    meta = read_meta(continued) if continued else {}
    if not input_size:
        follow_size(cfg, meta)
    elif tuple(trained_size := meta.get("input_size") or input_size) == tuple(input_size):
        resize_config(cfg, input_size)
    else:
        raise ConfigError(
            f"{continued}: learned at {tuple(trained_size)} px, and can continue only at that "
            "size; leave --input-size out, or start a new run with it as `load_from`"
        )


@contextmanager
def open_runner(cfg: Config, *loops: str) -> Iterator[DeferredSaveRunner]:
    """Build a runner with the datasets of some loops, such as ``train``, and explain failures."""
    prepare_distributed(cfg)
    if "train" in loops:
        use_tensor_cores(cfg)
    for loader in (cfg.get(f"{loop}_dataloader") or {} for loop in loops):
        if not loader.get("num_workers"):  # torch refuses these two without workers
            loader.pop("persistent_workers", None)
            loader.pop("prefetch_factor", None)
    runner = None
    try:
        with blaming_the_config(f"{cfg.filename or 'the config'}: a component cannot be built"):
            runner = DeferredSaveRunner.from_cfg(cfg)
            for loop in loops:
                getattr(runner, f"{loop}_loop")  # builds its dataset and pipeline
        yield runner
    except URLError as error:
        raise ModelError(
            f"pretrained weights cannot be downloaded ({error.reason}); give the `init_cfg` that "
            "names them a local checkpoint, or set it to None"
        ) from error
    finally:
        if runner:
            runner.discard_logs()
