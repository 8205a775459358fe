"""The smallest code that corrects any error on one qubit."""

from stabrbm import CodeFamily, StabilizerCode, hookimpl


def build() -> StabilizerCode:
    """The perfect [[5,1,3]] code: the cyclic shifts of X Z Z X I."""
    return StabilizerCode(["XZZXI", "IXZZX", "XIXZZ", "ZXIXZ"], logical_x="XXXXX", logical_z="ZZZZZ")


@hookimpl
def stabrbm_codes() -> list[CodeFamily]:
    return [CodeFamily("five-qubit", build, source="Laflamme et al., arXiv:quant-ph/9602019")]
