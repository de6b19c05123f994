"""A Material's shader and params on the mock: checks, draws, caching, saving and reloading."""

import copy
import gc
import json
import time

import esper
import numpy as np
import pytest
from PIL import Image

from engine import App, GloamError, GloamWarning, Material, RenderTexture, TextureMap
from engine.components import material_shader
from engine.render.key_uniforms import KeyUniforms
from engine.testing import MockGL
from frame_helpers import next_draws
from scene_helpers import component_of, spawn_camera, spawn_floor, spawn_mesh, spawn_sun

WATER = """uniform float height = 0.5;
uniform vec3 tint;
uniform sampler2D foam;
void vertex(inout Vertex v) { v.position.y += height; }
void material(inout Surface s) { s.color *= tint * texture(foam, s.uv).r; }
"""


@pytest.fixture
def water(tmp_path):
    (file := tmp_path / "water.glsl").write_text(WATER)
    return file


def test_params_are_checked_at_once_whatever_the_order_of_the_arguments(water):
    with pytest.raises(GloamError, match=r"water\.glsl: .* did you mean 'height'"):
        Material(params={"hieght": 1}, shader=water)
    with pytest.raises(GloamError, match="give a shader"):
        Material(params={"height": 1})
    with pytest.raises(ValueError, match=r"Material\.params must be a dict"):
        Material(shader=water, params=[1])
    with pytest.raises(GloamError, match="there is no shader at"):
        Material(shader=water.with_name("sea.glsl"))


def test_params_that_a_new_shader_lacks_are_an_error_in_the_next_frame(app, water):
    material = component_of(spawn_mesh(shader=water, params={"height": 1}), Material)
    material.shader = None
    app.step()
    water.with_name("empty.glsl").touch()
    material.shader = water.with_name("empty.glsl")
    with pytest.raises(GloamError, match=r"empty\.glsl: the param 'height' names no uniform"):
        app.step()
    material.params = {}
    app.step()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nvoid material(Surface s) {}", r":2: write void material\(inout Surface\), not"),
        ("struct Light { int a; };\nvec3 light(Surface s, Light l) {}", ":1: .* another name"),
        ("out vec4 color;", ":1: .* declare it `varying`"),
        ("uniform samplerCube sky;", "sky must be a sampler2D"),
    ],
)
def test_what_cannot_be_a_materials_shader_is_refused(water, text, message):
    water.write_text(text)
    with pytest.raises(GloamError, match=message):
        Material(shader=water)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("s.color *= hieght;", "'hieght' is undeclared: did you mean 'height'"),
        ("s.color = mix(s.color, exposure, 1.0);", "'exposure' is undeclared"),
        ("s.color = lerp(s.color);", "'lerp' is undeclared"),
        ("s.colour = vec3(1);", "no struct has a member 'colour': did you mean 'color'"),
        ("s.color = vec3(1)\ns.alpha = 1.0;", "expected ; after '\\)'"),
        ("s.alpha = height", "expected ; after 'height'"),
    ],
)
def test_common_mistakes_are_found_with_no_compiler(app, water, statement, message):
    water.write_text(f"uniform float height;\nvoid material(inout Surface s) {{\n{statement}\n}}")
    spawn_mesh(shader=water)
    with pytest.raises(GloamError, match=f"water.glsl:3: {message}"):
        app.step()


def test_a_shader_with_none_of_the_three_functions_is_warned_of(water):
    water.write_text("void fragment() {}")
    with pytest.warns(GloamWarning, match="does nothing.*only fragment"):
        Material(shader=water)


def test_a_copy_has_params_of_its_own(water):
    original = Material(shader=water, params={"height": 1})
    twin = copy.deepcopy(original)
    twin.params |= {"tint": (1, 2, 3)}
    assert (original.params, twin.params) == ({"height": 1}, {"height": 1, "tint": (1, 2, 3)})


def test_a_param_is_tweened_from_its_default_and_a_newer_tween_takes_it_over(app, water):
    material = Material(shader=water)
    app.tween(material.params, 2, height=2.5, tint=(2, 4, 0), ease="linear")
    app.step(1)
    assert material.params == {"height": 1.5, "tint": (1, 2, 0)}
    app.tween(material.params, 0.25, height=0)
    app.step(0.5)
    app.step(1)
    assert material.params == {"height": 0, "tint": (2, 4, 0)}
    with pytest.raises(GloamError, match="did you mean 'height'"):
        app.tween(material.params, 1, hieght=0)


def test_a_changed_param_costs_nothing_for_the_meshes_out_of_view(app, water, monkeypatch):
    spawn_camera((0, 0, 5), (0, 0, 0))
    spawn_mesh((0, 0, 50), mesh="sphere")
    material = component_of(spawn_mesh(shader=water), Material)
    app.step()
    meshes, uniforms = set(), KeyUniforms.made_for
    monkeypatch.setattr(
        KeyUniforms, "made_for", lambda *it: meshes.add(it[1].mesh) or uniforms(*it)
    )
    material.params["height"] = 1
    app.step()
    assert len(meshes) == 1


def test_equal_params_share_a_draw(app, gl, water):
    spawn_camera((0, 0, 9), (0, 0, 0))
    for n in range(200):
        params = {"height": 1, "tint": (1, 1, 1)} if n % 2 else {"tint": [1.0] * 3, "height": 1.0}
        last = spawn_mesh(color=(n / 200, 0, 0), shader=water, params=params)
    assert [it.instances for it in next_draws(app, gl, "lit.frag")] == [200]
    component_of(last, Material).params["height"] = 2
    draws = next_draws(app, gl, "lit.frag")
    assert {float(it.uniforms["height"]): it.instances for it in draws} == {1: 199, 2: 1}


def test_a_param_that_changes_in_every_frame_leaks_and_compiles_nothing(app, gl, water):
    spawn_sun((1, -1, 0))
    material = component_of(spawn_mesh(shader=water), Material)

    def play():
        gl.forget()
        for _ in range(10):
            material.params.update(height=app.time, foam=np.full((2, 2), app.time))
            app.step()
        gc.collect()
        return dict(gl.live_objects), len(material_shader._by_number)

    assert play() == play()
    assert "glLinkProgram" not in repr(gl.calls)


def test_a_map_among_the_params_follows_its_image(app, gl, water):
    foam = TextureMap(Image.new("RGB", (2, 2)))
    spawn_mesh(shader=water, params={"foam": foam})
    app.step()
    foam.image = np.zeros((3, 5))
    assert next_draws(app, gl, "lit.frag")[0].textures["foam"].size == (5, 3)


@pytest.mark.parametrize(
    ("code", "redraws"),
    [
        ("void vertex(inout Vertex v) { v.position.y += time; }", True),
        (
            "void up(out float y) { y = time; } void vertex(inout Vertex v) { up(v.position.y); }",
            True,
        ),
        ("void material(inout Surface s) { if (time > 1.0) discard; }", True),
        ("void vertex(inout Vertex v) { v.position.y += 1.0; }", False),
        ("void vertex(inout Vertex v) { v.uv = v.position.xz * time; }", False),
        ("void material(inout Surface s) { s.color *= time; }", False),
    ],
)
def test_shadows_are_redrawn_only_while_a_shader_changes_them(app, gl, water, code, redraws):
    water.write_text(code)
    spawn_camera((0, 5, 6), (0, 0, 0))
    spawn_sun((1, -1, 0))
    spawn_floor()
    spawn_mesh((0, 1, 0), shader=water)
    app.step()
    app.step()
    assert (app.stats.shadow_views_drawn > 0) == redraws
    app.step(0)
    assert app.stats.shadow_views_drawn == 0


def test_only_a_mesh_that_is_moved_escapes_culling(app, water):
    spawn_camera((0, 0, 0), (0, 0, -1))
    material = component_of(spawn_mesh((0, 0, 50), shader=water), Material)
    app.step()
    assert app.stats.meshes_visible == 1
    water.with_name("red.glsl").write_text("void vertex(inout Vertex v) { v.color.g = 0.0; }")
    material.shader = water.with_name("red.glsl")
    app.step()
    assert app.stats.meshes_visible == 0


def test_a_shader_may_use_two_samplers_and_those_of_the_maps_left_out(app, water):
    names = [f"layer{n}" for n in range(7)]
    reads = " * ".join(f"texture({name}, s.uv).r" for name in names)
    body = f"void material(inout Surface s) {{ s.color *= {reads}; }}"
    water.write_text(f"uniform sampler2D {', '.join(names)};\n{body}")
    material = component_of(spawn_mesh(shader=water), Material)
    app.step()
    material.normal_map = Image.new("RGB", (1, 1))
    with pytest.raises(GloamError, match=r"7 samplers .*layer0.*layer6.* room for 6 .* normal_map"):
        app.step()


@pytest.mark.parametrize("kind", ["path", "image", "array", "map", "camera"])
def test_a_shader_and_its_params_are_saved(app, tmp_path, water, kind):
    (image := Image.new("RGB", (3, 2), "red")).save(tmp_path / "foam.png")
    foam = {
        "path": tmp_path / "foam.png",
        "image": image,
        "array": np.asarray(image),
        "map": TextureMap(tmp_path / "foam.png", wrap="clamp"),
        "camera": RenderTexture((3, 2)),
    }[kind]
    spawn_mesh(shader=water, params={"height": 0, "tint": (1, 0.5, 0), "foam": foam})
    app.save(tmp_path / "sea.json")
    [written] = (
        it["Material"] for it in json.loads((tmp_path / "sea.json").read_text())["entities"]
    )
    assert (written["shader"], written["params"]["tint"]) == ("water.glsl", [1, 0.5, 0])
    with App((8, 8), gl=(gl := MockGL())) as other:
        other.load(tmp_path / "sea.json")
        [draw] = next_draws(other, gl, "lit.frag")
        assert (draw.uniforms["height"], draw.textures["foam"].size) == (0, (3, 2))
        other.save(tmp_path / "again.json")
        assert written in [
            it.get("Material")
            for it in json.loads((tmp_path / "again.json").read_text())["entities"]
        ]


def test_a_scene_reads_no_shader_outside_its_folder(app, tmp_path, water):
    (scene := tmp_path / "theirs" / "scene.json").parent.mkdir()
    entities = [{"Material": {"shader": "../water.glsl"}}]
    scene.write_text(json.dumps({"version": 2, "entities": entities}))
    with pytest.raises(GloamError, match="leads outside"):
        app.load(scene)


def test_saved_files_show_with_no_restart_and_a_broken_one_leaves_the_last_good(gl, tmp_path):
    library, picture = tmp_path / "library.glsl", tmp_path / "foam.png"
    library.write_text(WATER)
    Image.new("RGB", (1, 1)).save(picture)
    (tmp_path / "water.glsl").write_text('#include "library.glsl"')
    (tmp_path / "game.py").write_text(
        "from engine import Material\ndef setup(app):\n"
        "    app.spawn('cube', Material(shader='water.glsl', params={'foam': 'foam.png'}))"
    )

    def until(condition):
        deadline = time.monotonic() + 20
        while not condition(draw := next_draws(app, gl, "lit.frag")[0]):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return draw

    with App((8, 8), gl=gl, reload=True) as app:
        app._level_switcher._is_forgiving = True
        app.load(tmp_path / "game.py")
        app.step()
        marker = app.spawn(name="spawned in play")
        for text, fault in ((WATER + "}", "library.glsl:6: "), ("", "'foam' names no uniform")):
            library.write_text(text)
            assert (
                until(lambda _, fault=fault: fault in app.overlay.fault).uniforms["height"] == 0.5
            )
            assert Material(shader=tmp_path / "water.glsl", params={"height": 1})
        library.write_text(WATER.replace("0.5", "0.25"))
        until(lambda draw: draw.uniforms["height"] == 0.25)
        assert not app.overlay.fault
        Image.new("RGB", (4, 4)).save(picture)
        until(lambda draw: draw.textures["foam"].size == (4, 4))
        assert esper.entity_exists(marker)
        assert app.find("spawned in play") == marker
