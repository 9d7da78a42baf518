"""Labels in tables: with a row a point or a row a film, and ISBI's text files."""

import re
from collections.abc import Iterable, Set
from itertools import dropwhile
from pathlib import Path

from cjl_mm.exceptions import LabelError
from cjl_mm.io.labels.entries import GIVE_A_FORMAT, ISBI_NAMES, Mark, ParsedLabels, Report, refuse
from cjl_mm.io.spacing_table import spacing_in
from cjl_mm.io.tables.cells import NumberReader
from cjl_mm.io.tables.films import FILM, FOLDER, name_parts, with_paths
from cjl_mm.io.tables.sheets import Line, Sheet, read_sheets
from cjl_mm.io.tables.table import Column, Layout, Row, Table, find_table

GROUPS = dict(
    split=Column(("split",)),
    patient=Column(("patient( id| no| number)?", "subject( id)?", "patient name")),
    fold=Column(("(cv )?fold",)),
)
_ADD_A_HEADER = f"add the header image,landmark,x,y, or {GIVE_A_FORMAT}"
_SPACING, _SPACING_UNIT = "(pixel size|(pixel )?spacing)", "( (in|[cmuμ]m|dpi|per|px|pixels?))*"
_COLUMNS = {
    "image": Column((*FILM.titles, "id|specimen( id)?")),
    "folder": FOLDER,
    "landmark": Column(("landmark( name)?", "label|point", "name")),
    "x": Column(("x( px| pixels| mm)?",), "number"),
    "y": Column(("y( px| pixels| mm)?",), "number"),
    "seen": Column((r"(seen|visible|visibility)( (0|1|2|yes|no))*|v",)),
    "spacing": Column((f"{_SPACING}( x)?{_SPACING_UNIT}",), "number", "mm"),
    "spacing y": Column((f"{_SPACING} y{_SPACING_UNIT}",), "number", "mm"),
    "device": Column(("device",)),
    **GROUPS,
}
_AXIS_COLUMN = re.compile(
    r"(?P<name>.+?)(?:[\s_.:(-]+|(?<=\d))(?P<axis>[xy])\)?"
    r"|(?P<axis2>[xy])(?:[\s_.:-]+|(?=\d))(?!ray)(?P<name2>.+)",
    re.I,
)
_SEEN_COLUMN = re.compile(r"(?P<name>.+?)(?:[\s_.:(-]+|(?<=\d))(v|vis|visible|visibility)\)?", re.I)
_NOT_SEEN = re.compile(r"false|no|0([.,]0*)?", re.I)
_UNIT = re.compile(r"[\s_(\[]+(?P<unit>mm|px)[)\]]?$", re.I)
_NUMBER = re.compile(r"[-+\d.,]+")
_ISBI_CLASSES = 8  # the challenge's classes of a film, which follow its points


def _landmarks_column(title: str) -> tuple[str, Column] | None:
    """Give a title such as ``S_x`` the field ``x S``, and ``S_visible`` the field ``seen S``."""
    if found := _AXIS_COLUMN.fullmatch(title := _UNIT.sub("", title)):
        axis, name = found["axis"] or found["axis2"], found["name"] or found["name2"]
        return f"{axis.casefold()} {name}", _COLUMNS["x"]
    found = _SEEN_COLUMN.fullmatch(title)
    return (f"seen {found['name']}", _COLUMNS["seen"]) if found else None


def _has_points(fields: Set[str]) -> bool:
    has_a_row_a_film = any(field.startswith("x ") for field in fields)
    return "image" in fields and (has_a_row_a_film or fields >= {"landmark", "x", "y"})


_LAYOUT = Layout(_COLUMNS, _has_points, "image,landmark,x,y", _landmarks_column)


def parse_table(path: Path, text: str | None = None, report: Report = refuse) -> list[ParsedLabels]:
    """Read a table of films, or else the bare points of an ISBI file."""
    sheets = [_with_one_header(sheet) for sheet in read_sheets(path, text) if sheet.lines]
    if not sheets:
        raise LabelError(f"{path}: no labels found; {_ADD_A_HEADER}")
    table = find_table(sheets, _LAYOUT) or _headerless_table(sheets[0])
    return _entries(table, report) if table else [_isbi_entry(sheets[0])]


def _with_one_header(sheet: Sheet) -> Sheet:
    """Join DeepLabCut's rows ``bodyparts`` and ``coords``, and the parts of its films' paths."""
    starts = [cells[0].casefold() for _, cells in sheet.lines[:4]]
    if not {"bodyparts", "coords"} <= set(starts):
        return sheet
    (_, names), (line, axes) = (sheet.lines[starts.index(it)] for it in ("bodyparts", "coords"))
    first = next((at for at, axis in enumerate(axes) if axis.casefold() == "x"), 1)
    header = [f"{name}_{axis}" for name, axis in zip(names[first:], axes[first:], strict=False)]
    body = sheet.lines[starts.index("coords") + 1 :]
    films = [(number, ["/".join(cells[:first]), *cells[first:]]) for number, cells in body]
    return sheet._replace(lines=[(line, ["image", *header]), *films])


def _headerless_table(sheet: Sheet) -> Table | None:
    """Find rows of a film's name and then x, y, x, y and so on."""
    for position, (line, cells) in enumerate(sheet.lines[:20]):
        if sum(bool(_NUMBER.fullmatch(cell)) for cell in cells[1:]) >= len(ISBI_NAMES):
            body = sheet.lines[position:]
            width = max(at for _, own in body for at, cell in enumerate(own) if cell)
            classes = _ISBI_CLASSES * (width == 2 * len(ISBI_NAMES) + _ISBI_CLASSES)
            if width % 2:
                raise LabelError(
                    f"{sheet.path}: has {width} numbers a film; add a header such as image,S_x,S_y"
                )
            titles = [f"{at + 1}_{axis}" for at in range((width - classes) // 2) for axis in "xy"]
            return Table(sheet, _LAYOUT, (line, ["image", *titles, *[""] * classes]), body)
        # Under a header that is not understood, the points may have any order.
        if sum(map(bool, cells)) > 2 * len(ISBI_NAMES):
            raise LabelError(f"{sheet.origin(line)}: unknown columns; name them image,S_x,S_y,…")
    return None


def _entries(table: Table, report: Report) -> list[ParsedLabels]:
    points = _fields_of_points(table)
    units = (_UNIT.search(title) for field, title in table.titles.items() if field[0] in "xy")
    in_mm = any(found and found["unit"].casefold() == "mm" for found in units)
    entries: dict[tuple[str, str], ParsedLabels] = {}
    for image, row in with_paths(table.rows):
        coordinates = "".join(row.text(field) for field in table.titles if field[0] in "xy")
        if not any(map(str.isdigit, coordinates)) and not (image and any(row.cells[1:])):
            continue  # a note, a heading or a row of units
        try:
            _add_row(entries, image, row, points, in_mm)
        except LabelError as error:
            report(str(error))
    _require_one_spelling(entries.values(), report)
    return list(entries.values())


def _require_one_spelling(entries: Iterable[ParsedLabels], report: Report) -> None:
    """Report a film whose points are parted between names such as ``a.png`` and ``A.png``.

    If both have the same landmark, they are two films, as some disks allow.
    """
    firsts: dict[tuple[str, ...], ParsedLabels] = {}
    for entry in (it for it in entries if it.marks):
        first = firsts.setdefault((entry.split, *name_parts(entry.image)), entry)
        if {it.name for it in first.marks}.isdisjoint(it.name for it in entry.marks):
            report(
                f"{entry.marks[0].origin}: has {entry.image}, and {first.marks[0].origin} has "
                f"{first.image}; spell a film's name the same way in all of its rows"
            )


def _fields_of_points(table: Table) -> dict[str, tuple[str, ...]]:
    """Return each landmark's fields x, y and seen. The name is empty where each row gives it."""
    if table.titles.keys() >= {"landmark", "x", "y"}:
        return {"": ("x", "y", "seen")}
    fields = {field.casefold(): field for field in table.titles}
    points: dict[str, tuple[str, ...]] = {}
    for name in (field[2:] for field in table.titles if field[:2] in ("x ", "y ")):
        x, y, seen = (fields.get(f"{it} {name.casefold()}", "") for it in ("x", "y", "seen"))
        if not (x and y):
            raise LabelError(f"{table.origin}: {name} needs both an x and a y column")
        points[x[2:]] = x, y, seen or "seen"
    return points


def _add_row(
    entries: dict[tuple[str, str], ParsedLabels],
    image: str,
    row: Row,
    points: dict[str, tuple[str, ...]],
    in_mm: bool,
) -> None:
    values, origin = row.values(), row.origin
    if not image or ("" in points and not values["landmark"]):
        raise LabelError(f"{origin}: lacks a name; correct or remove the row")
    split = values.get("split", "").casefold()
    entry = entries.setdefault(
        (image, split), ParsedLabels(image, [], None, values.get("device") or "unknown", split)
    )
    for field in ("patient", "fold"):
        if len(stated := {getattr(entry, field), values.get(field, "")} - {""}) > 1:
            raise LabelError(f"{origin}: gives {image} a second {field}; keep one")
        setattr(entry, field, "".join(stated))
    if values.get("spacing", 0) > 0:  # tools write 0 or -1 for a spacing that they lack
        entry.spacing_mm = spacing_in(row, values)
    if in_mm and not entry.spacing_mm:
        raise LabelError(f"{origin}: gives millimetres; add a column spacing, or give pixels")
    unit_x, unit_y = entry.spacing_mm if in_mm and entry.spacing_mm else (1, 1)
    for name, (x, y, seen) in points.items():
        # The position of a point that is not seen is only a guess.
        if not _NOT_SEEN.fullmatch(values.get(seen, "")):
            mark = Mark(name or values["landmark"], values[x] / unit_x, values[y] / unit_y, origin)
            entry.marks.append(mark)
        elif name:
            entry.marks.append(Mark.of(name, None, None, origin))


def _is_a_title(line: Line) -> bool:
    return not any(_NUMBER.fullmatch(cell) for cell in line[1])


def _isbi_entry(sheet: Sheet) -> ParsedLabels:
    """Read 19 lines of ``x,y``. The eight class lines of the official files are skipped."""
    path, lines = sheet.path, list(dropwhile(_is_a_title, sheet.lines))
    lines = [line for at, line in enumerate(lines) if at < len(ISBI_NAMES) or any(line[1][1:])]
    if not lines:
        raise LabelError(f"{path}: no labels found; {_ADD_A_HEADER}")
    number = NumberReader((cell for _, cells in lines for cell in cells), sheet.decimal_mark)
    points = []
    for line, cells in lines:
        origin = sheet.origin(line)
        if len(cells) < 2 or any(cells[2:]):
            raise LabelError(f"{origin}: is not a point; {_ADD_A_HEADER}")
        points.append((number(cells[0], origin), number(cells[1], origin), origin))
    if len(points) != len(ISBI_NAMES):
        raise LabelError(f"{path}: has {len(points)} points; an ISBI file needs {len(ISBI_NAMES)}")
    return ParsedLabels(
        path.name, [Mark(name, *point) for name, point in zip(ISBI_NAMES, points, strict=True)]
    )
