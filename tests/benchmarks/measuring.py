"""Amplitudes and samples of exact networks, beside NetKet and Stim. Run as `python -m tests.benchmarks.measuring`."""

import jax
import netket
import numpy as np

import stabrbm
from tests.benchmarks.solving import stim_tableau
from tests.benchmarks.timing import best_time, duration, print_table

COUNT = 10_000


def amplitudes(dtype):
    rbm = stabrbm.solve(stabrbm.make_code("toric2d", size=16))
    spins = rbm.sample(COUNT, seed=0).astype(dtype)
    model = netket.models.RBM(alpha=rbm.num_hidden / rbm.num_visible, param_dtype=complex)
    layer = {"kernel": rbm.weights.toarray().T, "bias": rbm.hidden_bias}
    variables = jax.device_put({"params": {"Dense": layer, "visible_bias": rbm.visible_bias}})
    apply, on_device = jax.jit(model.apply), jax.device_put(spins)
    ratios = np.exp(np.asarray(apply(variables, on_device)) - rbm.log_amplitude(spins) + rbm.num_hidden * np.log(2))
    np.testing.assert_allclose(ratios, ratios[0])
    ours = best_time(lambda: rbm.log_amplitude(spins), 20)
    theirs = best_time(lambda: apply(variables, on_device).block_until_ready())
    return f"`log_amplitude`, L = 16, {np.dtype(dtype)} spins", ours, "NetKet", theirs, 100


def samples():
    table = stabrbm.make_code("toric2d", size=32).stabilizers
    generators = table.to_stim()

    def by_stim(method):
        circuit = stim_tableau(generators).to_circuit(method)
        circuit.append("M", range(table.num_qubits))
        return circuit.compile_sampler().sample(COUNT)

    ours = best_time(lambda: stabrbm.solve(stabrbm.StabilizerCode.from_paulis(generators)).sample(COUNT))
    # Of Stim's ways to make the circuit this is the quickest here; "elimination" and "graph_state" take many seconds.
    return "`sample`, L = 32, from the generators", ours, "Stim", best_time(lambda: by_stim("mpp_state"), 3), 2


def main():
    rows = (
        (label, duration(ours), f"{peer}, {duration(theirs)}", f"{theirs / ours:.1f}", target)
        for label, ours, peer, theirs, target in (amplitudes(np.int8), amplitudes(np.float64), samples())
    )
    print_table([f"{COUNT:,} configurations of `toric2d`", "stabrbm", "peer", "ratio", "target"], rows)


if __name__ == "__main__":
    main()
