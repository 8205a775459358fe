import json
from pathlib import Path
from typing import Annotated

import pytest
from click.testing import CliRunner

import stabrbm
from stabrbm.cli.main import main


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def test_every_family_is_listed():
    names = [family.name for family in stabrbm.families()]
    assert [line.split()[0] for line in run("codes").stdout.splitlines()[: len(names)]] == names
    listed = json.loads(run("codes", "--json").stdout)
    assert [family["name"] for family in listed["families"]] == names and listed["problems"] == []


def test_one_family_is_described():
    described = json.loads(run("codes", "surface", "--json").stdout)
    assert described["parameters"]["rotated"]["default"] is False and described["anyons"] == ["e", "m"]
    assert "membrane" in run("codes", "toric3d").stdout


@pytest.mark.parametrize("arguments", [("codes", "mine"), ("solve", "mine", "--help"), ("plot", "--help", "mine")])
def test_typed_parameters_reach_the_help_by_themselves(fresh_catalog, arguments):
    @stabrbm.register("mine")
    def build(twist: Annotated[int, "turns of the \x1b[2Jseam"] = 7):
        return stabrbm.StabilizerCode(["Z"])

    assert r"twist=7  turns of the \x1b[2Jseam [a whole number]" in run(*arguments).stdout


def test_a_faulty_signature_does_not_hide_the_other_families(fresh_catalog):
    stabrbm.register("loose", lambda **anything: None)
    result = run("codes")
    assert "toric2d" in result.stdout and "loose: each parameter must have a name" in result.stderr


def test_failures_exit_non_zero(fresh_catalog):
    stabrbm.register("unpaired", lambda: stabrbm.StabilizerCode(["ZZ"], logicals=lambda: ("XX", "ZZ")))
    assert run("codes", "steane", "--check").exit_code == 0
    for arguments, message in [(("unpaired", "--check"), "fails the check"), (("stean",), "did you mean steane")]:
        result = run("codes", *arguments)
        assert result.exit_code == 1 and message in result.stderr


def test_the_table_in_the_docs_is_the_commands():
    table = run("codes", "--table").stdout
    assert "| `toric2d` | `size=12` | 288 | local | 0.5 (paper: 1) |" in table
    assert table in (Path(__file__).parents[2] / "docs" / "codes.md").read_text(), "paste `stabrbm codes --table` there"
