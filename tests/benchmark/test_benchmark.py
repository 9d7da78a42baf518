"""The runner's logic on a mock of training, and one benchmark through the real launchers."""

import csv
import json
import re
import shutil
from dataclasses import dataclass, field, replace
from unittest.mock import Mock

import numpy as np
import pytest
from mmengine import Config
from PIL import Image

import tests.training  # noqa: F401
from cjl_mm.benchmark import Launcher, Row, Suite, execution, load_suite, report, run_benchmark
from cjl_mm.benchmark.planner import Planner
from cjl_mm.benchmark.recipes import Recipe, shared_options
from cjl_mm.benchmark.row_results import Cost, starts_pretrained
from cjl_mm.cli.main import main
from cjl_mm.datasets import ProtocolDataset, protocol_dataset, select_films
from cjl_mm.engine import load_config
from cjl_mm.exceptions import ConfigError, RunError
from cjl_mm.io import ATLAS_IMAGE, write_comparisons
from cjl_mm.scoring import Comparison
from tests.helpers import ROOT, cjl, script, write_isbi
from tests.toy_anatomy import write_toys

pytestmark = pytest.mark.slow

CONFIGS = ROOT / "configs"
PLOTS = report._PLOTS
FIRST_ROW = "dict(name='a', config='suite.py')"


@dataclass
class MockLauncher:
    """A model errs by its ``miss`` in pixels, and by more the further its rate from 1."""

    trained: list = field(default_factory=list)
    tested: list = field(default_factory=list)
    dies_in: str = "nothing"
    processes: int = 1
    amp: bool = False
    gap: float = 0  # the further miss on a device that it has not trained on

    def train(self, config):
        if self.dies_in in str(config):
            raise RunError("it died")
        self.trained.append("/".join(config.parts[-3:-1]))
        cfg = Config.fromfile(config)
        (config.parent / f"epoch_{cfg.train_cfg.max_epochs}.pth").touch()
        if cfg.val_evaluator:
            self._predict(cfg, "val", cfg.val_evaluator.films_file)

    def test(self, config, checkpoint):
        cfg = Config.fromfile(config)
        self.tested.append("/".join(config.parts[-3:-1]))
        self._predict(cfg, cfg.test_dataloader.dataset.split, cfg.test_evaluator.films_file)

    def _predict(self, cfg, split, path):
        miss = cfg.model.miss + abs(cfg.optim_wrapper.optimizer.lr - 1) + cfg.randomness.seed
        miss += sum(step.get("miss", 0) for step in cfg.test_dataloader.dataset.pipeline)
        unseen_miss = 0 if "on-targets" in cfg.test_dataloader.dataset.protocol else self.gap
        dataset = ProtocolDataset(
            cfg.test_dataloader.dataset.protocol, split, schema=cfg.test_dataloader.dataset.schema
        )
        films = [
            Comparison(
                film["keypoints"][0] + [miss + unseen_miss * (film["domain"] == "target"), 0],
                film["keypoints"][0],
                film["spacing_mm"],
                film["device"],
                film["domain"],
                film["img_path"],
            )
            for film in dataset.data_list
        ]
        write_comparisons(path, films, dataset.schema)


@pytest.fixture
def benchmark(tmp_path, data_root, monkeypatch):
    """Runs rows, and returns the failures and the figures at the stated spacing."""
    table = data_root / "aariz/cephalogram_machine_mappings.csv"
    table.write_text(table.read_text().replace("0.139", "0.1"))  # ISBI's, for round figures
    monkeypatch.setenv("CJL_DATA", str(data_root))
    monkeypatch.setattr(execution, "measure_cost", lambda *_: Cost(1, 1, 1))
    monkeypatch.setattr(report, "_PLOTS", ())

    def benchmark(rows, launcher, protocol="cross-device", only=(), **more):
        suite = Suite(rows, rows[0].name, protocol, epochs=3, **more)
        failures = run_benchmark(suite, tmp_path / "out", launcher, only)
        with (tmp_path / "out/figures.csv").open() as file:
            lines = [line for line in csv.reader(file) if line[1] == "stated"]
        return failures, {(line[0], *line[2:4]): float(line[4]) for line in lines}

    return benchmark


@pytest.fixture
def row(tmp_path):
    (tmp_path / "base.py").write_text(
        f"_base_ = {str(CONFIGS / '_base_/data.py')!r}\n"
        "model = {}\noptim_wrapper = dict(optimizer=dict(lr=1))\n"
        "test_dataloader = dict(dataset=dict(pipeline=[dict(type='LoadFilm')]))"
    )
    (tmp_path / "model.py").write_text("_base_ = 'base.py'")
    return lambda name, miss, **more: Row(
        name, tmp_path / "model.py", options={"model.miss": miss}, **more
    )


def test_figures_differences_and_the_spread_over_seeds(benchmark, row):
    _, figures = benchmark([row("a", 10), row("b", 25, seeds=[0])], MockLauncher(), seeds=[0, 2])
    assert figures["a", "target", "MRE"] == 1.1
    assert figures["a", "target", "SDR@1"] == 50
    assert figures["a", "source", "MRE SD over seeds"] == 0.1414
    assert figures["b", "target", "MRE - reference"] == 1.4


def test_a_failed_run_loses_no_other_and_only_it_is_run_again(benchmark, row, tmp_path):
    rows = [row("a", 10), row("broken", 20), row("c", 30)]
    failures, figures = benchmark(rows, MockLauncher(dies_in="broken"))
    assert failures == ["broken, seed 0: it died"]
    assert failures[0] in (tmp_path / "out/report.md").read_text()
    assert {key[0] for key in figures} == {"a", "c"}

    failures, figures = benchmark(rows, launcher := MockLauncher())
    assert not failures
    assert launcher.trained == launcher.tested == ["broken/seed-0"]


def test_a_run_with_other_settings_is_neither_reused_nor_overwritten(benchmark, row):
    benchmark([row("a", 10), row("b", 10)], MockLauncher())
    (failure,), _ = benchmark([row("a", 10), row("b", 11)], launcher := MockLauncher())
    assert "has other settings" in failure
    assert not launcher.trained


def keep_only_predictions(folder):
    for path in folder.rglob("*.*"):
        if not path.name.endswith("-predictions.json"):
            path.unlink()


def test_predictions_alone_give_the_same_report_from_moved_data(
    benchmark, row, tmp_path, data_root, monkeypatch
):
    rows = [row("a", 10), row("b", 20, learning_rates=[3, 2])]
    _, expected = benchmark(rows, MockLauncher())
    keep_only_predictions(tmp_path / "out")
    assert not any(str(tmp_path) in path.read_text() for path in tmp_path.rglob("out/**/*.json"))
    monkeypatch.setenv("CJL_DATA", str(shutil.move(data_root, tmp_path / "moved")))

    failures, figures = benchmark([*rows, row("new", 15)], launcher := MockLauncher())
    assert (failures, launcher.trained) == ([], ["new/seed-0"])
    assert expected.items() <= figures.items()
    assert figures["new", "target", "MRE - reference"] == 0.5


def test_predictions_are_refused_under_other_settings_or_films(benchmark, row, tmp_path, data_root):
    benchmark([row("a", 10)], MockLauncher())
    keep_only_predictions(tmp_path / "out")
    (failure,), _ = benchmark([row("b", 10), row("a", 11)], MockLauncher())
    assert "has other settings" in failure
    write_isbi(data_root / "isbi2015", "Test1Data", "152")
    (failure,), _ = benchmark([row("c", 10), row("a", 10)], MockLauncher())
    assert "was made on other films" in failure


@pytest.mark.parametrize(
    ("content", "cause"),
    [("{", "damaged"), ("[]", "damaged"), ('{"format_version": 2}', "too new")],
)
def test_unreadable_predictions_fail_only_their_run(benchmark, row, tmp_path, content, cause):
    rows = [row("a", 10), row("b", 10)]
    benchmark(rows, MockLauncher())
    (tmp_path / "out/runs/cross-device/b/seed-0/test-predictions.json").write_text(content)
    (failure,), _ = benchmark(rows, MockLauncher())
    assert cause in failure


def test_a_first_stage_whose_weights_are_gone_is_trained_and_tested_anew(benchmark, row, tmp_path):
    benchmark([row("a", 10)], MockLauncher())
    keep_only_predictions(tmp_path / "out")
    benchmark([row("a", 10), row("b", 5, after=["a"])], launcher := MockLauncher())
    assert launcher.trained == ["a/seed-0", "b/seed-0"]
    assert sorted(launcher.tested) == launcher.trained


def test_a_second_stage_is_refused_once_its_first_stage_is_trained_otherwise(
    benchmark, row, tmp_path
):
    second_stage = row("b", 5, after=["a"])
    second_stage.options["optim_wrapper.optimizer.lr"] = 1
    benchmark([row("a", 10, learning_rates=[2]), second_stage], MockLauncher())
    shutil.rmtree(tmp_path / "out/runs/cross-device/a")
    rows = [row("a", 10, learning_rates=[3]), second_stage]
    (failure,), _ = benchmark(rows, MockLauncher())
    assert "its first stage had other settings" in failure


def test_a_run_from_before_predictions_were_kept_is_not_repeated(benchmark, row, tmp_path):
    _, expected = benchmark([row("a", 10)], MockLauncher())
    for path in tmp_path.rglob("*-predictions.json"):
        path.unlink()
    _, figures = benchmark([row("a", 10)], launcher := MockLauncher())
    assert (figures, launcher.trained, launcher.tested) == (expected, [], [])


def test_rates_and_first_stages_are_chosen_without_test_films(benchmark, row, tmp_path):
    rows = [row("a", 30), row("b", 20, learning_rates=[9, 2, 5]), row("c", 5, after=["a", "b"])]
    _, figures = benchmark(rows, launcher := MockLauncher())
    assert figures["b", "target", "MRE"] == 2.1
    assert launcher.tested == ["a/seed-0", "b/seed-0", "c/seed-0"]
    trials = re.search(r"9: (.*), 2: (.*), 5: (\S*)", (tmp_path / "out/report.md").read_text())
    errors = np.array(trials.groups(), float)
    assert errors / errors[1] == pytest.approx([28 / 21, 1, 24 / 21], rel=0.02)
    second_stage = Config.fromfile(tmp_path / "out/runs/cross-device/c/seed-0/train.py")
    assert second_stage.model.first_stage.init_cfg.checkpoint.endswith("/b/seed-0/epoch_3.pth")
    assert "c, after b" in (tmp_path / "out/report.md").read_text()


@pytest.mark.parametrize(("only", "first_stage"), [(["a", "c"], "a"), (["c"], "b")])
def test_a_second_stage_chooses_among_the_named_rows_if_it_can(
    benchmark, row, tmp_path, only, first_stage
):
    rows = [row("a", 30), row("b", 20), row("c", 5, after=["a", "b"])]
    benchmark(rows, launcher := MockLauncher(), only=only)
    assert f"c, after {first_stage}" in (tmp_path / "out/report.md").read_text()
    assert ("b/seed-0" in launcher.trained) == (first_stage == "b")


def test_a_row_tests_the_weights_of_another_again_with_its_own_steps(benchmark, row, tmp_path):
    def rows(miss):
        trained, steps = row("a", 10), [dict(type="DegradeFilm", miss=miss)]
        return [trained, Row("b", trained.config, weights_of="a", test_steps=steps)]

    _, figures = benchmark(rows(5), launcher := MockLauncher(), only=["b"])
    assert (launcher.trained, figures["b", "target", "MRE"]) == (["a/seed-0"], 1.5)
    (failure,), _ = benchmark(rows(7), MockLauncher())
    assert "has other settings" in failure
    for path in tmp_path.rglob("b/seed-0/*-predictions.json"):
        path.unlink()
    assert benchmark(rows(7), MockLauncher())[1]["b", "target", "MRE"] == 1.7


def test_a_student_learns_its_teachers_points_and_is_refused_once_they_change(
    benchmark, row, tmp_path
):
    student = row("b", 5, teacher="a", variant="unlabelled")
    _, figures = benchmark([row("a", 10), student], launcher := MockLauncher())
    assert launcher.trained == ["a/seed-0", "b/seed-0", "b/seed-0"]
    assert figures["b", "target", "MRE - reference"] == -0.5
    for path in tmp_path.rglob("b/seed-0/train.py"):
        teacher = Config.fromfile(path).train_dataloader.dataset.pseudo_labels
        assert teacher.endswith("/cross-device/a/seed-0/test-predictions.json")

    keep_only_predictions(tmp_path / "out")
    assert benchmark([row("a", 10), student], MockLauncher(dies_in="seed"))[0] == []
    shutil.rmtree(tmp_path / "out/runs/cross-device/a")
    failures, _ = benchmark([row("a", 20), student], MockLauncher())
    assert len(failures) == 2
    assert "other films or labels" in failures[0]


def test_a_row_may_have_trials_of_its_own_length(benchmark, row, tmp_path):
    rows = [
        row("a", 10, learning_rates=[2, 3]),
        row("b", 10, learning_rates=[2, 3], trial_epochs=2),
    ]
    benchmark(rows, MockLauncher())
    found = {(path.parts[-3], path.name) for path in tmp_path.rglob("trial-*/*.pth")}
    assert found == {("a", "epoch_1.pth"), ("b", "epoch_2.pth")}


def test_a_suites_options_yield_to_a_rows_options_and_trials(benchmark, row):
    rows = [row("a", 10), row("b", 10, learning_rates=[2, 3])]
    options = {"model.miss": 50, "optim_wrapper.optimizer.lr": 6}
    _, figures = benchmark(rows, MockLauncher(), options=options)
    assert (figures["a", "target", "MRE"], figures["b", "target", "MRE"]) == (1.5, 1.1)


def test_labels_are_read_once_for_all_runs(benchmark, row, monkeypatch):
    rows = [row("a", 10), row("b", 20, learning_rates=[3, 2])]
    benchmark(rows, MockLauncher(), seeds=[0, 1])
    monkeypatch.setattr(protocol_dataset, "select_films", read := Mock(wraps=select_films))
    benchmark(rows, MockLauncher(), seeds=[0, 1])
    assert sorted(call.args[2] for call in read.call_args_list) == ["test", "train", "val"]


def test_a_suite_on_the_validation_films_predicts_no_test_film(benchmark, row, tmp_path):
    _, figures = benchmark([row("a", 10), row("b", 25)], launcher := MockLauncher(), split="val")
    assert not launcher.tested
    assert {key[1] for key in figures} == {"source", "Hyperion X5"}
    assert figures["b", "source", "MRE"] == pytest.approx(2.5 * figures["a", "source", "MRE"])
    assert "on the validation films" in (tmp_path / "out/report.md").read_text()


def test_a_suite_on_absent_validation_films_is_refused_before_any_run(benchmark, row):
    with pytest.raises(ConfigError, match="no validation films"):
        benchmark([row("a", 10)], launcher := MockLauncher(), "isbi2015", split="val")
    assert not launcher.trained


def test_leaving_one_device_out_makes_each_present_device_a_target_once(benchmark, row, tmp_path):
    benchmark([row("a", 10)], MockLauncher(), "leave-one-device-out")
    folds = sorted(path.name for path in (tmp_path / "out/runs").iterdir())
    assert folds == ["without-hyperion-x5", "without-isbi-2015", "without-smart3d"]


def test_a_device_is_scored_only_in_the_fold_that_leaves_it_out(benchmark, row):
    _, figures = benchmark([row("a", 10)], MockLauncher(gap=20), "leave-one-device-out")
    assert (figures["a", "Smart3D", "MRE"], figures["a", "ISBI Test1", "MRE"]) == (3, 3)
    assert figures["a", "source", "MRE"] == 1


def test_the_gap_is_taken_from_the_same_model_trained_on_the_targets(benchmark, row, tmp_path):
    rows = [row("a", 5), row("b", 10), row("b there", 10, variant="on-targets", reference="b")]
    _, figures = benchmark(rows, launcher := MockLauncher(gap=20))
    assert launcher.trained.count("b-there/seed-0") == 2
    assert figures["b there", "target", "MRE - reference"] == -2
    stated = (tmp_path / "out/report.md").read_text("utf-8").split("## The gap")[-1]
    assert re.search(r"\| b +\| +3.00 .*\| +1.00 .*\| +\+2.000 ", stated)


def test_p_values_are_corrected_and_landmarks_have_their_own_figures(benchmark, row):
    rows = [row("a", 10), row("b", 14), row("c", 20)]
    _, figures = benchmark(rows, MockLauncher(), seeds=[0, 1, 2])
    assert figures["c", "target", "p, Holm"] == pytest.approx(2 * figures["c", "target", "p"], 0.01)
    assert figures["b", "target", "p, Holm"] == pytest.approx(0.008, abs=0.001)
    assert figures["b", "target", "MRE of Go"] == 1.5


def test_a_run_is_known_by_its_schemas_content_and_not_by_its_loaders_workers(
    benchmark, row, tmp_path
):
    def run_with(schema, contours, workers):
        schema.write_text(json.dumps(dict(name="mine", extends="isbi19", contours=contours)))
        options = {"schema": str(schema), "train_dataloader.num_workers": workers}
        failures, _ = benchmark([row("a", 10)], launcher := MockLauncher(), options=options)
        return failures, launcher.trained

    assert run_with(tmp_path / "one.json", [], 0) == ([], ["a/seed-0"])
    assert run_with(tmp_path / "two.json", [], 4) == ([], [])
    (failure,), trained = run_with(tmp_path / "one.json", [dict(name="x", landmarks=["S", "N"])], 0)
    assert ("schema" in failure, trained) == (True, [])


@pytest.mark.parametrize("gone", ["*.pth", "*-predictions.json"])
@pytest.mark.parametrize(
    ("flags", "cause"), [(dict(amp=True), "with --amp"), (dict(processes=3), "--processes 3")]
)
def test_a_run_is_refused_under_other_flags(benchmark, row, tmp_path, gone, flags, cause):
    benchmark([row("a", 10)], MockLauncher(**flags))
    for path in tmp_path.rglob(gone):
        path.unlink()
    (failure,), _ = benchmark([row("a", 10)], MockLauncher())
    assert cause in failure


def test_a_run_is_refused_once_a_training_label_changes(benchmark, row, data_root):
    benchmark([row("a", 10)], MockLauncher())
    labels = data_root / "isbi2015/400_senior/001.txt"
    labels.write_text("1" + labels.read_text())
    (failure,), _ = benchmark([row("a", 10)], MockLauncher())
    assert "other films or labels" in failure


@pytest.mark.parametrize("file", ["", "test-predictions.json"])
def test_cjl_evaluate_scores_a_run_by_split(benchmark, row, tmp_path, data_root, capsys, file):
    benchmark([row("a", 10)], MockLauncher(gap=10))
    run_folder = tmp_path / "out/runs/cross-device/a/seed-0"
    flags = [
        "--predictions",
        run_folder / file,
        "--labels",
        data_root,
        "--json",
        tmp_path / "a.json",
    ]
    assert main(["evaluate", *map(str, flags)]) == 0
    figures = json.loads((tmp_path / "a.json").read_text())
    assert figures["device/Smart3D/MRE"] == pytest.approx(2)
    assert figures["device/ISBI Test2/measurement/SNA/films"] == 1
    assert "ISBI Test2: predictions minus labels" in capsys.readouterr().out


def test_a_protocol_without_validation_films_runs_no_trials(benchmark, row):
    _, figures = benchmark([row("a", 10, learning_rates=[3, 4])], MockLauncher(), "isbi2015")
    assert figures["a", "ISBI Test2", "MRE"] == 1


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("[dict(name='a', config='absent.py')]", "absent.py does not exist"),
        ("[dict(name='b', config='suite.py')]", "reference 'a' is not a row"),
        ("[dict(name=each, config='suite.py') for each in 'aA']", "too like"),
        ("[dict(name='a', config='suite.py', after=['a'])]", "not an earlier row"),
        ("[dict(name='a', config='suite.py', seed=1)]", "seed"),
        ("[dict(name='a', weights_of='b')]", "not an earlier row"),
        ("[dict(name='a', config='suite.py', test_steps=[{}])]", "needs weights_of"),
        (f"[{FIRST_ROW}, dict(name='b', weights_of='a', epochs=2)]", "no settings of training"),
        (f"[{FIRST_ROW}, dict(name='b', config='suite.py', teacher='a')]", "variant unlabelled"),
        ("[dict(name='a', config='suite.py')]\nsplit='train'", "cannot report on the split"),
    ],
)
def test_a_faulty_suite_is_refused_before_any_run(tmp_path, rows, cause):
    (path := tmp_path / "suite.py").write_text(f"rows={rows}\nreference='a'\nprotocol=''\nepochs=1")
    with pytest.raises(ConfigError, match=cause):
        load_suite(path)


def config_of(suite, row):
    return Recipe.of(row).with_options(shared_options(suite)[row.name]).load()


def test_a_suites_size_means_what_the_flag_of_training_does():
    suite = load_suite("compact")
    flagged = load_config(CONFIGS / "cjl_compact.py", {"input_size": suite.input_size})
    own = config_of(suite, suite.row("CJL"))
    assert (own.model, own.train_dataloader) == (flagged.model, flagged.train_dataloader)
    assert own.model.head.decoder.radius == pytest.approx(16 * 224 / 384)


def test_local_weights_serve_every_row_with_that_network():
    suite = replace(load_suite("paper"), options={"model.backbone.cnn.pretrained": "vgg.pth"})
    shared = shared_options(suite)
    assert shared["CJL"] == shared["CAM"] == suite.options
    assert shared["CNN alone"] == shared["AFPF"] == {"model.backbone.pretrained": "vgg.pth"}
    assert shared["SimpleBaseline"] == {}


def test_an_option_that_no_row_can_take_is_refused(row):
    suite = Suite([row("a", 10)], "a", "cross-device", 1, options={"model.nek.width": 3})
    with pytest.raises(ConfigError, match=r"no row of the suite has the setting model\.nek\.width"):
        shared_options(suite)


def test_a_run_stays_valid_when_its_config_is_only_spelled_otherwise(benchmark, row):
    benchmark([row("a", 10), row("b", 5, after=["a"])], MockLauncher())
    rows = [row("a", 10.0), row("b", 5.0, after=["a"])]
    failures, _ = benchmark(rows, launcher := MockLauncher())
    assert (failures, launcher.trained) == ([], [])


@pytest.mark.parametrize(
    ("name", "from_scratch"),
    [
        ("paper", ["GU2Net", "CeLDA"]),
        ("compact", ["HRNet + DARK", "HRNet + SR head", "RTMPose", "GU2Net", "CeLDA"]),
    ],
)
def test_a_suites_single_stages_see_the_same_views(name, from_scratch):
    suite = load_suite(name)
    rows = [row for row in suite.rows if not row.after]
    configs = {row.name: config_of(suite, row) for row in rows}
    for cfg in configs.values():
        for loader, steps in (("train_dataloader", -2), ("test_dataloader", -1)):
            found, expected = (each[loader].dataset for each in (cfg, configs["CJL"]))
            assert found.pipeline[:steps] == expected.pipeline[:steps]
    assert [key for key, cfg in configs.items() if not starts_pretrained(cfg.model)] == from_scratch


def test_the_trials_of_widths_change_the_targets_alone():
    suite = load_suite("compact_settings")
    planner = Planner(suite, suite.protocol, ROOT, MockLauncher())
    for own, other in zip(suite.rows[::2], suite.rows[1::2], strict=True):
        lines = (planner.preview(row, 0).load().pretty_text.splitlines() for row in (own, other))
        changed = set.symmetric_difference(*map(set, lines))
        assert changed
        assert all(re.search("sigma|radius|blur_kernel_size", line) for line in changed)


def test_the_command_trains_tests_and_reports(tmp_path, data_root, monkeypatch):
    start_program, started = Launcher._start, []

    def start(launcher, command, config, *arguments):
        """Start only the first job as a program, since each would import torch twice."""
        if started:
            assert cjl(command, config, *arguments, "--work-dir", config.parent) == 0
        else:
            start_program(launcher, command, config, *arguments)
        started.append(command)

    monkeypatch.setattr(Launcher, "_start", start)
    monkeypatch.setenv("CJL_DATA", str(data_root))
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
    flags = "--out", (out := tmp_path / "o, u t"), "--input-size", 192, 256
    flags += "--reference", "two stages", "--cfg-options", "optim_wrapper.optimizer.lr=0.00123"
    assert script("tools/benchmark.py", suite, *flags) == 0
    assert started == ["train", "test", "train", "test"]

    assert r"R \& D" in (out / "tables.tex").read_text()
    assert "target MRE − two stages" in (out / "report.md").read_text("utf-8")
    assert (out / "report.md").read_text("utf-8").count("0.00123") == 1  # the first stage alone
    assert len(list(out.glob("*.png"))) == 5
    with (out / "figures.csv").open() as file:
        macs = [float(line["value"]) for line in csv.DictReader(file) if line["figure"] == "macs"]
    # RTMPose-s is published with 0.68 GMACs on 256 × 192.
    assert macs[0] == pytest.approx(0.68e9, rel=0.1)
    assert macs[1] > macs[0]


def test_a_dry_run_builds_every_row_and_trains_nothing(tmp_path, data_root, monkeypatch, capsys):
    for path in (*data_root.rglob("*.bmp"), *data_root.rglob("*.png")):
        Image.open(ATLAS_IMAGE).save(path)
    monkeypatch.setenv("CJL_DATA", str(data_root))
    words = ["benchmark", "paper", "--dry-run", "--out", str(tmp_path / "out")]
    assert main(words) == 0
    assert capsys.readouterr().out.endswith("16 runs and 0 trials\n")
    assert not (tmp_path / "out").exists()

    assert main([*words, "--rows", "CJL", "--cfg-options", "model.neck.num_heads=5"]) == 1
    assert "CJL: JAM's num_heads must divide" in capsys.readouterr().err


def test_an_anatomy_without_a_ruler_or_a_spacing_is_benchmarked_in_pixels(
    benchmark, row, tmp_path, monkeypatch
):
    assert cjl("init", write_toys(tmp_path / "toys", 8), "--out", tmp_path / "plan") == 0
    monkeypatch.setattr(report, "_PLOTS", PLOTS[:3])
    rows = [row("a", 3, learning_rates=[2, 1]), row("b", 5)]
    failures, figures = benchmark(rows, MockLauncher(), str(tmp_path / "plan/protocol.json"))
    assert (failures, figures["a", "source", "MRE"]) == ([], pytest.approx(3, abs=0.05))
    assert "## Comparison (pixels)" in (tmp_path / "out/report.md").read_text("utf-8")
