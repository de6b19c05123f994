"""docs/learnopengl.md names functions, keys and fields that exist, and its shaders work."""

import re

import esper
import numpy as np
import pytest

import engine
from engine.components.record import fields_of
from engine.testing import PuppetApp
from host import ROOT

PAGE = (ROOT / "docs/learnopengl.md").read_text("utf-8")
ROWS = [line.split(" | ") for line in PAGE.splitlines() if line.startswith("| [")]
SECTIONS = dict(re.findall(r"(?ms)^## ([^\n]+)\n(.*?)(?=^## |\Z)", PAGE))


def test_each_idea_has_a_row_and_a_section_with_a_shader():
    ideas = [re.match(r"\| \[(.+)\]", row[0])[1] for row in ROWS]
    assert ideas == [title for title, text in SECTIONS.items() if "```glsl" in text]
    assert len(ideas) == 9


def test_each_function_is_defined_in_the_file_that_is_linked():
    for _, functions, _, _ in ROWS:
        links = re.findall(r"\[`(\w+)`\]\(\.\./(.+?)\)", functions)
        assert links
        for name, file in links:
            definition = rf"(?m)^(\w+|    def) {name}\("
            assert re.search(definition, (ROOT / file).read_text("utf-8")), (name, file)


def test_each_key_changes_the_field_beside_it(game):
    """Or for `light-casters`, it makes a light whose entity has the field."""
    for _, _, keys, field in ROWS:
        name, key, label = re.fullmatch(r'`(.+)`: (\w), "(.+)"', keys).groups()
        kind, field = re.match(r"\[`(\w+)\.(\w+)`\]", field).groups()
        game.switch_level(name)
        game.step()
        assert (key.lower(), label) in game._runtime.controls.labelled_keys()
        game.tap(key.lower())
        game.step()
        [(light, _)] = esper.get_component(engine.LightComponent)
        assert field in fields_of(getattr(engine, kind))
        assert getattr(game.get(light, getattr(engine, kind)), field) is not None


@pytest.fixture
def script(tmp_path):
    for shader, name in re.findall(r"(?s)```glsl\n(// (\w+\.glsl)\n.*?)```", PAGE):
        (tmp_path / name).write_text(shader)
    (file := tmp_path / "lessons.py").write_text(re.search(r"(?s)```python\n(.*?)```", PAGE)[1])
    return file


def test_each_shader_compiles_and_draws_what_the_page_says(real_gl, script):
    with PuppetApp((160, 90), headless=True, settings=engine.Settings(msaa=0)) as app:
        app.load(script)
        pictures = [app.tap(key) or np.asarray(app.screenshot(), float) for key in "123456789"]

        def around(picture, point):
            x, y = map(round, app.screen_position(point))
            return picture[89 - y - 2 : 89 - y + 3, x - 2 : x + 3].mean(axis=2)

        sun, lamp, cone, torch, bare, bias, offset, inside, pcf = pictures
        open_floor, shaded, far_off = (-0.5, 0, 1.5), (0.1, 0, -0.8), (5.5, 0, -2)
        lit = around(sun, open_floor).mean()
        for picture in (lamp, cone):
            assert around(picture, (0.2, 0, 1)).mean() > 2 * around(picture, far_off).mean()
        assert around(torch, (1, 0, 1.2)).mean() > 3 * around(torch, far_off).mean()
        assert around(bare, open_floor).mean() < 0.8 * lit
        for picture in (bias, offset, inside, pcf):
            assert around(picture, open_floor).min() > 0.8 * lit
            assert around(picture, shaded).mean() < 0.5 * lit
        assert around(offset, far_off).mean() < 0.5 * around(inside, far_off).mean()
        between = [(abs(it[..., 0] - 0.67 * lit) < 0.15 * lit).sum() for it in (inside, pcf)]
        assert between[1] > between[0] + 20
