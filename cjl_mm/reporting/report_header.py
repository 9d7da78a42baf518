"""The lines at the top of a report: the patient, the state of the review, and the scale."""

from cjl_mm.io import Patient, Result


def patient_lines(patient: Patient | None) -> dict[str, str]:
    """Return a patient's details as text, by their labels."""
    patient = patient or Patient()
    age = None
    if patient.years is not None:
        # A tenth of a month makes up for an age that was stored with two decimals.
        years, months = int(patient.years), min(int(12 * (patient.years % 1) + 0.1), 11)
        age = f"{years} years" + f", {months} month{'s' * (months > 1)}" * bool(months)
    born = f"born {patient.birth_date}" if patient.birth_date else None
    lines = {
        "Patient": patient.name,
        "ID": patient.id,
        "Sex and age": ", ".join(filter(None, (patient.sex, age, born))),
        "Date of film": patient.date and str(patient.date),
    }
    return {label: text or "not given" for label, text in lines.items()}


def is_unfit(result: Result) -> bool:
    """Tell whether a film was rejected, or has all its values withheld, as a stretched one."""
    values = result.measurements
    return result.rejected or (bool(values) and all(it.withheld for it in values))


def review_line(result: Result) -> str:
    """Say how far a person has checked a film."""
    if result.rejected:
        return "REJECTED"
    if result.reviewed:
        return "Reviewed"
    is_labelled = all(point.is_given for point in result.landmarks)
    return "Placed by a person" if is_labelled else "NOT REVIEWED"


def scale_line(result: Result) -> str:
    """Say how large a film's pixels are, and how that is known."""
    if not result.spacing_mm:
        return "unknown"
    sides = " × ".join(dict.fromkeys(f"{side:.4g}" for side in result.spacing_mm))
    source = (result.spacing_source or "").replace("--spacing", "the user")
    return f"{sides} mm a pixel, from {source}" + "; not life size" * (not result.life_size)
