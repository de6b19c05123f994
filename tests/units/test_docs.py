import re
import runpy

import pytest

from modelling import arm
from staging import ROOT, tap

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCKS = [
    pytest.param(language, text, id=f"{page.name}-{language}")
    for page in PAGES
    for language, text in re.findall(r"(?s)```(python|json)\n(.*?)```", page.read_text("utf-8"))
]


@pytest.mark.parametrize(("language", "text"), BLOCKS)
def test_each_block_of_code_runs(app, tmp_path, language, text):
    file = tmp_path / f"block.{'py' if language == 'python' else 'json'}"
    file.write_text(text)
    arm().save(tmp_path / "arm.glb")
    if "def test_" in text:
        [test] = [value for name, value in runpy.run_path(file).items() if name.startswith("test_")]
        test()
    else:
        app.load(file)
        tap(app, "e")
        assert app.stats.lights_visible > 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
