"""Which films of the public data sets each protocol trains, chooses and reports on."""

from dataclasses import dataclass
from pathlib import Path

from cjl_mm.exceptions import ConfigError, DataError
from cjl_mm.io import ISBI_DEVICE, LabelledFilm, read_aariz, read_isbi

SOURCE_DEVICES = (ISBI_DEVICE, "Veraviewepocs 2D", "Hyperion X5", "ART Plus", "Rotograph EVO")
TARGET_DEVICES = ("ProMax with ProTouch", "Smart3D", "ProMax 2D")
DEVICES = SOURCE_DEVICES + TARGET_DEVICES

_ROLES = ("train", "val", "test")
_ISBI_SPLITS = dict(train=["train"], val=[], test=["test1", "test2"])
_AARIZ_SPLITS = dict(train=["train"], val=["valid"], test=["test"])


@dataclass(frozen=True)
class Protocol:
    """The devices that are trained on, and those that stay unseen."""

    sources: tuple[str, ...]
    targets: tuple[str, ...] = ()

    @property
    def can_validate(self) -> bool:
        """Whether any source device has validation films."""
        return bool(self.parts("val"))

    def parts(self, role: str) -> list[tuple[str, str]]:
        """Return the (device, split) pairs that make up ``train``, ``val`` or ``test``."""
        wanted = [(device, role) for device in self.sources]
        if role == "test":
            wanted += [(device, wanted_role) for device in self.targets for wanted_role in _ROLES]
        return [
            (device, split)
            for device, wanted_role in wanted
            for split in (_ISBI_SPLITS if device == ISBI_DEVICE else _AARIZ_SPLITS)[wanted_role]
        ]


def without(device: str) -> str:
    """Return the name of the protocol that leaves one device out."""
    return f"without {device}"


PROTOCOLS = {
    "cross-device": Protocol(SOURCE_DEVICES, TARGET_DEVICES),
    "all-devices": Protocol(DEVICES),
    "isbi2015": Protocol((ISBI_DEVICE,)),
    **{
        without(unseen): Protocol(
            tuple(device for device in DEVICES if device != unseen), (unseen,)
        )
        for unseen in DEVICES
    },
}


def select_films(root: Path, protocol: str, role: str) -> tuple[list[LabelledFilm], list[str]]:
    """Return the films that a protocol gives a role, and the names of its absent parts."""
    if protocol not in PROTOCOLS:
        raise ConfigError(f"unknown protocol {protocol!r}; use {', '.join(PROTOCOLS)}")
    if role not in _ROLES:
        raise ConfigError(f"unknown split {role!r}; use {', '.join(_ROLES)}")
    parts = PROTOCOLS[protocol].parts(role)
    if not parts:
        raise ConfigError(
            f"the {protocol} protocol has no {role} split; "
            "train with --no-validate, and export with --no-calibrate"
        )

    films: list[LabelledFilm] = []
    for split in dict.fromkeys(split for device, split in parts if device == ISBI_DEVICE):
        films += read_isbi(_existing(root, "isbi2015"), split)
    for split in dict.fromkeys(split for device, split in parts if device != ISBI_DEVICE):
        films += read_aariz(_existing(root, "aariz"), split)
    films = [film for film in films if (film.device, film.split) in parts]
    if not films:
        raise DataError(f"{root}: no {role} films of {protocol}; docs/data.md shows the layout")

    present = {(film.device, film.split) for film in films}
    absent: dict[str, list[str]] = {}
    for device, split in parts:
        if (device, split) not in present:
            absent.setdefault(device, []).append(split)
    return films, [f"{device} ({', '.join(splits)})" for device, splits in absent.items()]


def _existing(root: Path, name: str) -> Path:
    remedy = {
        "aariz": "run `cjl data fetch aariz`",
        "isbi2015": "download it from https://figshare.com/s/37ec464af8e81ae6ebbf",
    }[name]
    if not (root / name).is_dir():
        raise DataError(f"{root / name}: no such data set; {remedy}, or set CJL_DATA to its parent")
    return root / name
