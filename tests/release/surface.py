"""Describe the public names of the installed package, as released.json holds them."""

import ast
import inspect
import json
import re
from importlib import import_module
from pathlib import Path

REGISTRIES = ("DATASETS", "TRANSFORMS", "KEYPOINT_CODECS", "MODELS", "METRICS", "HOOKS")
REGISTRIES += ("OPTIM_WRAPPERS", "LOG_PROCESSORS")


def parameters(function):
    """Return a line for each parameter: its name, how it may be passed, and its default."""
    lines = []
    for parameter in inspect.signature(function).parameters.values():
        bare = parameter.replace(annotation=parameter.empty)
        # A default that is a function prints its address.
        text = re.sub(r"<function (\w+) at \w+>", r"\1", str(bare))
        lines.append(text + " (by keyword)" * (parameter.kind is parameter.KEYWORD_ONLY))
    return lines


def describe(thing):
    is_ours = getattr(thing, "__module__", "").startswith("cjl_mm")
    if not (is_ours and callable(thing)) or (inspect.isclass(thing) and _has_no_call(thing)):
        return None
    return parameters(thing)


def _has_no_call(cls):
    bases = {base.__name__ for base in cls.__mro__}
    return bool(bases & {"Exception", "Enum", "Protocol"})


def _defined(body):
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name, node
        elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            for target in getattr(node, "targets", None) or [node.target]:
                yield from ((name.id, node) for name in ast.walk(target) if hasattr(name, "id"))


def names_by_module(package):
    surface = {}
    for path in sorted(package.rglob("*.py")):
        dotted = ".".join(path.relative_to(package.parent).with_suffix("").parts)
        module = import_module(dotted.removesuffix(".__init__"))
        names = surface[module.__name__] = dict.fromkeys(getattr(module, "__all__", ()))
        for name, node in _defined(ast.parse(path.read_bytes()).body):
            if name.startswith("_"):
                continue
            names[name] = describe(thing := getattr(module, name))
            for member, _ in _defined(node.body if isinstance(node, ast.ClassDef) else ()):
                if hasattr(thing, member) and (member == "__call__" or member[0] != "_"):
                    names[f"{name}.{member}"] = describe(getattr(thing, member))
    return surface


def registered_names():
    import_module("cjl_mm.plugin")
    registries = import_module("mmpose.registry")
    return {
        registry: sorted(
            name
            for name, component in getattr(registries, registry).module_dict.items()
            if component.__module__.startswith("cjl_mm")
        )
        for registry in REGISTRIES
    }


def flags(root):
    """Return the flags that each script or subcommand declares."""
    scripts = sorted([*root.glob("tools/*.py"), *root.glob("cjl_mm/cli/*.py")])
    return {
        path.relative_to(root).as_posix(): found
        for path in scripts
        if (found := sorted(set(re.findall(r'"(--[\w-]+)"', path.read_text("utf-8")))))
    }


if __name__ == "__main__":
    package = Path(import_module("cjl_mm").__file__).parent
    surface = dict(
        registered=registered_names(), flags=flags(package.parent), names=names_by_module(package)
    )
    # One line for each name keeps a later release's additions easy to review.
    text = json.dumps(surface, indent=1, ensure_ascii=False)
    print(re.sub(r"(?s)\[\n(.*?)\n *\]", lambda found: f"[{' '.join(found[1].split())}]", text))
