"""Labels in delimited text: CSV with a row a point or a row a film, and ISBI's text files."""

import re
from itertools import dropwhile
from pathlib import Path

from cjl_mm.exceptions import LabelError
from cjl_mm.io.labels.entries import GIVE_A_FORMAT, ISBI_NAMES, Entry, Mark, numbered
from cjl_mm.io.spacing_table import in_millimetres
from cjl_mm.io.text import NumberReader, Row, read_rows

_ADD_A_HEADER = f"add the header image,landmark,x,y, or {GIVE_A_FORMAT}"
_ROLES = {
    **dict.fromkeys(
        ("image", "imagename", "imageid", "imagepath", "file", "imagefile", "filename", "film"),
        "image",
    ),
    **dict.fromkeys(("landmark", "landmarkname", "label", "name", "point"), "landmark"),
    **{
        f"{name}{axis}{unit}": "spacing y" if axis == "y" else "spacing"
        for name in ("spacing", "pixelsize", "pixelspacing")
        for axis in ("", "x", "y")
        for unit in ("", "mm")
    },
    **dict.fromkeys(("seen", "v", "visible", "visibility"), "seen"),
    **{role: role for role in ("x", "y", "device", "split")},
}
_AXIS_COLUMN = re.compile(
    r"(?P<name>.+?)(?:[\s_.:(-]+|(?<=\d))(?P<axis>[xy])\)?"
    r"|(?P<axis2>[xy])(?:[\s_.:-]+|(?=\d))(?P<name2>.+)",
    re.I,
)
_SEEN_COLUMN = re.compile(r"(?P<name>.+?)(?:[\s_.:(-]+|(?<=\d))(v|vis|visible|visibility)\)?", re.I)
_NOT_SEEN = re.compile(r"false|no|0([.,]0*)?", re.I)
_UNIT = re.compile(r"[\s_(\[]+(?P<unit>mm|px)[)\]]?$", re.I)
_NUMBER = re.compile(r"[-+\d.,]+")
_SUM_OF_ROWS = re.compile(r"((grand )?totals?|sum|mean|average):?", re.I)
_ISBI_CLASSES = 8  # the challenge's classes of a film, which follow its points


def parse_table(path: Path, text: str) -> list[Entry]:
    """Read a table with a header, or else the bare points of an ISBI file."""
    rows, decimal_mark = read_rows(text)
    rows = _with_one_header(rows)
    for position, (number, cells) in enumerate(rows[:20]):
        if columns := _columns(cells, f"{path}, line {number}"):
            body = [row for row in rows[position + 1 :] if row[1] != cells]
            return _entries(path, columns, cells, body, decimal_mark)
    for position, (number, cells) in enumerate(rows[:20]):
        if _is_a_films_row(cells):
            return _headerless_entries(path, rows[position:], decimal_mark)
        # Under a header that is not understood, the points may have any order.
        if sum(map(bool, cells)) > 2 * len(ISBI_NAMES):
            raise LabelError(f"{path}, line {number}: unknown columns; name them image,S_x,S_y,…")
    return [_isbi_entry(path, rows, decimal_mark)]


def _with_one_header(rows: list[Row]) -> list[Row]:
    """Join DeepLabCut's rows ``bodyparts`` and ``coords``, and the parts of its films' paths."""
    starts = [cells[0].casefold() for _, cells in rows[:4]]
    if not {"bodyparts", "coords"} <= set(starts):
        return rows
    (_, names), (line, axes) = (rows[starts.index(it)] for it in ("bodyparts", "coords"))
    first = next((at for at, axis in enumerate(axes) if axis.casefold() == "x"), 1)
    header = [f"{name}_{axis}" for name, axis in zip(names[first:], axes[first:], strict=False)]
    body = rows[starts.index("coords") + 1 :]
    films = [(number, ["/".join(cells[:first]), *cells[first:]]) for number, cells in body]
    return [(line, ["image", *header]), *films]


def _is_a_films_row(cells: list[str]) -> bool:
    numbers = [cell for cell in cells[1:] if _NUMBER.fullmatch(cell)]
    return len(numbers) >= len(ISBI_NAMES)


def _headerless_entries(path: Path, rows: list[Row], decimal_mark: str | None) -> list[Entry]:
    """Read rows of a film's name and then x, y, x, y and so on."""
    number = NumberReader((cell for _, cells in rows for cell in cells[1:]), decimal_mark)
    width = max(at for _, cells in rows for at, cell in enumerate(cells) if cell)
    if width == 2 * len(ISBI_NAMES) + _ISBI_CLASSES:
        width -= _ISBI_CLASSES
    if width % 2:
        raise LabelError(f"{path}: has {width} numbers a film; add a header such as image,S_x,S_y")
    entries = []
    for line, (image, *cells) in rows:
        origin = f"{path}, line {line}"
        values = [number(cell, origin) for cell in (cells + [""] * width)[:width]]
        entries.append(Entry(image, numbered(zip(values[::2], values[1::2], strict=True), origin)))
    return entries


def _columns(header: list[str], origin: str) -> dict[str, int] | None:
    """Return positions by role and by ``x NAME`` or ``y NAME``, or None for any other row."""
    roles = []
    spellings: dict[str, str] = {}
    for title in (_UNIT.sub("", title) for title in header):
        role = _ROLES.get(re.sub(r"\(.*\)|[\W_]", "", title).casefold())
        if not role and (found := _AXIS_COLUMN.fullmatch(title)):
            axis, name = found["axis"] or found["axis2"], found["name"] or found["name2"]
            role = f"{axis.casefold()} {spellings.setdefault(name.casefold(), name)}"
        elif not role and (found := _SEEN_COLUMN.fullmatch(title)):
            role = f"seen {spellings.setdefault(found['name'].casefold(), found['name'])}"
        roles.append(role)
    columns = {role: position for position, role in enumerate(roles) if role}
    if "image" not in columns or not (
        {"landmark", "x", "y"} <= set(columns) or _paired_names(columns)
    ):
        return None
    for role in columns:
        if roles.count(role) > 1:
            raise LabelError(f"{origin}: two columns give the {role}; remove or rename one")
        if role[1:2] == " " and not {f"x{role[1:]}", f"y{role[1:]}"} <= set(columns):
            raise LabelError(f"{origin}: {role[2:]} needs both an x and a y column")
    return columns


def _paired_names(columns: dict[str, int]) -> list[str]:
    return [role[2:] for role in columns if role.startswith("x ")]


def _entries(
    path: Path, columns: dict[str, int], header: list[str], body: list[Row], mark: str | None
) -> list[Entry]:
    numeric = [
        position for role, position in columns.items() if role[0] in "xy" or "spacing" in role
    ]
    number = NumberReader(
        (cells[at] for _, cells in body for at in numeric if at < len(cells)), mark
    )
    units = (_UNIT.search(header[at]) for role, at in columns.items() if role[0] in "xy")
    in_mm = any(found and found["unit"].casefold() == "mm" for found in units)
    entries: dict[tuple[str, str], Entry] = {}
    for line, cells in body:
        origin = f"{path}, line {line}"
        row = {role: cells[at] if at < len(cells) else "" for role, at in columns.items()}
        if (
            any(cells[len(header) :])
            or "" in (row["image"], row.get("landmark"))
            or not any(cells[1:])
        ):
            raise LabelError(
                f"{origin}: lacks a name or has extra cells; correct or remove the row"
            )
        if _SUM_OF_ROWS.fullmatch(row["image"]):
            raise LabelError(f"{origin}: {row['image']} sums up other rows; remove the row")
        # An apostrophe keeps a name such as "=a.png" from being a formula.
        image, split = re.sub(r"^'(?=[-=+@])", "", row["image"]), row.get("split", "").casefold()
        entry = entries.setdefault(
            (image, split), Entry(image, [], None, row.get("device") or "unknown", split)
        )
        if (across := number(row.get("spacing", ""), origin)) > 0:
            down = number(row.get("spacing y", ""), origin)
            title = header[columns["spacing"]]
            width, height = (
                in_millimetres(it, title) for it in (across, down if down > 0 else across)
            )
            entry.spacing_mm = width, height
        if _NOT_SEEN.fullmatch(row.get("seen", "")):
            continue  # the position is only a guess
        if {"landmark", "x", "y"} <= set(row):
            points = [(row["landmark"], row["x"], row["y"])]
        else:
            points = [_point_in(row, name) for name in _paired_names(columns)]
        if in_mm and not entry.spacing_mm:
            raise LabelError(f"{origin}: gives millimetres; add a column spacing, or give pixels")
        unit_x, unit_y = entry.spacing_mm if in_mm and entry.spacing_mm else (1, 1)
        entry.marks += [
            Mark(name, number(x, origin) / unit_x, number(y, origin) / unit_y, origin)
            for name, x, y in points
        ]
    return list(entries.values())


def _point_in(row: dict[str, str], name: str) -> tuple[str, str, str]:
    is_missing = _NOT_SEEN.fullmatch(row.get(f"seen {name}", ""))
    x, y = ("", "") if is_missing else (row[f"x {name}"], row[f"y {name}"])
    return name, x, y


def _is_a_title(row: Row) -> bool:
    return not any(_NUMBER.fullmatch(cell) for cell in row[1])


def _isbi_entry(path: Path, rows: list[Row], decimal_mark: str | None) -> Entry:
    """Read 19 lines of ``x,y``. The eight class lines of the official files are skipped."""
    rows = list(dropwhile(_is_a_title, rows))
    rows = [row for at, row in enumerate(rows) if at < len(ISBI_NAMES) or any(row[1][1:])]
    if not rows:
        raise LabelError(f"{path}: no labels found; {_ADD_A_HEADER}")
    number = NumberReader((cell for _, cells in rows for cell in cells), decimal_mark)
    points = []
    for line, cells in rows:
        origin = f"{path}, line {line}"
        if len(cells) < 2 or any(cells[2:]):
            raise LabelError(f"{origin}: is not a point; {_ADD_A_HEADER}")
        points.append((number(cells[0], origin), number(cells[1], origin), origin))
    if len(points) != len(ISBI_NAMES):
        raise LabelError(f"{path}: has {len(points)} points; an ISBI file needs {len(ISBI_NAMES)}")
    return Entry(
        path.name, [Mark(name, *point) for name, point in zip(ISBI_NAMES, points, strict=True)]
    )
