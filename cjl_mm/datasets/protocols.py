"""Which films each protocol trains, validates and tests on."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from cjl_mm.anatomy import load_schema
from cjl_mm.datasets.label_dataset import FilmSource
from cjl_mm.datasets.variants import Split, name_and_variants, resplitting, without_patients
from cjl_mm.exceptions import ConfigError, DataError
from cjl_mm.io import ISBI_DEVICE, LabelledFilm, default_data_root, read_aariz, read_isbi
from cjl_mm.io.labels.entries import are_of_a_skull
from cjl_mm.json_format import JsonFormat, parse_strictly

_FORMAT = JsonFormat(
    "protocol", 1, ConfigError, "see docs/reference/data.md", version_required=False
)
_BUILT_IN_DIR = Path(__file__).parent / "built_in_protocols"
_ROLES = ("train", "val", "test")
_ISBI_SPLITS = dict(train=["train"], val=[], test=["test1", "test2"])
_AARIZ_SPLITS = dict(train=["train"], val=["valid"], test=["test"])


@dataclass(frozen=True)
class Protocol:
    """The devices that are trained on, and those that stay unseen.

    Args:
        own_films: A user's films. Their devices replace any public ones of the same name.
        variants: Changes to the splits, such as a fold, which apply in this order.
        schema: The file of the own films' schema, if they show another anatomy.
    """

    sources: tuple[str, ...]
    targets: tuple[str, ...] = ()
    own_films: tuple[LabelledFilm, ...] = field(default=(), repr=False)
    variants: tuple[Callable[[Split], Split], ...] = field(default=(), repr=False)
    schema: str | None = None

    @property
    def can_validate(self) -> bool:
        """Whether any source device has validation films."""
        return bool(self.parts("val"))

    @property
    def own_devices(self) -> set[str]:
        """The devices of ``own_films``."""
        return {film.device for film in self.own_films}

    def parts(self, role: str) -> list[tuple[str, str]]:
        """Return the (device, split) pairs that make up ``train``, ``val`` or ``test``."""
        wanted = [(device, role) for device in self.sources]
        if role == "test":
            wanted += [(device, wanted_role) for device in self.targets for wanted_role in _ROLES]
        return [(device, split) for device, role in wanted for split in self._splits(device, role)]

    def select(self, root: Path, role: str) -> tuple[list[LabelledFilm], list[str]]:
        """Return the ``train``, ``val`` or ``test`` films, and the names of any missing parts."""
        has_folds = any(film.fold for film in self.own_films)
        if not self.variants or (role == "val" and not has_folds):
            return self._read(root, role)
        (train, absent_train), (test, absent) = self._read(root, "train"), self._read(root, "test")
        val, absent_val = self._read(root, "val") if has_folds else ([], [])
        split = Split(
            train,
            [film for film in test if film.device not in self.targets],
            [film for film in test if film.device in self.targets],
            val,
        )
        for variant in self.variants:
            split = variant(split)
        if role == "train":
            return split.train, absent_train
        if role == "val":
            return split.val, absent_val
        return [*split.source_test, *split.target_test], absent

    def _splits(self, device: str, role: str) -> list[str]:
        if own := {film.split for film in self.own_films if film.device == device}:
            return [role] if role in own else []
        return (_ISBI_SPLITS if device == ISBI_DEVICE else _AARIZ_SPLITS)[role]

    def _read(self, root: Path, role: str) -> tuple[list[LabelledFilm], list[str]]:
        parts, own_devices = self.parts(role), self.own_devices
        films = _public_films(root, [part for part in parts if part[0] not in own_devices])
        films += [film for film in self.own_films if (film.device, film.split) in parts]
        present = {(film.device, film.split) for film in films}
        absent: dict[str, list[str]] = {}
        for device, split in parts:
            if (device, split) not in present:
                absent.setdefault(device, []).append(split)
        return films, [f"{device} ({', '.join(splits)})" for device, splits in absent.items()]


def without(device: str) -> str:
    """Return the name of the protocol that leaves one public device out."""
    return f"without {device}"


def load_protocol(protocol: str) -> Protocol:
    """Load a built-in protocol by name, or a protocol file, with any variants after colons."""
    name, variants = name_and_variants(protocol)
    if name in PROTOCOLS:
        loaded = PROTOCOLS[name]
    elif Path(name).is_file():
        loaded = _read_file(Path(name))
        if unknown := {*loaded.sources, *loaded.targets} - {*loaded.own_devices, *DEVICES}:
            known = ", ".join([*sorted(loaded.own_devices), *DEVICES])
            raise ConfigError(f"{name}: no films of the device {min(unknown)!r}; use {known}")
    else:
        raise ConfigError(f"unknown protocol {name!r}; use {', '.join(PROTOCOLS)}, or a file")
    for variant in variants:
        if variant.startswith("without="):
            loaded = _holding_out(loaded, variant.removeprefix("without="))
        else:
            loaded = replace(loaded, variants=(*loaded.variants, resplitting(variant)))
    return loaded


def select_films(root: Path, protocol: str, role: str) -> tuple[list[LabelledFilm], list[str]]:
    """Return a protocol's ``train``, ``val`` or ``test`` films, and name any missing parts."""
    loaded = load_protocol(protocol)
    if role not in _ROLES:
        raise ConfigError(f"unknown split {role!r}; use {', '.join(_ROLES)}")
    films, absent = loaded.select(root, role)
    if films:
        return films, absent
    if absent:
        raise DataError(f"{root}: no {role} films of {protocol}; see docs/reference/data.md")
    remedy = "give some films that split, or add a variant such as :fold=1/5"
    if role == "val":
        remedy = "train with --no-validate, and export with --no-calibrate"
    raise ConfigError(f"the {protocol} protocol has no {role} split; {remedy}")


def require_public_data(protocol: str, role: str, root: str | Path | None = None) -> None:
    """Refuse a built-in protocol whose data set is missing. This reads no labels."""
    if role in _ROLES and name_and_variants(protocol)[0] in PROTOCOLS:
        devices = {device for device, _ in load_protocol(protocol).parts(role)}
        for name, is_needed in (
            ("isbi2015", ISBI_DEVICE in devices),
            ("aariz", devices - {ISBI_DEVICE}),
        ):
            if is_needed:
                _existing(Path(root or default_data_root()), name)


@dataclass(frozen=True)
class _ProtocolFile:
    sources: tuple[str, ...]
    targets: tuple[str, ...] = ()
    films: tuple[FilmSource, ...] = ()
    schema: str = "aariz29"

    def __post_init__(self) -> None:
        if not self.sources:
            raise ValueError("sources must list a device or more")
        if both := set(self.sources) & set(self.targets):
            raise ValueError(f"{min(both)} is both a source and a target")


def _read_file(path: Path) -> Protocol:
    with _FORMAT.reading(path) as fields:
        stored = parse_strictly(fields, _ProtocolFile)
    own_schema = path.parent / stored.schema
    schema = load_schema(own_schema if own_schema.is_file() else stored.schema)
    films = [film for entry in stored.films for film in entry.read(path.parent.resolve(), schema)]
    # All splits of a target are tested together. Other splits may overlap under allow_leaks.
    names = ((it.device in stored.targets or it.split, it.path.with_suffix("")) for it in films)
    for (_, film), count in Counter(names).items():
        if count > 1:
            raise DataError(
                f"{path}: lists {count} films named {film.name} in {film.parent}; list each once"
            )
    is_another = own_schema.is_file() and not are_of_a_skull(schema.names)
    schema_file = str(own_schema.resolve()) if is_another else None
    return Protocol(stored.sources, stored.targets, tuple(films), schema=schema_file)


def _holding_out(protocol: Protocol, device: str) -> Protocol:
    """Make one source the only target. The protocol's own targets stay unseen and unreported.

    So do its patients' films from other devices.
    """
    if device not in protocol.sources:
        raise ConfigError(f"{device!r} is not a source; use one of {', '.join(protocol.sources)}")
    sources = tuple(source for source in protocol.sources if source != device)
    unseen = [film for film in protocol.own_films if film.device == device]
    others = without_patients((it for it in protocol.own_films if it.device != device), unseen)
    return replace(protocol, sources=sources, targets=(device,), own_films=(*others, *unseen))


def _public_films(root: Path, parts: Sequence[tuple[str, str]]) -> list[LabelledFilm]:
    films: list[LabelledFilm] = []
    for split in dict.fromkeys(split for device, split in parts if device == ISBI_DEVICE):
        films += read_isbi(_existing(root, "isbi2015"), split)
    for split in dict.fromkeys(split for device, split in parts if device != ISBI_DEVICE):
        films += read_aariz(_existing(root, "aariz"), split)
    return [film for film in films if (film.device, film.split) in parts]


def _existing(root: Path, name: str) -> Path:
    remedy = {
        "aariz": "run `cjl data fetch aariz`",
        "isbi2015": "download it from https://figshare.com/s/37ec464af8e81ae6ebbf",
    }[name]
    if not (root / name).is_dir():
        raise DataError(f"{root / name}: no such data set; {remedy}, or set CJL_DATA to its parent")
    return root / name


PROTOCOLS = {path.stem: _read_file(path) for path in sorted(_BUILT_IN_DIR.glob("*.json"))}
DEVICES = PROTOCOLS["all-devices"].sources
PROTOCOLS |= {without(device): _holding_out(PROTOCOLS["all-devices"], device) for device in DEVICES}
