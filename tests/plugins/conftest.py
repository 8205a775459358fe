import textwrap

import pytest

from stabrbm.registry.catalog import catalog


@pytest.fixture
def fresh_catalog():
    """Plugins are loaded anew for the test, and what it registers is forgotten after it."""
    catalog.cache_clear()
    yield
    catalog.cache_clear()


@pytest.fixture
def install(tmp_path, monkeypatch, fresh_catalog):
    """Lay a one-module distribution out on the path as pip would, with its entry point."""

    def install_plugin(module, source, *, entry=None):
        header = "import stabrbm\nfrom stabrbm import CodeFamily, StabilizerCode, hookimpl\n"
        (tmp_path / f"{module}.py").write_text(header + textwrap.dedent(source))
        info = tmp_path / f"{module}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[stabrbm]\n{entry or module} = {module}\n")
        monkeypatch.syspath_prepend(tmp_path)

    return install_plugin
