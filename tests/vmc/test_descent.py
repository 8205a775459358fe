from dataclasses import replace

import numpy as np
import pytest

from stabrbm import StabrbmError, make_hamiltonian, train
from stabrbm.vmc.descent import step
from stabrbm.vmc.engine.walks import Engine, to_blocks
from stabrbm.vmc.engine.workers import Workers
from stabrbm.vmc.sampling.sources import Sampled
from tests.vmc.reference import all_spins

H = make_hamiltonian("cluster-ising", size=10, v=0.5)
PLAIN = {"features": False, "filters": 2, "start": "exact"}


@pytest.mark.parametrize("damage", [0.3, 1e3, np.nan])
def test_a_step_that_ruins_the_state_is_taken_back(damage):
    state, rng = train(H, steps=0, **PLAIN).state, np.random.default_rng(0)
    with Workers(1) as workers:
        source = Sampled(Engine(state.ansatz, H, workers), 512)
        progress = step.Progress.begin(H, state.parameters, to_blocks(state.chains))
        for _ in range(10):
            good, progress = progress, step.advance(source, progress, rng)
        ruined = replace(progress, parameters=progress.parameters + damage * rng.normal(size=len(state.parameters)))
        after = step.advance(source, ruined, rng)
    np.testing.assert_array_equal(after.parameters, good.parameters)
    assert after.history["taken_back"].tolist() == [False] * 10 + [True]
    assert after.rate < progress.rate
    assert after.shift > progress.shift
    assert np.isfinite(after.history["energy"]).all()


@pytest.mark.parametrize("factor", [0.02, 100])
def test_a_poor_first_rate_corrects_itself(monkeypatch, factor):
    monkeypatch.setattr(step, "_FIRST_RATE", factor * step._FIRST_RATE)
    result = train(H, steps=120, samples=512, **PLAIN)
    assert 0.01 < np.median(result.history["rate"][70:90]) < 0.3
    assert result.measure(H).mean == pytest.approx(H.ground_energy(), rel=1e-3)


def test_an_overflowing_start_is_an_error_and_not_a_nan():
    state = train(H, steps=0, **PLAIN).state
    with pytest.raises(StabrbmError, match="overflows"):
        train(H, start=replace(state, parameters=state.parameters + 500))


def test_no_narrow_peak_grows_where_the_samples_do_not_go():
    # In this phase the typical configurations are random, and it is the periodic ones that would run away.
    size = 50
    result = train(make_hamiltonian("cluster-ising", size=size, v=0.98), start="trivial", steps=100, samples=512)
    periodic = np.array([np.resize(cell, size) for period in (3, 4, 5) for cell in all_spins(period)])
    peak, typical = (result.state.log_amplitude(spins).real for spins in (periodic, result.state.chains))
    assert np.exp(2 * (peak.max() - typical.mean())) < 1e-3 * 2**size
    assert result.energy == pytest.approx(-57.5561, rel=1.5e-3)  # DMRG
