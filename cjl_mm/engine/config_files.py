"""Evaluate a config file again, with some of its variables pinned to other values.

MMEngine runs a file and its bases once, and offers no way into them. So we run copies, in which
each assignment ``name = value`` is followed by ``name = pinned("name", name)``.
"""

import ast
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from copy import deepcopy
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

from mmengine import Config

from cjl_mm.exceptions import ConfigError

Pins = Mapping[str, Callable[[Any], Any]]  # each maps the value that a file assigns to the new one
Evaluate = Callable[[Pins], dict[str, Any]]

# Those of each running evaluation, from the innermost to the outermost.
_PINS: ContextVar[tuple[Pins, ...]] = ContextVar("pins", default=())

_MARK_OF_A_COPY = "# This copy of a config can have its variables pinned.\n"
# An import statement would make MMEngine take a file without bases for its other syntax.
_PIN = "{name} = __import__('" + __name__ + "', fromlist=['pinned']).pinned({name!r}, {name})"


def pinned(name: str, value: Any) -> Any:
    """Return what the running evaluations make of a variable. The outermost has the last word."""
    for pins in _PINS.get():
        value = pins[name](value) if name in pins else value
    return value


def fixed(values: Mapping[str, Any]) -> Pins:
    """Pin variables to these values, whatever a file assigns."""
    return {name: partial(_in_place_of, value) for name, value in values.items()}


def is_evaluating() -> bool:
    """Tell whether the caller is a copy of a config that is being evaluated."""
    return bool(_PINS.get())


@contextmanager
def evaluating(path: str | Path, before_line: int | None = None) -> Iterator[Evaluate]:
    """Give a function from pins to the config that a file then makes.

    Args:
        before_line: Stop at the statement that holds this line, and return the file's ``_base_``.
    """

    def evaluate(pins: Pins) -> dict[str, Any]:
        token = _PINS.set((pins, *_PINS.get()))
        try:
            return Config.fromfile(copy, import_custom_modules=False, lazy_import=False).to_dict()
        finally:
            _PINS.reset(token)

    with TemporaryDirectory() as folder:
        copy = copy_config(Path(path), Path(folder), before_line=before_line)
        yield evaluate


def copy_config(
    path: Path, folder: Path, first_base: Path | None = None, before_line: int | None = None
) -> Path:
    """Copy a config and all that it inherits into a folder, if wanted with another first base."""
    if path.suffix != ".py":
        return path
    is_a_copy = path.read_text("utf-8").startswith(_MARK_OF_A_COPY)
    if is_a_copy and not (first_base or before_line):
        return path
    bases = base_files(path)
    if first_base and not bases:
        raise ConfigError(f"{path}: has no _base_ to replace; remove its row's `base`")
    bases = [first_base, *bases[1:]] if first_base else bases

    copy = Path(mkdtemp(dir=folder), path.name)
    Config._substitute_predefined_vars(str(path), str(copy))
    Config._substitute_env_variables(str(copy), str(copy))
    source = ast.parse(copy.read_bytes())
    source.body = [
        statement
        for statement in source.body
        if "_base_" not in _targets(statement)
        and not (before_line and (statement.end_lineno or 0) >= before_line)
    ]
    inherited = [copy_config(base, folder).as_posix() for base in bases]
    code = ast.unparse(source if is_a_copy else _Pinning().visit(source))
    if before_line:
        code += "".join(f"\nglobals().pop({name!r}, None)" for name in _names(source, ast.Store))
    copy.write_text(f"{_MARK_OF_A_COPY}_base_ = {inherited!r}\n{code}\n", "utf-8")
    return copy


def base_files(path: str | Path) -> list[Path]:
    """Return a config file's direct bases. MMEngine has no public way to list them."""
    named = Config._get_base_files(str(path))
    return [Path(Config._get_cfg_path(base, str(path))[0]).resolve() for base in named]


def unread_overrides(path: Path) -> dict[str, Path]:
    """Return the variables that a config or a base assigns anew and never reads, by their file."""
    overrides: dict[str, Path] = {}

    def assigned_in(path: Path) -> set[str]:
        inherited = {name for base in base_files(path) for name in assigned_in(base)}
        source = ast.parse(path.read_bytes() if path.suffix == ".py" else "")
        own = _names(source, ast.Store)
        overrides.update(dict.fromkeys((own & inherited) - _names(source, ast.Load), path))
        return own | inherited

    assigned_in(path)
    return overrides


def _in_place_of(value: Any, _assigned: Any) -> Any:
    return deepcopy(value)


def _names(source: ast.AST, use: type[ast.expr_context]) -> set[str]:
    names = (node for node in ast.walk(source) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, use)}


class _Pinning(ast.NodeTransformer):
    def visit_Assign(self, statement: ast.stmt) -> list[ast.stmt]:
        pins = "\n".join(_PIN.format(name=name) for name in _targets(statement))
        return [statement, *ast.parse(pins).body]

    def visit_AugAssign(self, statement: ast.stmt) -> list[ast.stmt]:
        return self.visit_Assign(statement)

    def visit_FunctionDef(self, function: ast.stmt) -> ast.stmt:
        return function  # its variables are its own


def _targets(statement: ast.stmt) -> list[str]:
    targets = getattr(statement, "targets", None) or [getattr(statement, "target", ast.Pass())]
    return [name for target in targets for name in _names(target, ast.Store)]
