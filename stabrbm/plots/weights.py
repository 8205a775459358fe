"""Weight matrices as images."""

from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from stabrbm._types import Array, Csr
from stabrbm.algebra import gf2
from stabrbm.plots import style

_MAX_PIXELS = 400  # along a side; beyond it, a pixel shows the largest weight of its block


def draw_exact_matrix(axes: Any, weights: Csr) -> None:
    """One colour for each multiple of i*pi/4."""
    image = _image(weights)
    colours = style.exact_colours(image)[0]
    colours[image == 0] = 1
    _show(axes, colours, weights.shape, "spin", "hidden neuron")
    style.add_legend(axes, style.exact_colours(weights.data)[1], below_labels=True)


def draw_parts(panels: list[Any], weights: Csr, columns: str, rows: str) -> None:
    """The real part on the first panel, and the imaginary part on the second if there is one."""
    image = _image(weights)
    for axes, part, name in zip(panels, (image.real, image.imag), ("Re W", "Im W"), strict=False):
        limit = np.abs(part).max(initial=0) or 1
        shown = _show(axes, part, weights.shape, columns, rows, cmap="RdBu_r", vmin=-limit, vmax=limit)
        axes.figure.colorbar(shown, ax=axes, label=name, pad=0.02)


def _image(weights: Csr) -> Array:
    shape = np.clip(weights.shape, 1, _MAX_PIXELS)
    rows, columns = (
        places.astype(np.int64) * pixels // max(length, 1)
        for places, pixels, length in zip((gf2.entry_rows(weights), weights.indices), shape, weights.shape, strict=True)
    )
    image, order = np.zeros(shape, complex), np.argsort(np.abs(weights.data), kind="stable")
    image[rows[order], columns[order]] = weights.data[order]
    return image


def _show(axes: Any, image: Array, shape: tuple[int, int], columns: str, rows: str, **options: Any) -> Any:
    extent = (-0.5, shape[1] - 0.5, max(shape[0], 1) - 0.5, -0.5)
    shown = axes.imshow(image, extent=extent, aspect="auto", interpolation="nearest", **options)
    axes.set(xlabel=columns, ylabel=rows)
    for axis, length in zip((axes.yaxis, axes.xaxis), shape, strict=True):
        axis.set_major_locator(MaxNLocator(nbins=8, integer=True, min_n_ticks=1))
        if max(shape) <= 64:
            axis.set_ticks(np.arange(length - 1) + 0.5, minor=True)
    axes.grid(which="minor", color="white", linewidth=0.8)
    axes.tick_params(which="minor", length=0)
    return shown
