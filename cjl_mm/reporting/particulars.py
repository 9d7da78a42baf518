"""What a call says about its films' reports: whose films they are, and which analyses to show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from cjl_mm.findings import with_patient
from cjl_mm.io import PatientTable, Result
from cjl_mm.io.patients import Details, read_patients


@dataclass
class Particulars:
    """The values of ``--patients`` and ``--analyses``, which each film's record then keeps."""

    patients: PatientTable | str | None = None
    analyses: tuple[str, ...] | None = None
    _details: Mapping[Path, Details] = field(default_factory=dict, init=False)

    def match(self, films: Sequence[Path]) -> None:
        """Find each film's patient, before anything is written."""
        self._details = read_patients(self.patients, films) if self.patients else {}

    def applied(self, result: Result, film: Path) -> Result:
        """Return a film's result with its patient and its analyses."""
        if self.analyses is not None:
            result = replace(result, shown_analyses=self.analyses)
        return with_patient(result, self._details.get(film, {}))
