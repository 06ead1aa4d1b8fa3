import pytest

from tuning.export import stand_ins


@pytest.fixture
def no_stand_ins(monkeypatch):
    """Saves each export a few seconds."""
    monkeypatch.setattr(stand_ins, "CARRIED_K", range(0))
