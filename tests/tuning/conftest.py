import pytest

from tilec import tile
from tilec.runtime.entry import forget_launches
from tilec.tuning import lookup


@pytest.fixture
def tuning_file(tmp_path, monkeypatch):
    """Where results go, for one test."""
    monkeypatch.setenv("TILEC_TUNING", str(tmp_path / "results.json"))
    yield tmp_path / "results.json"
    lookup.unsaved.clear()
    forget_launches()


@pytest.fixture
def simulated(tuning_file):
    with tile.simulate():
        yield
