"""A network drawn over its lattice."""

import numpy as np

from stabrbm._types import Array
from stabrbm.algebra import gf2
from stabrbm.errors import TooLargeError
from stabrbm.plots import style
from stabrbm.plots.scene import Scene, outline
from stabrbm.rbm.network import RBM

LAYER_HEIGHT = 1.0
"""How far above a chain its neurons are drawn."""
MAX_LINKS = 200_000

_LONG = 2.5  # times the reach of a short neuron
_NEURON, _OUTLINE = "#4D5B6B", "#999999"
_ASIDE = np.array([0.3, 0.17, 0.22])


def draw_network(scene: Scene, rbm: RBM) -> None:
    """Each neuron at the centre of its spins. A spin across the edge of the picture is repeated in outline."""
    supports = gf2.pattern(rbm.weights.indptr, rbm.weights.indices, rbm.weights.shape)
    centres = scene.centres(supports)
    shown = np.flatnonzero(scene.shows(centres) & (gf2.weights(supports) > 0))
    weights, centres = rbm.weights[shown], centres[shown]
    if weights.nnz > MAX_LINKS:
        raise TooLargeError(
            f"{weights.nnz:,} links are too many to draw: ask for the view 'weights', or a smaller span"
        )
    spins = scene.around(centres, weights)
    outside = np.unique(spins[~scene.shows(spins)], axis=0)
    neurons = _apart(centres, scene)
    if scene.dimension == 1:
        spins = np.column_stack([spins, np.zeros(len(spins))])
        neurons = np.column_stack([neurons, np.full(len(neurons), LAYER_HEIGHT)])
    colours, scale = (style.exact_colours if rbm.is_exact else style.graded_colours)(weights.data)
    links = np.stack([neurons[gf2.entry_rows(weights)], spins], axis=1)
    reach = np.zeros(len(neurons))
    np.maximum.at(reach, gf2.entry_rows(weights), np.abs(links[:, 0] - links[:, 1]).max(axis=1, initial=0))
    is_long = reach > (_LONG * np.quantile(reach, 0.25) if len(reach) else 0)
    colours[is_long[gf2.entry_rows(weights)], 3] *= 0.2  # or a few long neurons would hide all the others
    if scene.dimension == 2 and scene.code.lattice is not None and rbm.is_exact:
        _shade_fields(scene, np.split(spins, weights.indptr[1:-1]), colours[weights.indptr[:-1]], is_long)
    size = {1: 0.42, 2: 0.24, 3: 0.15}[scene.dimension]
    scene.lines(links, colours, float(np.clip(scene.unit / (22 if scene.dimension < 3 else 40), 0.3, 1.8)), 2)
    scene.dots(outside, "o", "white", 0.8 * size, 3, edgecolors=_OUTLINE)
    scene.dots(scene.places[scene.shows(scene.places)], "o", style.SPIN, size, 4)
    scene.dots(neurons, "s", _NEURON, 0.85 * size, 5)
    scene.legend += [style.mark("spin", "o", style.SPIN), style.mark("hidden neuron", "s", _NEURON)]
    scene.legend += [style.mark("spin past the edge", "o", "white", markeredgecolor=_OUTLINE)] * bool(len(outside))
    scene.legend += scale


def _shade_fields(scene: Scene, fields: list[Array], colours: Array, is_long: Array) -> None:
    """Tint the polygon of each short neuron's spins, so that links which line up can be told apart."""
    chosen = [neuron for neuron in np.flatnonzero(~is_long) if len(fields[neuron]) > 2]
    tints = [(*colours[neuron, :3], 0.13) for neuron in chosen]
    scene.patches([outline(fields[neuron]) for neuron in chosen], tints, "none", 1)


def _apart(centres: Array, scene: Scene) -> Array:
    """Move aside the neurons that would hide a spin or each other."""
    spins = scene.places[scene.shows(scene.places)] if scene.dimension > 1 else centres[:0]
    spots = np.unique(np.rint(4 * np.vstack([spins, centres])), axis=0, return_inverse=True)[1].ravel()
    taken = np.isin(np.arange(spots.max(initial=0) + 1), spots[: len(spins)]).astype(int)
    ranks = np.zeros(len(centres))
    for neuron, spot in enumerate(spots[len(spins) :]):
        ranks[neuron] = taken[spot]
        taken[spot] += 1
    crowd = np.maximum(taken[spots[len(spins) :]] - 1, 1)
    return np.asarray(centres + (ranks / crowd)[:, None] * _ASIDE[: scene.dimension])
