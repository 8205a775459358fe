import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="module")
def serial_blas():
    """BLAS's threads spin while they wait, which makes small matrices very slow on a busy machine."""
    with threadpool_limits(1, "blas"):
        yield
