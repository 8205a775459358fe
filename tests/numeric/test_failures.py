"""Bad options, limits, progress, and the account that a failed search gives."""

import itertools
import pickle
import time

import pytest

import stabrbm
from stabrbm import NumericSearchError, StabrbmError, TooLargeError, make_code


def search(code, **options):
    return stabrbm.solve(code, method="numeric", **options)


def test_fields_that_are_too_narrow_give_the_residual_and_the_networks():
    with pytest.raises(NumericSearchError, match="(?s)best residual of term 'zxz' is 1.*stated fields") as caught:
        search(make_code("cluster1d", size=5_000), fields=["q[0] q[2]"])
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.generator == "term 'zxz'"
    assert error.residual == min(trial.residual for trial in error.networks) > 1
    assert sum(trial.starts for trial in error.networks) > 10


def test_a_check_that_no_field_holds():
    with pytest.raises(NumericSearchError, match="(?s)term 'plaquette'.*wider fields"):
        search(make_code("toric2d"), fields=["h[0,0] v[0,0]"])


def test_the_search_stops_at_the_first_look_at_the_clock_past_its_limit(monkeypatch):
    ticks = itertools.count()
    monkeypatch.setattr(time, "monotonic", lambda: next(ticks))
    with pytest.raises(NumericSearchError, match="in 200 s") as caught:
        search(make_code("xzzx", size=50), time_limit=200)
    assert next(ticks) == 202
    assert caught.value.generator == "term 'face'" and 0 < caught.value.residual < 2 and caught.value.networks


def test_progress(capsys):
    lines, code = [], make_code("cluster1d")
    search(code, progress=lines.append)
    assert lines[0].startswith("start 1, term 'zxz'") and lines[-1].endswith("residual 0")
    assert capsys.readouterr() == ("", "")
    search(code, progress=True)
    assert "numeric search" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("family", "size", "message"), [("surface", 40, "2,000 qubits"), ("ghz", 65, "64 qubits in one generator")]
)
def test_a_code_that_is_too_large_is_refused_before_any_fit(family, size, message):
    lines = []
    with pytest.raises(TooLargeError, match=message):
        search(make_code(family, size=size), progress=lines.append)
    assert not lines


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seed": -1}, "seed must be"),
        ({"seed": 0.5}, "seed must be"),
        ({"time_limit": 0}, "time_limit must be"),
        ({"time_limit": float("nan")}, "time_limit must be"),
        ({"time_limit": "1"}, "time_limit must be"),
        ({"progress": "yes"}, "progress must be"),
        ({"fields": "q[0] q[1]"}, "fields must be a list"),
        ({"fields": []}, "fields must be a list"),
        ({"fields": ["q[0]", [1]]}, "must all be"),
        ({"fields": ["q[0]", "p[0]"]}, "field 1 .*no site 'p'"),
        ({"fields": ["q[0,1]"]}, "field 0 .*needs 1 offsets"),
        ({"fields": ["q[0] q[0]"]}, "field 0 .*each qubit once"),
        ({"fields": ["X q[0]"]}, "field 0 .*write sites"),
        ({"fields": ["q[0] q[99]"]}, "field 0 .*past the whole lattice"),
        ({"fields": [0, 1]}, "field 0 .*list of one or more qubits"),
        ({"fields": [[0], []]}, "field 1 .*list of one or more qubits"),
        ({"fields": [[0, 1.5]]}, "field 0 .*list of one or more qubits"),
        ({"fields": [[0, 12]]}, "field 0 .*no qubit 12"),
        ({"fields": [[0, 0]]}, "field 0 .*twice"),
    ],
    ids=str,
)
def test_bad_options_are_named(options, message):
    with pytest.raises(StabrbmError, match=message):
        search(make_code("cluster1d", size=12), **options)


def test_sites_need_a_unit_cell():
    with pytest.raises(StabrbmError, match="field 0 .*no unit cell"):
        search(make_code("steane"), fields=["q[0]"])
