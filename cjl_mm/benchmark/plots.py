"""A benchmark's plots. Errors are normalised if they can be, so that devices can be compared."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cjl_mm.benchmark.entries import Entry
from cjl_mm.io import read_film
from cjl_mm.reporting import draw_comparison
from cjl_mm.scoring import film_errors

_MOST_NAMES = 40  # that an axis has room for
_PICTURES_ACROSS = 6
_WORST_FILMS = 3


def cumulative_errors(entries: Sequence[Entry]) -> Figure:
    """Plot the share of landmarks within each error, with a panel for each domain."""
    figure, panels = _panels(entries[0].domains, columns=2, size=(5, 4.8))
    colours = colormaps["tab10"]
    typical = np.min([np.nanmedian(_errors(entry, entry.domains[-1])) for entry in entries])
    limits = np.linspace(0, max(6, np.ceil(3 * np.nan_to_num(typical, posinf=0))), 121)
    for domain, axes in panels.items():
        for index, entry in enumerate(entries):
            errors = _errors(entry, domain)
            rates = 100 * (errors[~np.isnan(errors)][:, None] <= limits).mean(axis=0)
            dashes = ("-", "--", ":")[index // colours.N % 3]
            axes.plot(limits, rates, dashes, color=colours(index % colours.N), label=entry.name)
        axes.set(xlabel=f"error, {entries[0].unit}", ylabel="landmarks within it, %")
        axes.set(xlim=(0, limits[-1]), ylim=(0, 100))
        axes.grid(alpha=0.3)
    figure.legend(
        *axes.get_legend_handles_labels(),
        loc="outside lower center",
        ncols=2 * len(panels),
        fontsize="small",
    )
    return figure


def error_maps(entries: Sequence[Entry]) -> Figure:
    """Plot the mean error by device and landmark, with a panel for each model."""
    devices, landmarks = entries[0].devices, entries[0].schema.names
    means = np.array(
        [[np.nanmean(_errors(entry, device), axis=0) for device in devices] for entry in entries]
    )
    # The median model sets the scale, so that a failed one does not wash out the others' colours.
    typical = np.quantile(means, 0.5, axis=0, method="lower")
    highest = np.percentile(typical[np.isfinite(typical)], 98)
    size = 6, 1.1 + 0.24 * len(devices)
    figure, panels = _panels([entry.name for entry in entries], columns=2, size=size)
    for axes, values in zip(panels.values(), means, strict=True):
        image = axes.imshow(values, cmap="magma_r", vmin=0, vmax=highest, aspect="auto")
        step = -(-len(landmarks) // _MOST_NAMES)
        axes.set_xticks(
            range(0, len(landmarks), step), landmarks[::step], rotation=90, size="small"
        )
        axes.set_yticks(range(len(devices)), devices, size="small")
    figure.colorbar(
        image, ax=list(panels.values()), label=f"MRE, {entries[0].unit}", extend="max", aspect=30
    )
    return figure


def directional_errors(entries: Sequence[Entry]) -> Figure:
    """Plot each model's mean error along and across the contours."""
    figure, panels = _panels(entries[0].domains, columns=2, size=(5, 1.5 + 0.35 * len(entries)))
    rows = np.arange(len(entries))
    for domain, axes in panels.items():
        along, across = np.array([entry.along_and_across[domain] for entry in entries]).T
        axes.barh(rows - 0.2, along, 0.4, label="along the contour")
        axes.barh(rows + 0.2, across, 0.4, label="across it")
        axes.set_yticks(rows, [entry.name for entry in entries])
        axes.set(xlabel=f"mean absolute error, {entries[0].unit}", ylim=(len(entries) - 0.5, -0.5))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def same_films(entries: Sequence[Entry]) -> Figure:
    """Draw each model on the last domain's median and worst film, by the mean of all models."""
    domain = entries[0].domains[-1]
    films = [{film.image: film for film in reversed(entry.films(domain))} for entry in entries]

    def errors(image: str) -> np.ndarray:
        found = film_errors(
            [by_image[image] for by_image in films], entries[0].schema, entries[0].normalised
        )
        return np.nanmean(found, axis=1)

    ranked = sorted(set(films[0]).intersection(*films), key=lambda image: errors(image).mean())
    figure = Figure(layout="constrained")
    figure.suptitle("reference green, prediction red")
    chosen = dict(median=ranked[len(ranked) // 2], worst=ranked[-1])
    columns = min(len(entries), _PICTURES_ACROSS)
    rows = -(-len(entries) // columns)
    figure.set_size_inches(max(3 * columns, 6), 2 * rows * 3.4 + 1)
    halves = figure.add_gridspec(2)
    for half, (rank, image) in enumerate(chosen.items()):
        part = figure.add_subfigure(halves[half])
        part.suptitle(f"the {rank} {domain} film: {Path(image).name}, {films[0][image].device}")
        pixels = read_film(image).pixels
        for index, (entry, error) in enumerate(zip(entries, errors(image), strict=True)):
            film, axes = films[index][image], part.add_subplot(rows, columns, index + 1)
            axes.imshow(
                draw_comparison(pixels, film.reference, film.predicted, entry.schema, pen=3)
            )
            axes.set_title(f"{entry.name}\n{error:.2f} {entry.unit}", size="small")
            axes.set_axis_off()
    return figure


def worst_films(entries: Sequence[Entry]) -> Figure:
    """Draw each model's worst films of the last domain, with its maps if it has a checkpoint."""
    domain = entries[0].domains[-1]
    figure = Figure((3 * _WORST_FILMS, 3.5 * len(entries) + 0.4), layout="constrained")
    figure.suptitle("reference green, prediction red, heatmaps yellow, contour maps blue")
    panels = figure.subplots(len(entries), _WORST_FILMS, squeeze=False)
    for entry, row in zip(entries, panels, strict=True):
        films = entry.films(domain, seed=next(iter(entry.films_by_seed)))
        errors = np.nanmean(film_errors(films, entry.schema, entry.normalised), axis=1)
        order = np.argsort(-errors)[:_WORST_FILMS]
        worst = [films[index] for index in order]
        pictures = (entry.draw and entry.draw(worst)) or [
            draw_comparison(read_film(it.image).pixels, it.reference, it.predicted, entry.schema, 3)
            for it in worst
        ]
        for axes, film, error, picture in zip(row, worst, errors[order], pictures, strict=False):
            axes.imshow(picture)
            title = (
                f"{entry.name}: {error:.2f} {entry.unit}\n{film.device}, {Path(film.image).stem}"
            )
            axes.set_title(title, size="x-small", parse_math=False)
        for axes in row:
            axes.set_axis_off()
    return figure


def _panels(
    titles: Sequence[str], columns: int, size: tuple[float, float]
) -> tuple[Figure, dict[str, Axes]]:
    columns = min(columns, len(titles))
    rows = -(-len(titles) // columns)
    figure = Figure((size[0] * columns, size[1] * rows), layout="constrained")
    return figure, {
        title: figure.add_subplot(rows, columns, number, title=title)
        for number, title in enumerate(titles, start=1)
    }


def _errors(entry: Entry, group: str) -> np.ndarray:
    return film_errors(entry.films(group), entry.schema, entry.normalised)
