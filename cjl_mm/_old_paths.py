"""Keep the import paths of released modules working after their code has moved."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

# Each released module, and the modules that hold its code now. Paths are relative to cjl_mm.
MOVED: dict[str, list[str]] = {
    "anatomy.agreement": ["scoring._agreement"],
    "anatomy.bootstrap": ["scoring._bootstrap"],
    "anatomy.errors": ["scoring._errors"],
    "anatomy.geometry": ["imaging._affine", "imaging._resampling"],
    "anatomy.likeness": ["anatomy._average_film"],
    "anatomy.morph": ["imaging._morph"],
    "anatomy.orientation": ["imaging._orientation", "anatomy._facing"],
    "anatomy.refinement": ["imaging._patches"],
    "anatomy.scoring": ["scoring._scores"],
    "anatomy.uncertainty": ["scoring._calibration", "imaging._ellipse"],
    "engine.benchmark": [],
    "engine.benchmark.cost": ["benchmark._cost"],
    "engine.benchmark.labels": ["benchmark._labels"],
    "engine.benchmark.launcher": ["benchmark._subprocesses"],
    "engine.benchmark.planner": ["benchmark._planner"],
    "engine.benchmark.predictions": ["benchmark._predictions"],
    "engine.benchmark.rebase": ["benchmark._rebase"],
    "engine.benchmark.run": ["benchmark._run_folder"],
    "engine.benchmark.runner": ["benchmark._execution", "benchmark._folds"],
    "engine.benchmark.suite": ["benchmark._suite"],
    "engine.checkpoint_hook": ["engine.hooks._checkpoint_hook"],
    "engine.overlay_hook": ["engine.hooks._overlay_hook"],
    "engine.preflight_hook": ["engine.hooks._preflight_hook"],
    "inference.architecture": ["models._architecture"],
    "inference.calibrate": ["export._validation_fit"],
    "inference.evaluate": ["reporting._evaluation"],
    "inference.export": ["export._checkpoint_export"],
    "inference.graphs": ["models.estimators._graphs"],
    "inference.onnx_export": ["export._onnx"],
    "io.labels.posture": ["io._posture"],
    "io.labels.tables": ["io.labels._delimited"],
    "reporting.benchmark": [],
    "reporting.benchmark.entry": ["benchmark._entry"],
    "reporting.benchmark.figures": ["benchmark._figures"],
    "reporting.benchmark.plots": ["benchmark._plots"],
    "reporting.benchmark.report": ["benchmark._report"],
    "reporting.benchmark.tables": ["benchmark._report_tables"],
}
# By released module: names that have changed, and what they are called now.
RENAMED = {"anatomy.likeness": {"Likeness": "AverageFilm", "SIZE": "TEMPLATE_SIZE"}}

_PREFIX = "cjl_mm."


class OldPathFinder:
    """Serve the modules of ``MOVED`` to Python's import system, from ``sys.meta_path``."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        old = name.removeprefix(_PREFIX)
        if old == name or old not in MOVED:
            return None
        # A released package held no code of its own, only modules.
        return ModuleSpec(name, self, is_package=not MOVED[old])  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None  # asks for a plain empty module

    def exec_module(self, module: ModuleType) -> None:
        old = module.__name__.removeprefix(_PREFIX)
        homes = [import_module(_PREFIX + path) for path in MOVED[old]]
        if len(homes) == 1 and old not in RENAMED:
            # The very same module, so that what is set under one path is seen under the other.
            sys.modules[module.__name__] = homes[0]
            return
        for home in homes:
            vars(module).update({name: it for name, it in vars(home).items() if name[:2] != "__"})
        for before, now in RENAMED.get(old, {}).items():
            setattr(module, before, getattr(module, now))
