"""`gloam edit` opens a file, or begins a scene, before any time has passed."""

import functools

import pytest

from engine import App
from engine.cli import commands, main
from engine.testing import MockGL


@pytest.mark.parametrize(
    ("arguments", "file"),
    [([], None), (["room"], "room.json"), (["new.json"], "new.json"), (["main.py"], None)],
)
def test_the_editor_opens_with_no_time_passed_and_writes_nothing(
    monkeypatch, tmp_path, arguments, file
):
    def run(app):
        for _ in range(3):
            app.step()
        path = app._runtime.sandbox.editor.files.path
        seen.append((app.time, app.overlay.sandbox, path and path.name))

    seen = []
    monkeypatch.chdir(tmp_path)
    (tmp_path / "main.py").write_text("def update(app, dt): raise SystemExit(1)")
    monkeypatch.setattr(commands, "App", functools.partial(App, gl=MockGL(record=False)))
    monkeypatch.setattr(App, "run", run)
    assert (main(["edit", *arguments]), seen) == (0, [(0, True, file)])
    assert [it.name for it in tmp_path.iterdir()] == ["main.py"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("gone.py", "ends in .json"), ("nowhere/a.json", "no folder"), (".", "is a folder")],
)
def test_a_name_that_cannot_be_a_new_scene_is_refused(monkeypatch, tmp_path, capsys, name, cause):
    monkeypatch.chdir(tmp_path)
    assert main(["edit", name]) == 1
    assert cause in capsys.readouterr().err
