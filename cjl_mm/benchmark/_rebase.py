"""Read a config with another base or input size, which MMEngine's overrides cannot give it."""

import ast
import tempfile
from pathlib import Path

from mmengine import Config

from cjl_mm.exceptions import ConfigError
from cjl_mm.imaging import Size


def load_on_base(path: Path, base: Path | None, input_size: Size | None = None) -> Config:
    """Read a config as if ``base`` were the first of its ``_base_`` files.

    ``input_size`` replaces that variable in the config and in all that it inherits, so whatever
    they compute from it follows.
    """
    with tempfile.TemporaryDirectory() as folder:
        cfg = Config.fromfile(_edited(path, base, input_size, Path(folder)))
    if input_size and "input_size" not in cfg:
        raise ConfigError(f"{path}: has no input_size to replace; derive its sizes from one")
    return cfg


def _edited(path: Path, base: Path | None, input_size: Size | None, folder: Path) -> Path:
    if base is None and input_size is None:
        return path
    source = ast.parse(path.read_bytes())
    inherits = _assignments(source, "_base_")
    if base and not inherits:
        raise ConfigError(f"{path}: has no _base_ to replace; remove its row's `base`")

    def inherited(name: str) -> str:
        if "::" in name:  # another package's config
            return name
        return _edited((path.parent / name).resolve(), None, input_size, folder).as_posix()

    for statement in inherits:
        named = ast.literal_eval(statement.value)
        names = [named] if isinstance(named, str) else list(named)
        if base:
            names[0] = str(base.resolve())
        statement.value = _literal([inherited(name) for name in names])
    if input_size:
        for statement in _assignments(source, "input_size"):
            statement.value = _literal(tuple(input_size))
    copy = Path(tempfile.mkdtemp(dir=folder), path.name)
    copy.write_text(ast.unparse(source), "utf-8")
    return copy


def _assignments(source: ast.Module, name: str) -> list[ast.Assign]:
    return [
        statement
        for statement in source.body
        if isinstance(statement, ast.Assign) and ast.unparse(statement.targets[0]) == name
    ]


def _literal(value: object) -> ast.expr:
    return ast.parse(repr(value), mode="eval").body
