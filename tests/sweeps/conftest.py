import pytest

import stabrbm


@pytest.fixture(scope="session")
def quick():
    """A sweep that samples, and so shows any slip in its random numbers, in a fraction of a second."""

    def run(**changes):
        return stabrbm.sweep("cluster-ising", **{"size": 8, "v": "0.2:1.4:4", "steps": 3, "samples": 64} | changes)

    return run


@pytest.fixture(scope="session")
def reference(quick):
    return quick()
