"""Fig. 5 a to c of Deng, Li and Das Sarma: a plain RBM with four filters learns the perturbed cluster chain."""

import math

import numpy as np
from matplotlib.figure import Figure

import stabrbm

SIZE, STEPS, EVERY = 20, 150, 5

h = stabrbm.make_hamiltonian("cluster-ising", size=SIZE, hx=0.02, v=0.1)
string_order = h.observables["string_order"]
exact_energy, exact_state = h.ground_state()
orders = {}


def watch(step):
    if step.done % EVERY == 1:
        orders[step.done] = stabrbm.measure(step.state, string_order, samples=512).mean


# The trivial start has small random weights. The exact one would begin at the answer, and leave nothing to plot.
options = {"filters": 4, "features": False, "radius": math.inf, "samples": 1024, "steps": STEPS}
result = stabrbm.train(h, start="trivial", callback=watch, **options)
error = abs(result.measure(h, samples="all").mean / exact_energy - 1)
print(f"energy {result.energy:.6f} +/- {result.energy_error:.6f}, exact {exact_energy:.6f}, relative error {error:.1e}")

figure = Figure(figsize=(9, 5.5), layout="constrained")
axes = figure.subplot_mosaic("ab;cc", height_ratios=[3, 2])
curves = {
    "a": ("energy per site", np.arange(1, STEPS + 1), result.history["energy"] / SIZE, exact_energy / SIZE),
    "b": ("string order", list(orders), list(orders.values()), string_order.expectation(exact_state)),
}
for name, (label, steps, values, exact) in curves.items():
    axes[name].plot(steps, values, label="RBM")
    axes[name].axhline(exact, color="black", linestyle="--", linewidth=1, label="exact")
    axes[name].set(xlabel="step", ylabel=label, title=f"({name})")
    axes[name].legend()
image = axes["c"].imshow(np.abs(result.state.filters), aspect="auto", cmap="Blues", vmin=0)
axes["c"].set(xlabel="site", ylabel="filter", xticks=range(0, SIZE, 2), yticks=range(4))
axes["c"].set_title(f"(c) relative error {error:.0e}")
figure.colorbar(image, label="|weight|")
figure.savefig("fig5.png", dpi=110)
