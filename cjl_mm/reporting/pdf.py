"""The A4 document that every report is made of. Lengths are in millimetres."""

import logging
import math
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from fpdf import FPDF, FontFace, ViewerPreferences
from matplotlib import font_manager, get_data_path
from matplotlib.ft2font import FT2Font

from cjl_mm import __version__
from cjl_mm.io import Patient, Result, write_atomically
from cjl_mm.reporting.overlay import Colour, free_box
from cjl_mm.reporting.tracing import Tracing

INK, QUIET, RULE, WARNING = (20, 24, 30), (95, 103, 115), (205, 210, 218), (170, 60, 0)
BOLD, SMALL = FontFace(emphasis="BOLD"), FontFace(size_pt=6.5, color=QUIET)
_MARGIN, _FOOT = 15, 16
_BAND = (238, 241, 245)
_FONTS = Path(get_data_path(), "fonts/ttf")
_NOT_A_DEVICE = (
    "Research software, not a medical device. Check every landmark before you rely on a value."
)
_AROUND_LANDMARKS = 8  # the least margin around a tracing's landmarks
_SCALE_BAR = 50
_LONGEST_SUBJECT = 28  # characters of a name, and of an id, in the head of a page
_PAGE_COUNT = "\u200bn"  # the library replaces this wherever it stands, and no user's text keeps it
Layers = Sequence[tuple[Tracing, Colour]]  # drawn over each other; the first names its landmarks
_log = logging.getLogger(__name__)


class Document(FPDF):
    """Pages that each carry a title and name their patient, so that no sheet is ever nameless."""

    def __init__(self, title: str, result: Result, starts_in_landscape: bool = False) -> None:
        super().__init__(format="A4")
        patient = result.patient_details or Patient()
        self._title = title
        self._subject = list(filter(None, (patient.name, patient.id))) or [result.image or ""]
        self._fallbacks: list[str] = []
        for style, suffix in (("", ""), ("B", "-Bold")):
            self.add_font("sans", style, _FONTS / f"DejaVuSans{suffix}.ttf")
        self.set_margins(_MARGIN, 12)
        self.set_auto_page_break(True, _FOOT)
        self.alias_nb_pages(_PAGE_COUNT)
        self.set_title(title)
        self.set_keywords(result.image_sha256 or "")
        self.viewer_preferences = ViewerPreferences(print_scaling="None")
        self.add_page("landscape" if starts_in_landscape else "portrait")

    def header(self) -> None:
        self.set_font("sans", "B", 14)
        self.set_text_color(INK)
        self.cell(0, 8, self._title)
        self.set_font("sans", "", 8)
        right = self.w - self.r_margin
        # Each has its own cell, as a name that runs leftward would reorder the parts of an id.
        for part in reversed(self._subject if self.page > 1 else ()):
            (text,) = self._drawable(part[:_LONGEST_SUBJECT] + "…" * (len(part) > _LONGEST_SUBJECT))
            self.set_x(self.l_margin)
            self.cell(right - self.l_margin, 8, text, align="R")
            right -= self.get_string_width(text) + 4
        self.ln(10)

    def footer(self) -> None:
        self.set_y(-13)
        self.set_font("sans", "", 6.5)
        self.set_text_color(QUIET)
        self.set_text_shaping(False)
        self.cell(0, 4, _NOT_A_DEVICE)
        self.set_x(self.l_margin)
        made = f"cjl {__version__} · {date.today()} · page {self.page} of {_PAGE_COUNT}"
        self.cell(0, 4, made, align="R")

    def paragraph(self, text: str, size: float = 8, colour: Colour = INK, style: str = "") -> None:
        """Write text across the page."""
        self.set_font("sans", style, size)
        self.set_text_color(colour)
        self.multi_cell(0, 0.5 * size, self._drawable(text)[0], align="L", new_x="LMARGIN")
        self.ln(1)

    def grid(
        self,
        rows: Sequence[Sequence[str | bytes]],
        widths: Sequence[float],
        styles: Mapping[tuple[int, int], FontFace],
        has_header: bool = False,
        **settings: Any,
    ) -> None:
        """Lay out a table of texts and SVG pictures. ``styles`` goes by row and column.

        The last cell of a short row spans the columns that are left.
        """
        self.set_font("sans", "", 8)
        self.set_text_color(INK)
        self.set_draw_color(RULE)
        self.set_line_width(0.1)
        texts = iter(self._drawable(*(it for row in rows for it in row if isinstance(it, str))))
        usual = dict(borders_layout="HORIZONTAL_LINES", text_align="LEFT", padding=(0.7, 1))
        with self.table(
            col_widths=widths,
            line_height=3.7,
            first_row_as_headings=has_header,
            headings_style=FontFace(emphasis="BOLD", size_pt=7.5, fill_color=_BAND),
            **{**usual, **settings},
        ) as table:
            for at, cells in enumerate(rows):
                row = table.row()
                for column, cell in enumerate(cells):
                    if isinstance(cell, bytes):
                        row.cell(img=cell)
                    else:
                        span = 1 + (len(widths) - len(cells)) * (column == len(cells) - 1)
                        row.cell(next(texts), style=styles.get((at, column)), colspan=span)
        self.ln(3)

    def details(self, rows: Sequence[Sequence[str]], widths: Sequence[float]) -> None:
        """Write the block that heads a report, where each label is followed by its value."""
        labels = {(at, column): SMALL for at in range(len(rows)) for column in (0, 2)}
        self.grid(rows, widths, labels | {(0, 1): BOLD})

    def banner(self, text: str) -> None:
        """Write a few words in a box that nobody can overlook."""
        with self.local_context(draw_color=WARNING, text_color=WARNING, line_width=0.6):
            self.set_font("sans", "B", 16)
            self.cell(0, 13, self._drawable(text)[0], border=1, align="C")
        self.ln(16)

    def warnings(self, sentences: Sequence[str]) -> None:
        """Write each warning as a line that stands out."""
        for sentence in sentences:
            self.paragraph(f"Warning: {sentence}", 7.5, WARNING)

    def tracings(
        self, panels: Mapping[str, Layers], is_life_size: bool, caption: str, foot: float
    ) -> None:
        """Fill the page, but for ``foot``, with panels of tracings in millimetres, by their titles.

        All have one scale. A single one takes a new page rather than shrink, as doctors measure on
        a print at life size.
        """
        spreads = [
            np.array([at for tracing, _ in layers for at in tracing.landmarks.values()])
            for layers in panels.values()
        ]
        needs = np.array([np.ptp(points, axis=0) + 2 * _AROUND_LANDMARKS for points in spreads])
        needed = np.array([needs[:, 0].sum(), needs[:, 1].max()])
        least = max(needed[1], 100) if is_life_size and len(panels) == 1 else 100
        if self.page_break_trigger - foot - 8 - self.y < least:
            self.add_page(same=True)
        top, height = self.y, self.page_break_trigger - foot - 8 - self.y
        fit = (np.array([self.epw, height]) / needed).min()
        zoom, left = min(1, math.floor(20 * fit) / 20) or fit, self.l_margin
        for (title, layers), points, need in zip(panels.items(), spreads, needs, strict=True):
            corner, size = np.array([left, top]), np.array([self.epw * need[0] / needed[0], height])
            shift = corner + size / 2 - zoom * (points.min(axis=0) + points.max(axis=0)) / 2
            self._panel(title, layers, zoom, shift, corner, size)
            left += size[0]
        scale = "Not to scale, as the film's life size is unknown."
        if is_life_size:
            self._scale_bar(np.array([self.l_margin, top + height - 2]), zoom)
            printed = "Life size" if zoom == 1 else f"{100 * zoom:.0f} % of life size"
            scale = f"{printed} when printed at 100 %."
        teeth = "The teeth are templates placed on the landmarks, and are not traced."
        has_teeth = any(tracing.teeth for layers in panels.values() for tracing, _ in layers)
        self.set_y(top + height + 1)
        self.paragraph(" ".join(filter(None, [scale, caption, teeth * has_teeth])), 7, QUIET)

    def save(self, path: Path) -> None:
        """Write the file, whole or not at all."""
        write_atomically(path, bytes(self.output()))

    def _panel(
        self,
        title: str,
        layers: Layers,
        zoom: float,
        shift: np.ndarray,
        corner: np.ndarray,
        size: np.ndarray,
    ) -> None:
        with self.rect_clip(*corner, *size):
            for tracing, colour in layers:
                self._draw(tracing, colour, zoom, shift)
        self._name_landmarks([tracing for tracing, _ in layers], zoom, shift, corner + size)
        self.set_font("sans", "B", 8)
        self.set_text_color(INK)
        self.set_xy(*corner)
        self.cell(size[0], 4, self._drawable(title)[0])

    def _draw(self, tracing: Tracing, colour: Colour, zoom: float, shift: np.ndarray) -> None:
        def placed(points: np.ndarray) -> list[tuple[float, float]]:
            return [(x, y) for x, y in (zoom * points + shift).tolist()]

        pen = dict(
            draw_color=colour,
            fill_color=colour,
            stroke_join_style="round",
            stroke_cap_style="round",
        )
        with self.local_context(**pen, line_width=0.1, stroke_opacity=0.45):
            for start, end in tracing.planes:
                self.polyline(placed(np.array([start, end]) + np.outer((-0.08, 0.08), end - start)))
        with self.local_context(**pen, line_width=0.2, fill_opacity=0.07):
            for tooth in tracing.teeth:
                self.polygon(placed(tooth), style="DF")
        with self.local_context(**pen, line_width=0.35):
            for outline in tracing.outlines:
                self.polyline(placed(outline))
            for x, y in placed(np.array(list(tracing.landmarks.values()))):
                self.circle(x, y, 0.45, style="DF")

    def _name_landmarks(
        self, tracings: Sequence[Tracing], zoom: float, shift: np.ndarray, end: np.ndarray
    ) -> None:
        self.set_font("sans", "", 6)
        self.set_text_color(QUIET)
        dots = [zoom * at + shift for it in tracings for at in it.landmarks.values()]
        taken = [(*(dot - 1), *(dot + 1)) for dot in dots]
        for line in (
            line for it in tracings for line in (*it.outlines, *(tooth[::4] for tooth in it.teeth))
        ):
            taken += [(*(at - 0.3), *(at + 0.3)) for at in zoom * line + shift]
        for name, dot in zip(self._drawable(*tracings[0].landmarks), dots, strict=False):
            size = self.get_string_width(name), 2.2
            taken.append(box := free_box(dot, size, taken, end, gap=1.1))
            self.set_xy(box[0] - self.c_margin, box[1])
            self.cell(None, size[1], name)

    def _scale_bar(self, start: np.ndarray, zoom: float) -> None:
        x, y = start
        self.set_font("sans", "", 6)
        with self.local_context(draw_color=INK, line_width=0.2, text_color=INK):
            self.line(x + 1, y, x + 1 + zoom * _SCALE_BAR, y)
            for tick in x + 1 + zoom * np.arange(0, _SCALE_BAR + 1, 10):
                self.line(tick, y, tick, y - 1.5)
            self.text(x + 2.5 + zoom * _SCALE_BAR, y, f"{_SCALE_BAR} mm")

    def _drawable(self, *texts: str) -> list[str]:
        """Load the fonts that some texts need, and replace the letters that no font has."""
        letters = {letter for text in texts for letter in text if not letter.isascii()}
        fonts = {letter: _font_for(letter) for letter in letters if letter.isprintable()}
        for path in sorted({str(it) for it in fonts.values() if it} - {str(_fonts()[0])}):
            if (family := f"fallback{_fonts().index(Path(path))}-") not in self._fallbacks:
                self.add_font(family, fname=path)
                self._fallbacks.append(family)
                self.set_fallback_fonts(self._fallbacks, exact_match=False)
        # Shaping is slow, so it is kept for the scripts that join, stack or run leftward.
        kinds = {unicodedata.bidirectional(letter) for letter in letters}
        self.set_text_shaping(
            bool(kinds & {"R", "AL", "NSM"})
            or any(it not in (None, _fonts()[0]) for it in fonts.values())
        )
        return ["".join(_shown(letter, fonts) for letter in text) for text in texts]


def _shown(letter: str, fonts: Mapping[str, Path | None]) -> str:
    if letter == "\n" or (letter.isascii() and letter.isprintable()) or fonts.get(letter):
        return letter
    if unicodedata.category(letter) == "Cf":  # such as the joiners of Persian names
        return letter if letter in "\u200c\u200d" else ""
    return " " if letter.isspace() else "\ufffd"


@cache
def _fonts() -> list[Path]:
    """Return our own font, and then this computer's, with the plain sans-serif ones first."""
    installed = sorted(
        (Path(it) for it in font_manager.findSystemFonts() if "lastresort" not in it.lower()),
        key=lambda it: ("regular" not in it.stem.lower(), "sans" not in it.stem.lower(), it.name),
    )
    return [_FONTS / "DejaVuSans.ttf", *installed]


@cache
def _font_for(letter: str) -> Path | None:
    for path in _fonts():
        with suppress(OSError, RuntimeError):  # such as a font of bitmaps
            font = FT2Font(str(path))
            if font.scalable and font.get_char_index(ord(letter)) and _can_be_embedded(path):
                return path
    _log.warning(f"warning: no font here has U+{ord(letter):04X}; install one, such as Noto")
    return None


@cache
def _can_be_embedded(path: Path) -> bool:
    try:
        FPDF().add_font("trial", fname=path)
    except Exception:  # it may lack any table that fpdf2 needs
        return False
    return True
