"""Train and test from a config: what ``tools/train.py`` and ``tools/test.py`` call."""

import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from mmengine import Config
from mmengine.dist import is_main_process
from mmengine.runner import Runner

from cjl_mm.engine.cpu_amp import cpu_has_bf16
from cjl_mm.engine.distributed import prepare_distributed
from cjl_mm.exceptions import ConfigError
from cjl_mm.io.atomic import write_atomically


def load_config(
    path: str | Path,
    options: dict[str, Any] | None = None,
    work_dir: str | Path | None = None,
    launcher: str = "none",
) -> Config:
    """Read a config and apply ``--cfg-options``. ``work_dir`` defaults to ``work_dirs/NAME``."""
    if not Path(path).is_file():
        raise ConfigError(f"{path}: no such config; see the configs folder")
    cfg = Config.fromfile(path)
    cfg.merge_from_dict(options or {})
    cfg.work_dir = str(work_dir or cfg.get("work_dir") or Path("work_dirs", Path(path).stem))
    cfg.launcher = launcher
    return cfg


def enable_overlays(cfg: Config, out_dir: str | Path | None, **settings: Any) -> None:
    cfg.default_hooks.visualization.update(
        enable=True, out_dir=out_dir and str(out_dir), **settings
    )


def train(
    cfg: Config, resume: str | None = None, amp: bool = False, validate: bool = True
) -> Runner:
    """``resume`` is a checkpoint, or ``auto`` for the work folder's last one if it has any."""
    if not validate:
        cfg.val_cfg = cfg.val_dataloader = cfg.val_evaluator = None
    if amp:
        _enable_amp(cfg)
    if resume == "auto":
        # With nothing to resume, a fine-tuning run must still start from its load_from.
        if Path(cfg.work_dir, "last_checkpoint").exists():
            cfg.resume, cfg.load_from = True, None
    elif resume:
        cfg.resume, cfg.load_from = True, resume
    with _runner(cfg) as runner:
        runner.train()
    return runner


def test(cfg: Config, checkpoint: str | Path, out: str | Path | None = None) -> dict[str, Any]:
    """Score a checkpoint on the config's test split; ``out`` gets the figures as JSON."""
    cfg.resume, cfg.load_from = False, str(checkpoint)
    with _runner(cfg) as runner:
        metrics = runner.test()
        if out and is_main_process():
            write_atomically(out, json.dumps(metrics, indent=2) + "\n")
    return metrics


@contextmanager
def _runner(cfg: Config) -> Iterator[Runner]:
    prepare_distributed(cfg)
    try:
        yield Runner.from_cfg(cfg)
    finally:
        if torch.distributed.is_initialized():
            torch.distributed.destroy_process_group()


def _enable_amp(cfg: Config) -> None:
    if torch.cuda.is_available():
        cfg.optim_wrapper.type = "AmpOptimWrapper"
        cfg.optim_wrapper.setdefault("loss_scale", "dynamic")
    elif cpu_has_bf16():
        cfg.optim_wrapper.type = "CpuAmpOptimWrapper"
    else:
        warnings.warn("--amp is ignored: this CPU has no bf16 instructions", stacklevel=3)
