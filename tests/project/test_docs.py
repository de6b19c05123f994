import inspect
import re
import runpy
import shutil

import pytest

from engine.core.paths import bundled_games
from engine.testing import MockGL, MockWorld, PuppetApp
from host import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE_PAGES = sorted((ROOT / "docs/reference").glob("*.md"))


def blocks_of(page):
    return re.findall(r"(?s)```(python|json)\n(.*?)```", page.read_text("utf-8"))


def name_of(text):
    """A block that starts with `# name.py` is one file of several."""
    return match[1] if (match := re.match(r"# (\w+\.py)\n", text)) else None


BLOCKS = [
    pytest.param(page, language, text, id=f"{page.name}-{name_of(text) or language}")
    for page in PAGES
    for language, text in blocks_of(page)
    if not name_of(text) or "def test_" in text  # which run the other files
]


@pytest.mark.parametrize(("page", "language", "text"), BLOCKS)
def test_each_block_of_code_runs(tmp_path, page, language, text):
    for _, other in blocks_of(page):
        if name := name_of(other):
            (tmp_path / name).write_text(other)
    for shader, name in re.findall(
        r"(?s)```glsl\n(// (\w+\.glsl)\n.*?)```", page.read_text("utf-8")
    ):
        (tmp_path / name).write_text(shader)
    file = tmp_path / f"block.{'py' if language == 'python' else 'json'}"
    file.write_text(text)
    shutil.copytree(ROOT / "tests/scenes", tmp_path, dirs_exist_ok=True)
    shutil.copy(tmp_path / "version-1.json", tmp_path / "room.json")
    names = runpy.run_path(str(file)) if "def test_" in text else {}
    for test in [it for name, it in names.items() if name.startswith("test_")] or [None]:
        if test and "mock_world" in inspect.signature(test).parameters:
            with MockWorld() as world:
                test(world)
            continue
        with PuppetApp((640, 360), gl=MockGL()) as app:
            if test:
                test(app)
            else:
                app.load(file)
                app.tap("e")
                app.advance(0.1)
                assert app.stats.lights_visible > 0


@pytest.mark.parametrize("page", PAGES + REFERENCE_PAGES, ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [
                re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings
            ]


def test_the_gallery_has_each_bundled_game_with_its_picture_command_and_source():
    sections = (ROOT / "docs/gallery.md").read_text("utf-8").split("\n## ")[1:]
    by_command = {re.search(r"(?m)^gloam run (\S+)$", it)[1]: it for it in sections}
    assert by_command.keys() == bundled_games().keys()
    for name, source in bundled_games().items():
        assert f"](pictures/{name}.jpg)" in by_command[name]
        assert f"{source.name})" in by_command[name]
