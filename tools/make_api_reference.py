#!/usr/bin/env python
"""Write docs/api.md from the docstrings of the names that each package exports."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

PAGE = Path(__file__).parents[1] / "docs" / "api.md"
PACKAGES = (
    *("inference", "export", "engine", "datasets", "codecs", "models", "evaluation", "benchmark"),
    *("review", "reporting", "findings", "io", "scoring", "anatomy", "imaging"),
)
_INTRODUCTION = """# API reference

Import each name from its package, as in `from cjl_mm.models import CJLHead`. Every error that a
user can fix is a `cjl_mm.exceptions.CJLError`. `make docs` writes this page from the docstrings."""


def reference() -> str:
    packages = [import_module(f"cjl_mm.{name}") for name in PACKAGES]
    contents = " · ".join(f"[{name}](#cjl_mm{name})" for name in PACKAGES)
    sections = (block for package in packages for block in _package(package))
    return "\n\n".join([_INTRODUCTION, contents, *sections]) + "\n"


def _package(package: ModuleType) -> Iterator[str]:
    yield f"## {package.__name__}"
    yield _markdown(inspect.cleandoc(package.__doc__ or ""))
    constants = []
    for name in sorted(package.__all__, key=str.casefold):
        thing = getattr(package, name)
        if getattr(thing, "__module__", "").startswith("cjl_mm") and hasattr(thing, "__qualname__"):
            yield from _entry(thing)
        else:
            constants.append(f"`{name}`")
    if constants:
        yield f"Constants and types: {', '.join(constants)}."


def _entry(thing: Any) -> Iterator[str]:
    # The source gives signatures as they were written, and alike on every version of Python.
    (node,) = ast.parse(textwrap.dedent(inspect.getsource(thing))).body
    assert isinstance(node, ast.ClassDef | ast.FunctionDef)
    if not (docstring := ast.get_docstring(node)):
        raise SystemExit(f"error: {thing.__module__}.{node.name} has no docstring")
    yield f"### {node.name}"
    yield f"```python\n{_signature(node)}\n```"
    yield _markdown(docstring)
    members = [
        f"- `{_signature(member)}`: {_markdown(' '.join(text.split()))}"
        for member in node.body
        if isinstance(member, ast.FunctionDef) and (text := ast.get_docstring(member))
        if member.name == "__call__" or not member.name.startswith("_")
    ]
    if members:
        yield "Members:\n\n" + "\n".join(members)


def _signature(node: ast.ClassDef | ast.FunctionDef) -> str:
    if isinstance(node, ast.FunctionDef):
        if any("property" in ast.unparse(decorator) for decorator in node.decorator_list):
            return node.name
        return f"{node.name}({_parameters(node)})"
    for member in node.body:
        if isinstance(member, ast.FunctionDef) and member.name == "__init__":
            return f"{node.name}({_parameters(member)})"
    fields = [
        ast.unparse(field.target) + (f"={ast.unparse(field.value)}" if field.value else "")
        for field in node.body
        if isinstance(field, ast.AnnAssign)
    ]
    bases = ", ".join(map(ast.unparse, node.bases))
    return f"{node.name}({', '.join(fields)})" if fields else f"class {node.name}({bases})"


def _parameters(function: ast.FunctionDef) -> str:
    for parameter in ast.walk(function.args):
        if isinstance(parameter, ast.arg):
            parameter.annotation = None
    return re.sub(r"^(self|cls)(, )?", "", ast.unparse(function.args))


def _markdown(docstring: str) -> str:
    """Convert the sections of a docstring in Google's style."""
    blocks = []
    for block in docstring.replace("``", "`").replace("Example::\n\n", "Example::\n").split("\n\n"):
        title, _, body = block.partition("\n")
        body = textwrap.dedent(body)
        if title == "Args:":
            blocks.append(re.sub(r"(?m)^([\w*]+):", r"- `\1`:", re.sub(r"\n +", " ", body)))
        elif title == "Example::":
            blocks.append(f"```python\n{body}\n```")
        else:
            blocks.append(f"{title} {body}" if title.endswith("keys:") else block)
    return "\n\n".join(blocks)


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
