import pytest

from tilec.ops import attend_backward
from tilec.runtime.entry import forget_launches


@pytest.fixture
def five_products(monkeypatch):
    """Tests are too short to get attention's five-product backward pass unless they ask."""
    monkeypatch.setattr(attend_backward, "_FEW_KEYS", 0)
    forget_launches()
    yield
    forget_launches()
