import json

import pytest

from editor_driver import EditorDriver
from engine import Camera, FirstPerson, turned
from sandbox_driver import SandboxDriver, track_widgets


@pytest.fixture
def game(game):
    """The mocked App, less the passes that the editor has no part in. They would take much time."""
    for name, value in (("quality", "low"), ("msaa", 0), ("bloom", 0)):
        game._runtime.settings_sources.suggest(name, value)
    return game


@pytest.fixture
def ui(game, monkeypatch, tmp_path):
    """The sandbox, open on the mock in an empty folder, in a window that fits every panel."""
    monkeypatch.chdir(tmp_path)
    game.resize((1200, 1400))
    rotation = turned(20) * turned(-18, (1, 0, 0))
    game.spawn(Camera(), FirstPerson(), position=(3, 3, 8), rotation=rotation)
    return SandboxDriver(game, track_widgets(monkeypatch.setattr))


@pytest.fixture
def user_folder(monkeypatch, tmp_path):
    """Where the editor keeps its recent files and its unsaved edits."""
    monkeypatch.setenv("GLOAM_USER_FOLDER", str(tmp_path / "user"))
    return tmp_path / "user/editor"


@pytest.fixture
def places(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    return track_widgets(monkeypatch.setattr)


@pytest.fixture
def edit(game, places, tmp_path):
    """Opens a.json with these entities, or a `script` beside it, as `gloam edit` does."""

    def edit(*entities, script=None):
        file, main = tmp_path / "a.json", tmp_path / "main.py"
        if entities:
            file.write_text(json.dumps({"version": 2, "entities": entities}))
        if script:
            main.write_text(script)
        game.resize((1200, 900))
        return EditorDriver(game, places, main if script else file, file)

    return edit
