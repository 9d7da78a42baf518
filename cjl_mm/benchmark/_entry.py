"""What a benchmark knows of one model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from cjl_mm.anatomy import Schema
from cjl_mm.scoring import Comparison


@dataclass(frozen=True)
class Cost:
    """A model's size, and the multiply-accumulates and seconds that one film takes."""

    parameters: int
    macs: int
    seconds: float


@dataclass(frozen=True)
class Entry:
    """The results of one row of a suite, over all its seeds and folds."""

    name: str
    table: str  # comparison or ablation
    schema: Schema
    films_by_seed: dict[int, list[Comparison]]
    cost: Cost
    pretrained: bool
    learning_rates: Sequence[float]
    first_stages: Sequence[str] = ()
    validation_error: float | None = None  # the normalised MRE
    trial_errors: Mapping[float, float] = field(default_factory=dict)  # likewise, by rate

    def films(self, group: str | None = None, seed: int | None = None) -> list[Comparison]:
        """Return the films of a domain or device, or all, once for each run that tested them."""
        return [
            film
            for each_seed, films in self.films_by_seed.items()
            for film in films
            if seed in (None, each_seed) and group in (None, film.domain, film.device)
        ]

    @property
    def domains(self) -> list[str]:
        """The domains that were tested: ``source``, ``target`` or both."""
        return sorted({film.domain for film in self.films() if film.domain})

    @property
    def devices(self) -> list[str]:
        """The devices that were tested."""
        return sorted({film.device for film in self.films()})
