"""The spacing that a user asks for, or calibrates."""

from dataclasses import replace
from pathlib import Path

from cjl_mm.anatomy import Schema
from cjl_mm.findings.measuring import points_in
from cjl_mm.findings.ruler import read_ruler
from cjl_mm.io import RULER, Film, Result, RulerReading, SpacingTable, StatedSpacing
from cjl_mm.notices import Notice, code_of

# Millimetres to a pixel, or to its width and its height; "ruler"; or None for what the file states.
FilmSpacing = float | tuple[float, float] | str | None
Spacing = FilmSpacing | SpacingTable

_ENLARGEMENTS = (0.98, 1.35)  # of a cephalostat, with room for the error of reading
_BY_HAND = "a person's calibration on the ruler"
_ABOUT_SPACING = ("no_spacing", "no_ruler", "unknown_calibration", "spacing_at_detector")


def spacing_of(film: Path, spacing: Spacing) -> FilmSpacing:
    """Return a film's own row if the spacing is a table, and otherwise the spacing as it is."""
    return spacing.of(film) if isinstance(spacing, SpacingTable) else spacing


def with_spacing(result: Result, film: Film, schema: Schema, spacing: FilmSpacing) -> Result:
    """Give a result a spacing, or that of its film's ruler. A person's calibration outranks it."""
    if spacing is None:
        return result
    plain = replace(calibrated(result, None), given_spacing=spacing)
    film = film.with_aspect(result.given_aspect)
    width, height = film.pixel_shape
    ruler, others = None, tuple(it for it in plain.warnings if it not in _about_spacing(plain))
    if spacing != RULER:
        mm, source = in_both_axes(spacing, film.pixel_aspect_ratio), "--spacing"
    elif ruler := read_ruler(film.pixels, points_in(plain, schema), schema, height / width):
        mm, source = ruler.spacing(height / width), "the film's ruler"
    else:
        unread = replace(
            plain, warnings=tuple(dict.fromkeys((*plain.warnings, Notice.of("no_ruler"))))
        )
        return calibrated(unread, result.calibration)
    plain = replace(plain, spacing_mm=mm, spacing_source=source, ruler=ruler, warnings=others)
    return calibrated(plain, result.calibration)


def in_both_axes(spacing: float | tuple[float, float] | str, ratio: float) -> tuple[float, float]:
    """Return a given spacing as a pixel's width and height."""
    return spacing if isinstance(spacing, tuple) else (float(spacing), float(spacing) * ratio)


def at_life_size(result: Result, film: Film, schema: Schema) -> Result:
    """Replace a spacing at the detector by that of the film's ruler, if one can be read."""
    if "spacing_at_detector" not in map(code_of, result.warnings) or not result.spacing_mm:
        return result
    read = with_spacing(result, film, schema, RULER)
    if not (read.ruler and read.spacing_mm):
        return result
    is_plausible = _ENLARGEMENTS[0] < result.spacing_mm[0] / read.spacing_mm[0] < _ENLARGEMENTS[1]
    return replace(read, given_spacing=None) if is_plausible else result


def with_aspect(result: Result, ratio: float | None) -> Result:
    """Give a result the height of a pixel over its width, if a ratio is given."""
    if ratio is None:
        return result
    plain = calibrated(result, None)
    spacing = plain.spacing_mm and (plain.spacing_mm[0], plain.spacing_mm[0] * ratio)
    plain = replace(plain, given_aspect=ratio, pixel_aspect_ratio=ratio, spacing_mm=spacing)
    if plain.ruler:
        plain = replace(plain, spacing_mm=plain.ruler.spacing(ratio))
    return calibrated(plain, result.calibration)


def calibrated(result: Result, ruler: RulerReading | None) -> Result:
    """Give a result the spacing of a person's reading, or for None the one that it had before."""
    before = result.before_calibration or StatedSpacing(
        result.spacing_mm, result.spacing_source, _about_spacing(result)
    )
    if ruler is None and result.before_calibration is None:
        return result
    width, height = result.pixel_shape
    now = StatedSpacing(ruler.spacing(height / width), _BY_HAND) if ruler else before
    return replace(
        result,
        spacing_mm=now.mm,
        spacing_source=now.source,
        warnings=(*now.warnings, *(it for it in result.warnings if it not in before.warnings)),
        calibration=ruler,
        before_calibration=before if ruler else None,
    )


def keeping_spacing(result: Result, earlier: Result) -> Result:
    """Carry a film's calibration over to its new result, and its spacing unless that has one."""
    if result.given_spacing is None and earlier.given_spacing is not None:
        given = calibrated(earlier, None)
        others = (it for it in result.warnings if it not in _about_spacing(result))
        result = replace(
            result,
            spacing_mm=given.spacing_mm,
            spacing_source=given.spacing_source,
            given_spacing=given.given_spacing,
            ruler=given.ruler,
            warnings=(*_about_spacing(given), *others),
        )
    result = with_aspect(result, result.given_aspect or earlier.given_aspect)
    return calibrated(result, earlier.calibration)


def _about_spacing(result: Result) -> tuple[str, ...]:
    return tuple(it for it in result.warnings if code_of(it) in _ABOUT_SPACING)
