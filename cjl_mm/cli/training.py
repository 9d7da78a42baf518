"""The commands that need the full install, as they train or read checkpoints."""

import argparse
import gc
import math
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from cjl_mm.cli.arguments import count
from cjl_mm.cli.torchrun import run_on_processes
from cjl_mm.resources import built_in_config


def load_plugin() -> None:
    """Import torch and MMPose, and register our components with them."""
    if "cjl_mm.plugin" in sys.modules:
        return
    # The imports make a million lasting objects. Searching them for garbage, over and over, would
    # take a quarter of the start.
    gc.disable()
    try:
        import cjl_mm.plugin  # noqa: F401
    finally:
        gc.freeze()
        gc.enable()


def add_train(commands: Any) -> None:
    parser = commands.add_parser("train", help="train a model from a config")
    add = parser.add_argument
    add(
        "config",
        help="a config file, a built-in config such as cjl_compact, or a checkpoint to resume",
    )
    add(
        "--resume",
        nargs="?",
        const="auto",
        metavar="CHECKPOINT",
        help="continue from this checkpoint (default: the last one in the work folder)",
    )
    add("--amp", action="store_true", help="mixed precision: bf16, or fp16 on older GPUs")
    add("--no-validate", action="store_true", help="do not score the val split while training")
    add("--auto-scale-lr", action="store_true", help="scale the learning rate by the batch size")
    _add_run_flags(parser)
    parser.set_defaults(run=run_train)


def run_train(args: argparse.Namespace) -> int:
    is_a_checkpoint = Path(args.config).suffix == ".pth"
    if is_a_checkpoint and args.resume != "auto":
        args.refuse_call(
            f"to go on with its run: cjl train {args.config} --resume; to start a new run from "
            f"its weights: cjl train CONFIG --cfg-options load_from={args.config}"
        )
    if args.processes and args.launcher == "none":
        return run_on_processes(args.words, args.processes)
    load_plugin()
    from cjl_mm.engine import train
    from cjl_mm.engine.devices import uses_amp
    from cjl_mm.engine.trained_model import config_to_resume

    if is_a_checkpoint:
        cfg = _config_for_run(args, config_to_resume(args.config))
        args.resume, args.amp = args.config, args.amp or uses_amp(cfg)
    else:
        cfg = _config_for_run(args, args.config)
    if args.auto_scale_lr:
        cfg.auto_scale_lr.enable = True
    train(cfg, args.resume, args.amp, validate=not args.no_validate, input_size=args.input_size)
    return 0


def add_test(commands: Any) -> None:
    parser = commands.add_parser("test", help="score a checkpoint, or an ensemble of several")
    add = parser.add_argument
    add(
        "files",
        nargs="+",
        metavar="FILE",
        help="checkpoints, optionally after a config that names other test films",
    )
    add("--tta", action="store_true", help="test-time augmentation with small shifts and zooms")
    add("--out", help="write the metrics to this JSON file")
    add("--csv", help="write the predicted points to this table, a row for each film")
    add("--dump", help="write the predictions to this pickle file")
    _add_run_flags(parser)
    parser.set_defaults(run=run_test, refuse_call=parser.error)


def run_test(args: argparse.Namespace) -> int:
    config, checkpoints = _config_and_checkpoints(args)
    if args.dump and (args.tta or len(checkpoints) > 1):
        args.refuse_call("--dump holds one prediction of each film; use --csv for their mean")
    if args.processes and args.launcher == "none":
        return run_on_processes(args.words, args.processes)
    load_plugin()
    from cjl_mm.engine import config_of, score_ensemble, test

    members = [(_config_for_run(args, config or config_of(each)), each) for each in checkpoints]
    cfg = members[0][0]
    if args.dump:
        metrics = cfg.test_evaluator
        metrics = metrics if isinstance(metrics, list) else [metrics]
        cfg.test_evaluator = [*metrics, dict(type="DumpResults", out_file_path=args.dump)]
    if args.tta or args.csv or len(members) > 1:
        score_ensemble(members, args.tta, args.out, args.csv, args.input_size)
    else:
        test(cfg, checkpoints[0], args.out, args.input_size)
    return 0


def add_benchmark(commands: Any) -> None:
    parser = commands.add_parser("benchmark", help="train, test and compare a suite of models")
    add = parser.add_argument
    add("suite", help="the name of a built-in suite, such as paper, or the path of a suite file")
    add(
        "--out",
        type=Path,
        metavar="DIR",
        help="the folder for the runs and the report; unfinished runs in it are resumed "
        "(default: work_dirs/SUITE)",
    )
    add("--dry-run", action="store_true", help="list the runs, and build their models and data")
    add("--processes", type=count, default=1, metavar="N", help="processes a run: one for each GPU")
    add("--amp", action="store_true", help="train in mixed precision")
    add("--rows", nargs="+", default=(), metavar="NAME", help="run and report only these models")
    add = parser.add_argument_group("overrides of the suite, for all its models").add_argument
    add("--protocol", help="the split into training and test films: a name or a file")
    add("--epochs", type=count, metavar="N", help="the length of each training run")
    add("--seeds", type=int, nargs="+", metavar="SEED", help="train once with each")
    add("--input-size", type=count, nargs=2, metavar=("W", "H"), help="the network's input size")
    add("--cfg-options", nargs="+", default=(), metavar="KEY=VALUE", help="config overrides")
    add(
        "--learning-rates",
        type=_rate,
        nargs="+",
        metavar="RATE",
        help="the rates to try, for models whose rate is chosen by short trials",
    )
    add("--trial-epochs", type=count, metavar="N", help="the length of each such trial")
    add("--reference", metavar="NAME", help="the model that the others are compared with")
    parser.set_defaults(run=run_benchmark, refuse_call=parser.error)


def run_benchmark(args: argparse.Namespace) -> int:
    load_plugin()
    from cjl_mm import benchmark

    suite = _with_flags(benchmark.load_suite(args.suite), args)
    out = args.out or Path("work_dirs", Path(args.suite).stem)
    launcher = benchmark.Launcher(args.processes, args.amp)
    run = benchmark.dry_run if args.dry_run else benchmark.run_benchmark
    for failure in (failures := run(suite, out, launcher, args.rows)):
        print(f"error: {failure}", file=sys.stderr)
    if not args.dry_run and (report := out / "report.md").exists():
        print(f"The report is {report}")
    return 1 if failures else 0


def add_export(commands: Any) -> None:
    parser = commands.add_parser("export", help="turn a checkpoint into a model for `cjl predict`")
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="a checkpoint, optionally after a config that names other validation films",
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="MODEL_DIR", help="the folder for the model"
    )
    parser.add_argument(
        "--no-calibrate",
        action="store_true",
        help="export without validation films; the model then gives no uncertainty ellipses",
    )
    parser.add_argument("--int8", action="store_true", help="quantise the CNNs, for speed")
    parser.set_defaults(run=run_export, refuse_call=parser.error)


def run_export(args: argparse.Namespace) -> None:
    config, (checkpoint, *others) = _config_and_checkpoints(args)
    if others:
        args.refuse_call("a model folder holds one checkpoint")
    load_plugin()
    from cjl_mm.engine import config_of, load_config
    from cjl_mm.export import export

    cfg = load_config(config) if config else config_of(checkpoint)
    manifest = export(cfg, checkpoint, args.out, not args.no_calibrate, args.int8)
    print(f"Wrote {manifest.name} to {args.out}.")
    print(f"Use it with: cjl predict IMAGES --out results --model {args.out}")
    for name, value in manifest.provenance.get("cross_validation", {}).items():
        print(f"  cross-validated {name.replace('_', ' ')}: {value:.3f}")


def add_demo(commands: Any) -> None:
    parser = commands.add_parser(
        "demo", help="train and test a tiny model, with no data or download"
    )
    parser.add_argument(
        "--out", type=Path, default=Path("demo"), help="the folder for its outputs (default: demo)"
    )
    parser.set_defaults(run=run_demo)


def run_demo(args: argparse.Namespace) -> None:
    load_plugin()
    from cjl_mm.engine import launch
    from cjl_mm.inference import Detector, predict_files
    from cjl_mm.io import load_atlas
    from cjl_mm.resources import CONFIGS_DIR

    config, work_dir = CONFIGS_DIR / "cjl_demo.py", args.out / "training"
    print("Training a tiny CJL on distorted copies of an average film. This takes a minute or two.")
    launch.train(launch.load_config(config, work_dir=work_dir), progress=True)

    cfg = launch.load_config(config, dict(log_level="ERROR"), work_dir)
    launch.enable_overlays(cfg, args.out / "overlays")
    checkpoint = work_dir / f"epoch_{cfg.train_cfg.max_epochs}.pth"
    metrics = launch.test(cfg, checkpoint, args.out / "metrics.json")
    print(f"\nIts mean error on new copies is {metrics['MRE']:.2f} mm; see {args.out / 'overlays'}")

    atlas, results = load_atlas(), args.out / "shipped"
    spacing = atlas.spacing_mm[0] if atlas.spacing_mm else None
    predict_files(Detector(), [atlas.path], results, ("json", "csv", "png", "pdf"), spacing)
    print(f"The default model's analysis of the average film is in {results}")


def _add_run_flags(parser: argparse.ArgumentParser) -> None:
    """Add ``--processes``, ``--input-size``, and the flags that MMPose's scripts have too."""
    add = parser.add_argument
    add("--processes", type=count, metavar="N", help="processes on this node: one for each GPU")
    add("--work-dir", help="the folder for logs and checkpoints (default: work_dirs/CONFIG)")
    add("--input-size", type=count, nargs=2, metavar=("W", "H"), help="the network's input size")
    add("--cfg-options", nargs="+", default=(), metavar="KEY=VALUE", help="config overrides")
    add("--show-dir", help="draw films into this folder, with labels green and predictions red")
    add("--show", action="store_true", help="show those drawings in a window")
    add("--interval", type=int, default=1, help="draw every Nth film")
    add("--wait-time", type=float, default=1, help="seconds to show each drawing")
    add(
        "--launcher",
        choices=["none", "pytorch", "slurm", "mpi"],
        default="none",
        help="the job launcher, as in MMPose; --processes sets it for you",
    )
    add("--local-rank", "--local_rank", type=int, help=argparse.SUPPRESS)
    parser.set_defaults(refuse_call=parser.error)


def _config_and_checkpoints(args: argparse.Namespace) -> tuple[str | None, list[str]]:
    first, *rest = args.files
    if Path(first).suffix not in (".py", ".json", ".yaml", ".yml") and not built_in_config(first):
        return None, args.files
    if not rest:
        args.refuse_call("give a checkpoint after the config")
    return first, rest


def _config_for_run(args: argparse.Namespace, config: Any) -> Any:
    """Apply the flags to a config, given as a file, a name or a loaded ``Config``."""
    from cjl_mm.engine import apply_options, enable_overlays, load_config

    if isinstance(config, str):
        cfg = load_config(config, _options(args), args.work_dir, args.launcher)
    else:
        apply_options(cfg := config, _options(args))
        cfg.work_dir = args.work_dir or cfg.get("work_dir", "work_dirs/test")
        cfg.launcher = args.launcher
    if args.show or args.show_dir:
        settings = dict(show=args.show, interval=args.interval, wait_time=args.wait_time)
        enable_overlays(cfg, args.show_dir, **settings)
    return cfg


def _options(args: argparse.Namespace) -> dict[str, Any]:
    """Parse ``--cfg-options`` only now, since MMEngine is slow to import."""
    from mmengine import DictAction

    if wrong := [word for word in args.cfg_options if "=" not in word]:
        args.refuse_call(f"--cfg-options takes KEY=VALUE, and not {wrong[0]}")
    DictAction([], "options")(None, parsed := argparse.Namespace(), args.cfg_options)
    return parsed.options


def _with_flags(suite: Any, args: argparse.Namespace) -> Any:
    keys = ("protocol", "epochs", "trial_epochs", "input_size", "seeds")
    changes = {key: vars(args)[key] for key in keys if vars(args)[key]}
    if args.cfg_options:
        changes["options"] = {**(suite.options or {}), **_options(args)}
    if args.reference:
        changes["reference"] = suite.row(args.reference).name
    unset = {"seeds": (), "epochs": None, "trial_epochs": None}
    rows = [replace(row, **{it: unset[it] for it in unset if it in changes}) for row in suite.rows]
    if rates := args.learning_rates:
        rows = [replace(row, learning_rates=rates) if row.learning_rates else row for row in rows]
    return replace(suite, rows=rows, **changes)


def _rate(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a learning rate")
    return float(text)
