"""A complete stabrbm plugin. Install this folder with pip, and `stabrbm solve triangular size=6` works."""

import stabrbm

# A square lattice with one diagonal in each square is a triangular lattice.
CELL = stabrbm.UnitCell(
    sites={"h": (0.5, 0), "v": (0, 0.5), "d": (0.5, 0.5)},
    terms={
        "star": "X h[0,0] h[-1,0] v[0,0] v[0,-1] d[0,0] d[-1,-1]",
        "lower": "Z h[0,0] v[1,0] d[0,0]",
        "upper": "Z v[0,0] h[0,1] d[0,0]",
    },
)
CHARGE = stabrbm.Anyon(position=(0, 0), steps={(1, 0): "Z", (0, 1): "Z", (1, 1): "Z"})


def build(size: stabrbm.Size = 4) -> stabrbm.StabilizerCode:
    """The toric code on a triangular lattice."""
    return CELL.build(size, logicals=logicals)


def logicals(lattice: stabrbm.Lattice) -> tuple[stabrbm.PauliTable, stabrbm.PauliTable]:
    h, v, d = stabrbm.qubit_grids(lattice)
    x = stabrbm.paulis_on("X", [[h[0], d[0]], [v[:, 0], d[:, 0]]], lattice.num_qubits)
    z = stabrbm.paulis_on("Z", [h[:, 0], v[0]], lattice.num_qubits)
    return x, z


@stabrbm.hookimpl
def stabrbm_codes() -> list[stabrbm.CodeFamily]:
    return [stabrbm.CodeFamily("triangular", build, examples=[{"size": 4}, {"size": (3, 5)}], anyons={"e": CHARGE})]
