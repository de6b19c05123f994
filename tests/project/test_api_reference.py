"""The API reference is up to date, has an entry for each public name, and its examples run."""

import re
import runpy
import shutil

import pytest

import engine
from engine.components.record import Record, fields_of
from engine.testing import MockGL, PuppetApp
from engine.testing.puppet import PictureUpdatingApp
from host import ROOT

GENERATOR = runpy.run_path(str(ROOT / "docs/reference/generate.py"))
EXAMPLES = GENERATOR["examples"]()
IMAGES = "leaf sign wear bricks bricks-rough bricks-normal bricks-occlusion"
NEED_REAL_GL = ("App.run", "App.quit", "PuppetApp.assert_picture")
ON_THE_MOCK = {code: name for name, code in EXAMPLES.items() if name not in NEED_REAL_GL}


@pytest.fixture(scope="module")
def entries():
    """The text of each entry in the committed pages, by its heading."""
    pages = "".join(page.read_text("utf-8") for page in (ROOT / "docs/reference").glob("*.md"))
    return dict(re.findall(r"(?ms)^###? (\S+)\n(.*?)(?=^#+ |\Z)", pages))


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs an example as it is printed, in a folder that has the files that the examples name."""
    shutil.copytree(ROOT / "tests/scenes", tmp_path, dirs_exist_ok=True)
    shutil.copy(tmp_path / "version-1.json", tmp_path / "room.json")
    for name in IMAGES.split():
        shutil.copy(tmp_path / "tile.png", tmp_path / f"{name}.png")
    monkeypatch.chdir(tmp_path)

    def run(code, **given):
        (file := tmp_path / "example.py").write_text(code, "utf-8")
        runpy.run_path(str(file), given)

    return run


def public_names():
    lines = (ROOT / "tests/project/public_api.txt").read_text("utf-8").splitlines()
    kinds = [it for it in vars(engine).values() if isinstance(it, type) and issubclass(it, Record)]
    fields = {f"{kind.__name__}.{field}" for kind in kinds for field in fields_of(kind)}
    return {line.partition("(")[0] for line in lines} | fields


def test_the_pages_are_what_the_docstrings_give():
    stale = [it.name for it, text in GENERATOR["files"]().items() if it.read_text("utf-8") != text]
    assert stale == [], "run `python docs/reference/generate.py`"


def test_each_public_name_has_an_entry_and_nothing_else_has(entries):
    assert set(entries) == public_names()


def test_each_entry_has_a_docstring():
    names = [name for _, names in GENERATOR["PAGES"].values() for name in names.split()]
    assert [it.name for name in names for it in GENERATOR["entries_of"](name) if not it.text] == []


def test_each_name_is_used_in_its_own_example_or_a_field_in_its_classes(entries):
    def is_shown(name):
        owner, _, member = name.rpartition(".")
        if not owner or name in ("App.input", "App.overlay", "App.stats"):
            return name in EXAMPLES
        is_method = f"{name}(" in entries[name].split("```")[1]
        code = EXAMPLES.get(name, "" if is_method else EXAMPLES[owner])
        return re.search(rf"(\.|def ){member}\b|\b{member}=", code)

    assert sorted(name for name in entries if not is_shown(name)) == []
    assert set(EXAMPLES) <= set(entries)


@pytest.mark.parametrize("code", ON_THE_MOCK, ids=ON_THE_MOCK.values())
def test_the_example_runs_on_the_mock(run, code):
    with PuppetApp((640, 360), gl=MockGL()) as app:
        run(code, app=app)
        if re.search(r"on_press|app\.on\(", code):
            app.tap("e", "mouse_left")
        app.step()


def test_the_example_of_assert_picture_writes_a_picture_and_then_matches_it(run, real_gl):
    for kind in (PictureUpdatingApp, PuppetApp):
        with kind((64, 36), headless=True, settings=engine.Settings(quality="low")) as app:
            run(EXAMPLES["PuppetApp.assert_picture"], headless_app=app)
