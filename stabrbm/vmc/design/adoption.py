"""Anyone's RBM as a state that the engine can sample."""

import numpy as np
from scipy import sparse

from stabrbm.algebra import gf2
from stabrbm.errors import StabrbmError
from stabrbm.rbm.ansatz import Ansatz
from stabrbm.rbm.network import RBM
from stabrbm.rbm.trained import TrainedState
from stabrbm.vmc.design.signs import Phases
from stabrbm.vmc.sampling import sector
from stabrbm.vmc.sampling.sources import NUM_CHAINS


def as_trained(state: TrainedState | RBM) -> TrainedState:
    """Neurons with exact weights become fixed phases and hard constraints, so that no chain meets a zero."""
    if isinstance(state, TrainedState):
        return state
    if not isinstance(state, RBM):
        raise StabrbmError(f"expected a trained state or an RBM, not {type(state).__name__}")
    form, rest, size = state.split.form, state.split.rest, state.num_visible
    if form.origin is None:
        raise StabrbmError("the network is zero on every configuration, so it is no state")
    strings, angles = Phases.of(form)
    offsets = np.append(1j * angles, 0)
    couplings, hidden = sparse.coo_array(rest.couplings), len(rest.hidden)
    neuron = np.concatenate([couplings.row, np.arange(hidden), np.full(size, hidden)])
    feature = np.concatenate([couplings.col, np.full(hidden, len(angles)), np.arange(size)])
    moves = sector.free_moves(form, None if state.basis else state.code)
    singles = gf2.units(np.flatnonzero(gf2.column_weights(form.checks) == 0), size)
    ansatz = Ansatz(
        features=gf2.vstack([strings, gf2.zeros(1, size)]),
        offsets=offsets,
        links=np.array([neuron, feature, np.arange(len(neuron))], np.int32),
        num_hidden=hidden,
        is_complex=True,
        constraints=form.checks,
        parities=form.parities,
        moves=gf2.distinct_rows(gf2.vstack([singles, moves])),
        translations=np.arange(size, dtype=np.int32)[None],
    )
    chains = sector.scatter(form.elimination.fit(form.parities), moves, NUM_CHAINS, np.random.default_rng(0))
    return TrainedState(
        ansatz,
        np.concatenate([couplings.data, rest.hidden, rest.visible]).astype(complex),
        chains,
        "given",
        state.basis,
    )
