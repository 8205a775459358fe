"""Steane's code."""

from stabrbm import CodeFamily, StabilizerCode, hookimpl
from stabrbm_plugins.hypergraph_product import HAMMING


def build() -> StabilizerCode:
    """Steane's [[7,1,3]] code: the checks of Hamming's code, once in X and once in Z."""
    return StabilizerCode.from_css(HAMMING, HAMMING, logical_x="XXXXXXX", logical_z="ZZZZZZZ")


@hookimpl
def stabrbm_codes() -> list[CodeFamily]:
    return [CodeFamily("steane", build, source="Steane, arXiv:quant-ph/9601029")]
