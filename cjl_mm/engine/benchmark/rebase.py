"""Apply a config that is written once, such as an ablation, to another base."""

import ast
import tempfile
from pathlib import Path

from mmengine import Config

from cjl_mm.exceptions import ConfigError


def load_on_base(path: Path, base: Path | None) -> Config:
    """Read a config as if ``base`` were the first of its ``_base_`` files."""
    if base is None:
        return Config.fromfile(path)
    source = ast.parse(path.read_bytes())
    for statement in source.body:
        if isinstance(statement, ast.Assign) and ast.unparse(statement.targets[0]) == "_base_":
            named = ast.literal_eval(statement.value)
            others = [] if isinstance(named, str) else [path.parent / each for each in named[1:]]
            bases = [each.resolve().as_posix() for each in (base, *others)]
            statement.value = ast.List([ast.Constant(each) for each in bases], ast.Load())
            break
    else:
        raise ConfigError(f"{path}: has no _base_ to replace; remove its row's `base`")
    with tempfile.TemporaryDirectory() as folder:
        (copy := Path(folder, path.name)).write_text(ast.unparse(source), "utf-8")
        return Config.fromfile(copy)
