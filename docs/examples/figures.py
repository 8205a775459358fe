"""Draw the pictures of the documentation into the current folder."""

from matplotlib.figure import Figure

import stabrbm

# The README's picture: the solver's network, and a flux on its way around a charge.
braid = stabrbm.Braid(stabrbm.solve(stabrbm.make_code("toric2d", size=6)))
braid.create("e", (2, 3), (5, 3))
_, flux = braid.create("m", (0, 1), (1, 1))
braid.move(flux, (3, 1), (3, 4), (0, 4), (0, 3))

figure = Figure(figsize=(9.4, 5.3), layout="constrained")
left, right = figure.subplots(1, 2)
stabrbm.plot(braid.start, axes=left, title="An exact network for the toric code")
stabrbm.plot(braid, axes=right, title="A flux on its way around a charge")
figure.savefig("toric.png", dpi=110)

# The paper's networks in one and three dimensions, and a charge through a loop of flux.
stabrbm.plot(stabrbm.published_rbm("cluster1d", size=10), "chain.png")

cubic = stabrbm.published_rbm("toric3d", size=4)
braid = stabrbm.Braid(cubic)
membrane = braid.operators.membrane((1, 1, 1), (2, 2, 0))
braid.apply(membrane)
_, charge = braid.create("e", (2, 1, 0), (2, 1, 2))
braid.move(charge, (2, 1, 3))

figure = Figure(figsize=(11, 5.3), layout="constrained")
left, right = figure.subplots(1, 2, subplot_kw={"projection": "3d"})
stabrbm.plot(cubic, axes=left, title="One cell of the paper's network in 3D")
stabrbm.plot(braid, axes=right, strings=[membrane], title="A charge through a loop of flux")
figure.savefig("toric3d.png", dpi=110)
