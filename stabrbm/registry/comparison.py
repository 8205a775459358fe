"""How large each family's network is, beside the published one."""

from typing import Any

from stabrbm.rbm.network import RBM
from stabrbm.registry.families import CodeFamily
from stabrbm.registry.lookup import member
from stabrbm.solver.solve import solve


def network_sizes(family: CodeFamily) -> dict[str, Any]:
    """Solve a family's first example, and measure the network and any published one."""
    parameters = dict(family.examples[0]) if family.examples else {}
    code = member(family, parameters)
    rbm = solve(code)
    published = family.published and _sizes(family.call(family.published, RBM, code))
    return {
        "family": family.name,
        "parameters": parameters,
        "qubits": code.num_qubits,
        "method": rbm.method,
        **_sizes(rbm),
        "range_unit": "hops" if code.coordinates is None else "lattice spacings",
        "published": published,
    }


def _sizes(rbm: RBM) -> dict[str, Any]:
    return {
        "neurons_per_qubit": rbm.num_hidden / rbm.num_visible,
        "weights_per_qubit": rbm.num_weights / rbm.num_visible,
        "largest_degree": rbm.max_degree,
        "range": rbm.range if rbm.range != float("inf") else None,
    }
