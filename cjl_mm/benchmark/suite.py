"""A suite: the rows of a benchmark, and what they all share."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mmengine import Config

from cjl_mm.datasets import UNLABELLED
from cjl_mm.exceptions import ConfigError
from cjl_mm.imaging import Size
from cjl_mm.resources import CONFIGS_DIR, built_in_config

SUITES_DIR = CONFIGS_DIR / "suites"


@dataclass(frozen=True)
class Row:
    """One model to train and test, which is one row of the report's tables.

    Args:
        config: A file, or the name of a built-in config.
        base: Takes the place of the config's first ``_base_``. In a list of them, each further
            one takes the place of the first ``_base_`` of the one before it.
        options: Overrides, as ``--cfg-options`` takes them.
        learning_rates: Short trials choose among these on the validation films.
        seeds: By default the suite's.
        after: For a second stage: earlier rows, of which the best on the validation films
            becomes its ``base`` and its first stage.
        table: ``comparison`` or ``ablation``. The suite's reference is in both.
        trial_epochs: By default the suite's. A model that starts slowly needs longer trials.
        epochs: By default the suite's. Fewer training films need more.
        variant: A variant of the suite's protocol, such as ``films=25`` or ``on-targets``.
        reference: The row that its paired differences are taken from; by default the suite's.
        teacher: For self-training, with the variant ``unlabelled``: an earlier row without a
            variant, whose predictions label the unlabelled films.
        weights_of: An earlier row whose trained model this row only tests again. A suite file
            then leaves out the ``config``, and the row takes that row's variant and seeds.
        test_steps: With ``weights_of``: steps such as ``DegradeFilm``, to follow ``LoadFilm``.
    """

    name: str
    config: Path
    base: Path | Sequence[Path] | None = None
    options: dict[str, Any] | None = None
    learning_rates: Sequence[float] = ()
    seeds: Sequence[int] = ()
    after: Sequence[str] = ()
    table: str = "comparison"
    trial_epochs: int | None = None
    epochs: int | None = None
    variant: str | None = None
    reference: str | None = None
    teacher: str | None = None
    weights_of: str | None = None
    test_steps: Sequence[dict[str, Any]] = ()

    @property
    def bases(self) -> list[Path]:
        """``base`` as a list."""
        return [self.base] if isinstance(self.base, str | Path) else list(self.base or ())


@dataclass(frozen=True)
class Suite:
    """The rows, and the conditions that they share.

    Args:
        reference: The row that paired differences are taken from.
        input_size: The (width, height) of every row's network input; by default each config's own.
        split: The films that are reported. With ``val`` no test film is predicted, so the
            report may guide a choice of settings.
        options: Overrides for every row but a second stage. A row's own options and trials win.
    """

    rows: Sequence[Row]
    reference: str
    protocol: str
    epochs: int
    trial_epochs: int = 1
    seeds: Sequence[int] = (0,)
    input_size: Size | None = None
    split: str = "test"
    options: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        if self.input_size is not None and (len(self.input_size) != 2 or min(self.input_size) < 1):
            raise ValueError(f"the input_size {self.input_size} is not a (width, height)")
        if self.split not in ("val", "test"):
            raise ValueError(f"cannot report on the split {self.split!r}; use val or test")
        names: list[str] = []
        for row in self.rows:
            if slug(row.name) in map(slug, names):
                raise ValueError(f"{row.name!r} is too like the name of another row")
            if unknown := {*row.after, row.teacher, row.weights_of} - {*names, None}:
                raise ValueError(
                    f"{row.name!r} comes after {unknown.pop()!r}, which is not an earlier row"
                )
            if row.after and (row.base or row.learning_rates):
                raise ValueError(f"{row.name!r} has `after`, so takes no base or learning_rates")
            if any(self.row(name).variant != row.variant for name in row.after):
                raise ValueError(f"{row.name!r} needs the variant of the rows that it comes after")
            self._check_reuse(row)
            if row.table not in ("comparison", "ablation"):
                raise ValueError(f"unknown table {row.table!r}; use comparison or ablation")
            if absent := [path for path in (row.config, *row.bases) if not path.is_file()]:
                raise ValueError(f"{absent[0]} does not exist")
            names.append(row.name)
        for reference in (self.reference, *filter(None, (row.reference for row in self.rows))):
            if reference not in names:
                raise ValueError(f"the reference {reference!r} is not a row")

    def _check_reuse(self, row: Row) -> None:
        if row.teacher and self.row(row.teacher).variant:
            raise ValueError(f"{row.name!r} needs a teacher without a variant")
        if row.teacher and (row.variant or "").partition("=")[0] != UNLABELLED:
            raise ValueError(f"{row.name!r} has a teacher, so needs the variant {UNLABELLED}")
        if row.test_steps and not row.weights_of:
            raise ValueError(f"{row.name!r} has test_steps, so needs weights_of")
        if row.weights_of:
            trained = self.row(row.weights_of)
            if (row.config, row.variant) != (trained.config, trained.variant) or any(
                (row.base, row.options, row.learning_rates, row.after, row.epochs, row.teacher)
            ):
                raise ValueError(f"{row.name!r} has weights_of, so takes no settings of training")

    def row(self, name: str) -> Row:
        """Return the row of that name."""
        for row in self.rows:
            if row.name == name:
                return row
        names = ", ".join(repr(row.name) for row in self.rows)
        raise ConfigError(f"the suite has no row {name!r}; use {names}")

    def narrowed(self, names: Sequence[str]) -> "Suite":
        """Let each two-stage row build only on the named rows, if its ``after`` has any."""
        rows = [
            replace(
                row,
                after=[first_stage for first_stage in row.after if first_stage in names]
                or row.after,
            )
            for row in self.rows
        ]
        return replace(self, rows=rows)


def load_suite(source: str | Path) -> Suite:
    """Load a built-in suite by name, or a suite file, to which its rows' paths are relative."""
    path = Path(source) if Path(source).is_file() else SUITES_DIR / f"{source}.py"
    if not path.is_file():
        names = ", ".join(sorted(file.stem for file in SUITES_DIR.glob("*.py")))
        raise ConfigError(f"{source}: no such suite; use {names}, or the path of a suite file")
    fields = {key: value for key, value in Config.fromfile(path).to_dict().items() if key[0] != "_"}
    try:
        rows = [_with_absolute_paths(row, path.parent) for row in _rows(fields.pop("rows", ()))]
        return Suite(rows, **fields)
    except (TypeError, ValueError) as error:
        raise ConfigError(
            f"{path}: {error}; docs/guide/benchmarking.md shows the format"
        ) from error


def slug(name: str) -> str:
    """Turn a row's or a protocol's name into the name of a folder."""
    return re.sub(r"\W+", "-", name.casefold()).strip("-")


def _rows(stated: Sequence[dict[str, Any]]) -> list[Row]:
    rows: list[Row] = []
    for fields in stated:
        if name := fields.get("weights_of"):
            if not (trained := next((row for row in rows if row.name == name), None)):
                raise ValueError(f"weights_of names {name!r}, which is not an earlier row")
            shared = dict(config=trained.config, variant=trained.variant, seeds=trained.seeds)
            fields = {**shared, **fields}
        rows.append(Row(**fields))
    return rows


def _with_absolute_paths(row: Row, folder: Path) -> Row:
    def located(config: Path) -> Path:
        own = folder / config
        return (own if own.is_file() else built_in_config(config) or own).resolve()

    return replace(row, config=located(row.config), base=list(map(located, row.bases)) or None)
