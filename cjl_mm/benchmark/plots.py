"""A benchmark's plots. Errors are normalised if they can be, so that devices can be compared."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cjl_mm.benchmark.row_results import RowResult
from cjl_mm.io import read_film
from cjl_mm.reporting import draw_comparison
from cjl_mm.scoring import film_errors

_MOST_NAMES = 40  # that an axis has room for
_PICTURES_ACROSS = 6
_WORST_FILMS = 3


def cumulative_errors(results: Sequence[RowResult]) -> Figure:
    """Plot the share of landmarks within each error, with a panel for each domain."""
    figure, panels = _panels(results[0].domains, columns=2, size=(5, 4.8))
    colours = colormaps["tab10"]
    typical = np.min([np.nanmedian(_errors(result, result.domains[-1])) for result in results])
    limits = np.linspace(0, max(6, np.ceil(3 * np.nan_to_num(typical, posinf=0))), 121)
    for domain, axes in panels.items():
        for index, result in enumerate(results):
            errors = _errors(result, domain)
            rates = 100 * (errors[~np.isnan(errors)][:, None] <= limits).mean(axis=0)
            dashes = ("-", "--", ":")[index // colours.N % 3]
            axes.plot(limits, rates, dashes, color=colours(index % colours.N), label=result.name)
        axes.set(xlabel=f"error, {results[0].unit}", ylabel="landmarks within it, %")
        axes.set(xlim=(0, limits[-1]), ylim=(0, 100))
        axes.grid(alpha=0.3)
    figure.legend(
        *axes.get_legend_handles_labels(),
        loc="outside lower center",
        ncols=2 * len(panels),
        fontsize="small",
    )
    return figure


def error_maps(results: Sequence[RowResult]) -> Figure:
    """Plot the mean error by device and landmark, with a panel for each model."""
    devices, landmarks = results[0].devices, results[0].schema.names
    means = np.array(
        [[np.nanmean(_errors(result, device), axis=0) for device in devices] for result in results]
    )
    # The median model sets the scale, so that a failed one does not wash out the others' colours.
    typical = np.quantile(means, 0.5, axis=0, method="lower")
    highest = np.percentile(typical[np.isfinite(typical)], 98)
    size = 6, 1.1 + 0.24 * len(devices)
    figure, panels = _panels([result.name for result in results], columns=2, size=size)
    for axes, values in zip(panels.values(), means, strict=True):
        image = axes.imshow(values, cmap="magma_r", vmin=0, vmax=highest, aspect="auto")
        step = -(-len(landmarks) // _MOST_NAMES)
        axes.set_xticks(
            range(0, len(landmarks), step), landmarks[::step], rotation=90, size="small"
        )
        axes.set_yticks(range(len(devices)), devices, size="small")
    figure.colorbar(
        image, ax=list(panels.values()), label=f"MRE, {results[0].unit}", extend="max", aspect=30
    )
    return figure


def directional_errors(results: Sequence[RowResult]) -> Figure:
    """Plot each model's mean error along and across the contours."""
    figure, panels = _panels(results[0].domains, columns=2, size=(5, 1.5 + 0.35 * len(results)))
    rows = np.arange(len(results))
    for domain, axes in panels.items():
        along, across = np.array([result.along_and_across[domain] for result in results]).T
        axes.barh(rows - 0.2, along, 0.4, label="along the contour")
        axes.barh(rows + 0.2, across, 0.4, label="across it")
        axes.set_yticks(rows, [result.name for result in results])
        axes.set(xlabel=f"mean absolute error, {results[0].unit}", ylim=(len(results) - 0.5, -0.5))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def same_films(results: Sequence[RowResult]) -> Figure:
    """Draw each model on the last domain's median and worst film, by the mean of all models."""
    domain = results[0].domains[-1]
    films = [{film.image: film for film in reversed(result.films(domain))} for result in results]

    def errors(image: str) -> np.ndarray:
        found = film_errors(
            [by_image[image] for by_image in films], results[0].schema, results[0].normalised
        )
        return np.nanmean(found, axis=1)

    ranked = sorted(set(films[0]).intersection(*films), key=lambda image: errors(image).mean())
    figure = Figure(layout="constrained")
    figure.suptitle("reference green, prediction red")
    chosen = dict(median=ranked[len(ranked) // 2], worst=ranked[-1])
    columns = min(len(results), _PICTURES_ACROSS)
    rows = -(-len(results) // columns)
    figure.set_size_inches(max(3 * columns, 6), 2 * rows * 3.4 + 1)
    halves = figure.add_gridspec(2)
    for half, (rank, image) in enumerate(chosen.items()):
        part = figure.add_subfigure(halves[half])
        part.suptitle(f"the {rank} {domain} film: {Path(image).name}, {films[0][image].device}")
        pixels = read_film(image).pixels
        for index, (result, error) in enumerate(zip(results, errors(image), strict=True)):
            film, axes = films[index][image], part.add_subplot(rows, columns, index + 1)
            axes.imshow(
                draw_comparison(pixels, film.reference, film.predicted, result.schema, pen=3)
            )
            axes.set_title(f"{result.name}\n{error:.2f} {result.unit}", size="small")
            axes.set_axis_off()
    return figure


def worst_films(results: Sequence[RowResult]) -> Figure:
    """Draw each model's worst films of the last domain, with its maps if it has a checkpoint."""
    domain = results[0].domains[-1]
    figure = Figure((3 * _WORST_FILMS, 3.5 * len(results) + 0.4), layout="constrained")
    figure.suptitle("reference green, prediction red, heatmaps yellow, contour maps blue")
    panels = figure.subplots(len(results), _WORST_FILMS, squeeze=False)
    for result, row in zip(results, panels, strict=True):
        films = result.films(domain, seed=next(iter(result.films_by_seed)))
        errors = np.nanmean(film_errors(films, result.schema, result.normalised), axis=1)
        order = np.argsort(-errors)[:_WORST_FILMS]
        worst = [films[index] for index in order]
        pictures = (result.draw and result.draw(worst)) or [
            draw_comparison(
                read_film(it.image).pixels, it.reference, it.predicted, result.schema, 3
            )
            for it in worst
        ]
        for axes, film, error, picture in zip(row, worst, errors[order], pictures, strict=False):
            axes.imshow(picture)
            title = (
                f"{result.name}: {error:.2f} {result.unit}\n{film.device}, {Path(film.image).stem}"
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


def _errors(result: RowResult, group: str) -> np.ndarray:
    return film_errors(result.films(group), result.schema, result.normalised)
