import pytest

from engine import Camera, FirstPerson, turned
from sandbox_driver import SandboxDriver, track_widgets


@pytest.fixture
def ui(game, monkeypatch, tmp_path):
    """The sandbox, open on the mock in an empty folder, in a window that fits every panel."""
    monkeypatch.chdir(tmp_path)
    game.resize((1200, 1400))
    rotation = turned(20) * turned(-18, (1, 0, 0))
    game.spawn(Camera(), FirstPerson(), position=(3, 3, 8), rotation=rotation)
    return SandboxDriver(game, track_widgets(monkeypatch.setattr))
