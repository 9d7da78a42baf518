"""Every warning about a film, and every reason to withhold a value, worded in one place."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

_FACTS = dict(
    # About the spacing.
    no_spacing="the pixel spacing is unknown, so lengths are left out",
    no_ruler="no ruler could be read on the film",
    unknown_calibration="the file does not say whether its spacing allows for magnification",
    spacing_at_detector="lengths are at the detector, and so larger than in the patient",
    implausible_spacing=(
        "this spacing makes {start}–{end} {mm:.0f} mm long, outside {low:g}–{high:g} mm, so "
        "lengths are withheld"
    ),
    # About the picture and its landmarks.
    unusual_film="this film is unlike those that the model knows; check every landmark",
    foreign_image="this is not the kind of film that the model knows; do not trust the results",
    reoriented="the film is {how}; positions are in its own pixels",
    two_skulls="the picture shows two films; check that all points lie on one",
    unconfirmed="nobody has confirmed that this image can be measured, so all values are withheld",
    no_ellipses="the model was exported without validation films, so it gives no ellipses",
    misplaced_labels=(
        "the labels do not fit a skull on this film; check their names, order and scale"
    ),
    stretched=(
        "the skull is {percent:.0f} % too {way}, as on a resized film, so all values are withheld"
    ),
    shape_confirmed=(
        "the skull is {percent:.0f} % too {way}, as on a resized film, but its shape was confirmed"
    ),
    not_seen="not seen: {landmarks}; what depends on them is withheld",
    rejected="the film was rejected in review, so all values are withheld",
    patient_conflict="the imported table differs from what was typed in the patient's {fields}",
    film_gone="the film is no longer where it was predicted",
    # Why a measurement is withheld.
    hidden="{landmark} is hidden",
    not_placed="{landmark} is not placed",
    off_film="{landmark} is off the film",
    wrong_spacing="the spacing cannot be right",
    wrong_shape="the film seems stretched",
    unfit="the film was rejected",
    wrong_image="the image may not be one film of the right kind",
    no_skull="the labels fit no skull",
    condition_unknown="{measurement} is unknown",
    condition_unmet="{measurement} is outside {low:g} to {high:g}",
    # Why a value has no norm.
    no_norm="it has no norm",
    age_unknown="its norm depends on the age, which is not given",
    sex_unknown="its norm depends on the sex, which is not given",
    no_norm_for_age="it has no norm for this age",
    no_norm_for_sex="it has no norm for this sex",
    beyond_the_table="its norm goes by {measurement}, which lies beyond the source's table",
    norm_of_unknown_scale="its norm was taken at an unknown enlargement",
    # About a superimposition.
    not_superimposed="the {registration} is left out, as a point that it is laid on is not seen",
    unreviewed="{image} has not been reviewed, so its points are the model's and unchecked",
    other_patient="the films have different names or ids; check that they are one patient's",
    swapped_pair="the first film is dated after the second, so every change has the opposite sign",
    unscaled_pair=(
        "the life size of a film is unknown, so both are scaled to {mm:g} mm from {start} to "
        "{end}; growth of that length is hidden, and lengths are not compared"
    ),
    unequal_scales=(
        "{start}–{end} differs by {percent:.0f} % between the films; check their spacings"
    ),
)
# What to do about a fact, on the command line.
_GIVE_A_SPACING = "give --spacing MM, or --spacing ruler if the film shows one"
_REMEDIES = dict(
    no_spacing=_GIVE_A_SPACING,
    no_ruler="calibrate it in `cjl review`",
    unknown_calibration="--spacing overrides it",
    spacing_at_detector=(
        "they are compared with nothing until --spacing or a calibration gives the life size"
    ),
    implausible_spacing=_GIVE_A_SPACING,
    patient_conflict="settle that in `cjl review`",
    unconfirmed="if it can, name it alone with --force",
    stretched=(
        "name the film alone, with a pixel's height over its width as --pixel-aspect, or with "
        "--force if the shape is true"
    ),
)
# The review page has buttons in place of flags.
_WORDING_ON_THE_PAGE = dict(
    no_spacing="There is no pixel spacing, so lengths are left out. Calibrate the film.",
    unknown_calibration="The file's spacing may not allow for magnification. Calibrate the film.",
    no_ruler="No ruler could be read on the film. Calibrate it.",
    implausible_spacing=(
        "This spacing makes {start}–{end} {mm:.0f} mm long, so lengths are withheld. Calibrate the "
        "film, in millimetres."
    ),
    spacing_at_detector="Lengths are enlarged, so no norm applies to them. Calibrate the film.",
    stretched="The skull is {percent:.0f} % too {way}, as on a resized film. Values are withheld.",
    patient_conflict="The imported table differs in the patient's {fields}. Check the patient.",
    unconfirmed="Values are withheld until you confirm that this image can be measured.",
)
FREE_TEXT = "text"


class Notice(str):
    """A sentence for people that carries a code, with its arguments, for programs."""

    code: str = FREE_TEXT
    arguments: Mapping[str, Any] = {}

    @classmethod
    def of(cls, code: str, **arguments: Any) -> "Notice":
        """Word a code. A list among the arguments is written with commas."""
        parts = _worded(_FACTS[code], arguments), _REMEDIES.get(code)
        return cls.stored("; ".join(filter(None, parts)), dict(arguments, code=code))

    @classmethod
    def stored(cls, sentence: str, coded: Mapping[str, Any]) -> "Notice":
        """Join a sentence with the entry that ``codes_of`` made of it."""
        notice = cls(sentence)
        notice.code = str(coded["code"])
        notice.arguments = {key: value for key, value in coded.items() if key != "code"}
        return notice


def code_of(sentence: str) -> str:
    """Return a notice's code. A sentence that another program added has the code ``text``."""
    return getattr(sentence, "code", FREE_TEXT)


def codes_of(sentences: Iterable[str]) -> list[dict[str, Any]]:
    """Return each notice's code with its arguments, as a result's JSON stores them."""
    return [dict(code=code_of(it), **getattr(it, "arguments", {})) for it in sentences]


def on_the_page(sentence: str) -> str:
    """Return a notice as the review page words it."""
    return _reworded(sentence, _WORDING_ON_THE_PAGE)


def in_a_report(sentence: str) -> str:
    """Return a notice without its remedy, since a report's reader runs no command."""
    return _reworded(sentence, _FACTS) if code_of(sentence) in _REMEDIES else sentence


def _reworded(sentence: str, wordings: Mapping[str, str]) -> str:
    with suppress(KeyError):  # it has no other wording, or an earlier release left no arguments
        return _worded(wordings[code_of(sentence)], getattr(sentence, "arguments", {}))
    return sentence


def _worded(wording: str, arguments: Mapping[str, Any]) -> str:
    shown = {key: ", ".join(it) if isinstance(it, list) else it for key, it in arguments.items()}
    return wording.format(**shown)
