"""Print the TypeScript types of the review page's messages. `make page` stores them."""

import argparse
from typing import get_args

from msgspec import Struct, inspect

from cjl_mm.review import messages

_PLAIN = {
    inspect.BoolType: "boolean",
    inspect.EnumType: "string",
    inspect.FloatType: "number",
    inspect.IntType: "number",
    inspect.NoneType: "null",
    inspect.StrType: "string",
    inspect.TupleType: "Point",
}


def typescript() -> str:
    """Return the whole of ``page/src/types.ts``."""
    structs = [
        it
        for name, it in vars(messages).items()
        if isinstance(it, type) and it.__module__ == messages.__name__ and not name.startswith("_")
    ]
    edits = "".join(f"\n  | {it.__name__}" for it in get_args(messages.Edit))
    parts = [
        "// Generated from cjl_mm/review/messages.py by `make page`.",
        "export type Point = [x: number, y: number];",
        *map(_interface, structs),
        f"export type Edit ={edits};",
    ]
    return "\n\n".join(parts) + "\n"


def _interface(struct: type[Struct]) -> str:
    info = inspect.type_info(struct)
    assert isinstance(info, inspect.StructType)
    fields = [f'{info.tag_field}: "{info.tag}"'] if info.tag else []
    fields += [f"{it.encode_name}: {_type(it.type)}" for it in info.fields]
    summary = (struct.__doc__ or "").splitlines()[0].replace("``", "`")
    body = "".join(f"  {field};\n" for field in fields)
    return f"/** {summary} */\nexport interface {struct.__name__} {{\n{body}}}"


def _type(info: inspect.Type) -> str:
    match info:
        case inspect.StructType(cls=struct):
            return struct.__name__
        case inspect.ListType(item_type=item):
            return f"{_type(item)}[]"
        case inspect.UnionType(types=types):
            return " | ".join(map(_type, types))
    return _PLAIN[type(info)]


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    print(typescript(), end="")
