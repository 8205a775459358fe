"""From the toric code's ground state to the -1 of a flux taken around a charge."""

import stabrbm

ground = stabrbm.solve(stabrbm.make_code("toric2d", size=8))
braid = stabrbm.Braid(ground)

charge, far_charge = braid.create("e", (3, 3), (6, 3))
flux, moving_flux = braid.create("m", (1, 1), (2, 1))
print("anyons at", braid.state.syndrome().coordinates.tolist())

braid.move(moving_flux, (4, 1), (4, 4), (1, 4), (1, 2))
stabrbm.plot(braid, "braid.png")

braid.fuse(moving_flux, flux)
braid.fuse(far_charge, charge)
print("<ground|braided> =", braid.overlap())
assert braid.overlap() == -1
