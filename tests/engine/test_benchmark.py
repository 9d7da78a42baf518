"""The runner's logic on a mock of training, and one benchmark through the real launchers."""

import csv
import sys
from dataclasses import dataclass, field

import pytest
from mmengine import Config
from PIL import Image

import tests.training  # noqa: F401
from cjl_mm.anatomy.scoring import Comparison
from cjl_mm.datasets.protocol_dataset import ProtocolDataset
from cjl_mm.engine.benchmark import runner
from cjl_mm.engine.benchmark.cost import starts_pretrained
from cjl_mm.engine.benchmark.rebase import load_on_base
from cjl_mm.engine.benchmark.runner import run_benchmark
from cjl_mm.engine.benchmark.suite import Row, Suite, load_suite
from cjl_mm.exceptions import ConfigError, RunError
from cjl_mm.io.atlas import ATLAS_IMAGE
from cjl_mm.io.comparisons import write_comparisons
from cjl_mm.reporting.benchmark import report
from cjl_mm.reporting.benchmark.entry import Cost
from tests.helpers import ISBI19, ROOT, free_port, run

CONFIGS = ROOT / "configs"


@dataclass
class MockLauncher:
    """A model errs by its config's ``miss`` in pixels, and by more the further its rate from 1."""

    trained: list = field(default_factory=list)
    tested: list = field(default_factory=list)
    dies_in: str = "nothing"

    def train(self, config):
        if self.dies_in in str(config):
            raise RunError("it died")
        self.trained.append("/".join(config.parts[-3:-1]))
        (config.parent / f"epoch_{Config.fromfile(config).train_cfg.max_epochs}.pth").touch()

    def test(self, config, checkpoint):
        cfg = Config.fromfile(config)
        split, path = cfg.test_dataloader.dataset.split, cfg.test_evaluator.films_file
        self.tested.append((config.parent.name, split))
        miss = cfg.miss + abs(cfg.optim_wrapper.optimizer.lr - 1) + cfg.randomness.seed
        dataset = ProtocolDataset(cfg.test_dataloader.dataset.protocol, split, schema="isbi19")
        films = [
            Comparison(
                film["keypoints"][0] + [miss, 0],
                film["keypoints"][0],
                (0.1, 0.1),
                film["device"],
                film["domain"],
                film["img_path"],
            )
            for film in dataset.data_list
        ]
        write_comparisons(path, films, ISBI19)


@pytest.fixture
def benchmark(tmp_path, data_root, monkeypatch):
    """Runs rows, and returns the failures and the figures at the stated spacing."""
    monkeypatch.setenv("CJL_DATA", str(data_root))
    monkeypatch.setattr(runner, "measure_cost", lambda *_: Cost(1, 1, 1))
    monkeypatch.setattr(report, "_PLOTS", ())

    def benchmark(rows, launcher, protocol="cross-device", **more):
        suite = Suite(rows, rows[0].name, protocol, epochs=3, **more)
        failures = run_benchmark(suite, tmp_path / "out", launcher)
        with (tmp_path / "out/figures.csv").open() as file:
            lines = [line for line in csv.reader(file) if line[1] == "stated"]
        return failures, {(line[0], *line[2:4]): float(line[4]) for line in lines}

    return benchmark


@pytest.fixture
def row(tmp_path):
    (tmp_path / "base.py").write_text("model = {}\noptim_wrapper = dict(optimizer=dict(lr=1))")
    (tmp_path / "model.py").write_text("_base_ = 'base.py'")
    return lambda name, miss, **more: Row(
        name, tmp_path / "model.py", options=dict(miss=miss), **more
    )


def test_figures_differences_and_the_spread_over_seeds(benchmark, row):
    _, figures = benchmark([row("a", 10), row("b", 25, seeds=[0])], MockLauncher(), seeds=[0, 2])
    assert figures["a", "target", "MRE"] == 1.1
    assert figures["a", "target", "SDR@1"] == 50
    assert figures["a", "target - source", "MRE"] == 0
    assert figures["a", "source", "MRE SD over seeds"] == 0.1414
    assert figures["b", "target", "MRE - reference"] == 1.4


def test_a_failed_run_loses_no_other_and_only_it_is_run_again(benchmark, row, tmp_path):
    rows = [row("a", 10), row("broken", 20), row("c", 30)]
    failures, figures = benchmark(rows, MockLauncher(dies_in="broken"))
    assert failures == ["broken, seed 0: it died"]
    assert failures[0] in (tmp_path / "out/report.md").read_text()
    assert {key[0] for key in figures} == {"a", "c"}

    failures, figures = benchmark(rows, launcher := MockLauncher())
    assert (failures, launcher.trained) == ([], ["broken/seed-0"])
    assert len(launcher.tested) == 1


def test_a_run_with_other_settings_is_neither_reused_nor_overwritten(benchmark, row):
    benchmark([row("a", 10), row("b", 10)], MockLauncher())
    (failure,), _ = benchmark([row("a", 10), row("b", 11)], launcher := MockLauncher())
    assert "has other settings" in failure
    assert not launcher.trained


def test_rates_and_first_stages_are_chosen_without_test_films(benchmark, row, tmp_path):
    rows = [row("a", 30), row("b", 20, learning_rates=[9, 2, 5]), row("c", 5, after=["a", "b"])]
    _, figures = benchmark(rows, launcher := MockLauncher())
    assert figures["b", "target", "MRE"] == 2.1
    assert {split for name, split in launcher.tested if name.startswith("trial")} == {"val"}
    second_stage = Config.fromfile(tmp_path / "out/runs/cross-device/c/seed-0/train.py")
    assert second_stage.model.first_stage.init_cfg.checkpoint.endswith("/b/seed-0/epoch_3.pth")
    assert "c, after b" in (tmp_path / "out/report.md").read_text()


def test_leaving_one_device_out_makes_each_present_device_a_target_once(benchmark, row, tmp_path):
    benchmark([row("a", 10)], MockLauncher(), "leave-one-device-out")
    folds = sorted(path.name for path in (tmp_path / "out/runs").iterdir())
    assert folds == ["without-hyperion-x5", "without-isbi-2015", "without-smart3d"]


def test_a_protocol_without_validation_films_runs_no_trials(benchmark, row):
    _, figures = benchmark([row("a", 10, learning_rates=[3, 4])], MockLauncher(), "isbi2015")
    assert figures["a", "ISBI Test2", "MRE"] == 1


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("[dict(name='a', config='absent.py')]", "absent.py does not exist"),
        ("[dict(name='b', config='suite.py')]", "reference 'a' is no row"),
        ("[dict(name=each, config='suite.py') for each in 'aA']", "too like"),
        ("[dict(name='a', config='suite.py', after=['a'])]", "no earlier row"),
        ("[dict(name='a', config='suite.py', seed=1)]", "seed"),
    ],
)
def test_a_faulty_suite_is_refused_before_any_run(tmp_path, rows, cause):
    (path := tmp_path / "suite.py").write_text(f"rows={rows}\nreference='a'\nprotocol=''\nepochs=1")
    with pytest.raises(ConfigError, match=cause):
        load_suite(path)


@pytest.mark.parametrize(
    ("name", "from_scratch"),
    [("paper", []), ("compact", ["HRNet + DARK", "RTMPose", "HRNet + SR head"])],
)
def test_a_suites_single_stages_see_the_same_views(name, from_scratch):
    rows = [row for row in load_suite(name).rows if not row.after]
    configs = {row.name: load_on_base(row.config, row.base) for row in rows}
    for cfg in configs.values():
        for loader, steps in (("train_dataloader", -2), ("test_dataloader", -1)):
            found, expected = (each[loader].dataset for each in (cfg, configs["CJL"]))
            assert found.pipeline[:steps] == expected.pipeline[:steps]
    assert [key for key, cfg in configs.items() if not starts_pretrained(cfg.model)] == from_scratch


def test_the_command_trains_tests_and_reports(tmp_path, data_root):
    for path in (*data_root.rglob("*.bmp"), *data_root.rglob("*.png")):
        Image.open(ATLAS_IMAGE).save(path)
    config = str(CONFIGS / "baselines/compact/rtmpose.py")
    rows = [
        dict(name="R & D", config=config),
        dict(
            name="two stages",
            config=str(CONFIGS / "cjl_two_stage.py"),
            after=["R & D"],
            options={"model.refiner.backbone.pretrained": False},
        ),
    ]
    (suite := tmp_path / "suite.py").write_text(
        f"rows = {rows}\nreference = 'R & D'\nprotocol = 'cross-device'\nepochs = 1"
    )
    env = dict(CJL_DATA=str(data_root), PORT=str(free_port()))
    run(sys.executable, "tools/benchmark.py", suite, "--out", out := tmp_path / "o, u t", env=env)

    assert r"R \& D" in (out / "tables.tex").read_text()
    assert len(list(out.glob("*.png"))) == 4
    with (out / "figures.csv").open() as file:
        macs = [float(line["value"]) for line in csv.DictReader(file) if line["figure"] == "macs"]
    # RTMPose-s is published with 0.68 GMACs on 256 × 192, two fifths of our view.
    assert macs[0] == pytest.approx(0.68e9 * 2.5, rel=0.1)
    assert macs[1] > macs[0]
