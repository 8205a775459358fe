"""Shor's code."""

from stabrbm import CodeFamily, StabilizerCode, hookimpl

PAIRS = ["ZZ_______", "_ZZ______", "___ZZ____", "____ZZ___", "______ZZ_", "_______ZZ"]


def build() -> StabilizerCode:
    """Shor's [[9,1,3]] code: three blocks of three repeated qubits.

    Logical Z is made of Z alone, so Shor's (|000> + |111>)^3 is the state + here.
    """
    return StabilizerCode([*PAIRS, "XXXXXX___", "___XXXXXX"], logical_x="XXX______", logical_z="Z__Z__Z__")


@hookimpl
def stabrbm_codes() -> list[CodeFamily]:
    return [CodeFamily("shor", build, source="Shor, Phys. Rev. A 52, R2493 (1995)")]
