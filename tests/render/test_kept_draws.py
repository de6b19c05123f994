"""Draws that reuse their bindings, or are replayed, are the same as those worked out afresh."""

import gc
import itertools
import random

import esper
import numpy as np
import pytest
from PIL import Image

from engine import App, Camera, LightComponent, Material, Mesh, Particles, RenderTexture, Transform
from engine.gpu.bundles import Bundle
from engine.render import bundle_cache
from engine.render.binding_cache import BindingCache
from engine.testing import MockGL

_NEW_COLORS = itertools.count()  # equal images are shared, so one play would keep another's alive


@pytest.fixture
def effect_file(tmp_path):
    effect = tmp_path / "dim.glsl"
    effect.write_text("vec3 effect(vec2 uv) { return scene_color(uv) / scene_depth(uv); }")
    return effect


@pytest.fixture
def replays(monkeypatch):
    """List the bundles that are replayed."""
    replayed, replay = [], Bundle.replay
    monkeypatch.setattr(Bundle, "replay", lambda it, *rest: replayed.append(replay(it, *rest)))
    return replayed


def toggle(app, name, *values):
    now = getattr(app.settings, name)
    setattr(app.settings, name, values[(values.index(now) + 1) % 2] if now in values else values[0])


def play(effect_file, seed, describe, frames_each=5):
    """Return what `describe` says of the mock after each of some frames with random changes."""
    gl, chance, frames, extras = MockGL(), random.Random(seed), [], {}

    def switch(name, make, remove=esper.delete_entity):
        if name in extras:
            remove(extras.pop(name))
        else:
            extras[name] = make()

    with App((64, 48), gl=gl) as app:
        app.spawn("cube", position=(0, 0, -3))
        app.spawn(LightComponent("directional"))
        camera = Transform()
        esper.create_entity(camera, Camera())
        glass, mirror = Material(transmission=1), Material(metallic=1, roughness=0)
        changes = [
            lambda: toggle(app, "msaa", 0, 4),
            lambda: toggle(app, "quality", "low", "high"),
            lambda: toggle(app, "bounce", False, True),
            lambda: toggle(app, "fog_density", 0.1, 0),
            lambda: toggle(app, "bloom", 0, 0.1),
            lambda: app.resize(chance.choice([(64, 48), (80, 40)])),
            lambda: switch("glass", lambda: app.spawn("cube", glass, position=(0, 0, -2))),
            lambda: switch("mirror", lambda: app.spawn("cube", mirror, position=(1, 0, -3))),
            lambda: switch("smoke", lambda: app.spawn(Particles(500), position=(0, 0, -2))),
            lambda: switch("inset", lambda: app.spawn(Camera(viewport=(0, 0, 0.5, 0.5)))),
            lambda: switch("screen", lambda: app.spawn(Camera(target=RenderTexture((8, 8))))),
            lambda: switch(
                "effect", lambda: app.add_post_effect(effect_file), lambda it: it.remove()
            ),
            lambda: switch("crowd", lambda: crowd(app), app.destroy),
            lambda: toggle(app, "view", "wireframe", "lit"),
        ]
        for _ in range(14):
            chance.choice(changes)()
            for _ in range(frames_each):
                camera.position += 0.01, 0, 0
                app.settings.exposure *= 1.001
                gl.forget()
                app.step()
                frames.append(describe(gl))
    return frames


def crowd(app):
    """Spawn enough kinds of mesh for the lit pass to draw their depths first."""
    root = app.spawn(position=(0, 0, -5))
    for index in range(9):
        image = Image.new("RGB", (2, 2), next(_NEW_COLORS))
        material = Material(color_map=image, double_sided=index > 4)
        app.spawn("cube", material, position=(index / 9, 0, 0), parent=root)
    return root


def bindings(gl):
    """Return a frame's draws, clears and copies, and what is alive."""
    draws = [
        (it.program, it.features, it.viewport, it.enabled, names_in(gl, it)) for it in gl.draws
    ]
    others = [it for it in gl.calls if it[0] in ("glClear", "glBlitFramebuffer")]
    return draws, others, gl.live_objects["Texture"]


def every_call(gl):
    """Return a frame's calls, and what each draw read. It leaves out addresses."""
    is_plain = {name: "Uniform" in name or "Bind" in name or "Draw" in name for name, _ in gl.calls}
    calls = [
        (name, [it for it in arguments if isinstance(it, int | float)] * is_plain[name])
        for name, arguments in gl.calls
    ]
    values = [{name: np.ravel(at).tobytes() for name, at in it.uniforms.items()} for it in gl.draws]
    return calls, bindings(gl), values, [(it.system, it.entities) for it in gl.draws]


def names_in(gl, draw):
    """Return the GL names of a draw's target and textures."""
    textures = {name: gl._state.name_of("Texture", it) for name, it in draw.textures.items()}
    return gl._state.name_of("Framebuffer", draw.target), textures


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_reused_bindings_draw_what_fresh_ones_do(seed, bounce_on, effect_file, monkeypatch):
    recall, hits = BindingCache.recall, []

    def counting(*arguments):
        hits.append(found := recall(*arguments))
        return found

    monkeypatch.setattr(BindingCache, "recall", counting)
    reused = play(effect_file, seed, bindings)
    monkeypatch.setattr(BindingCache, "recall", lambda *arguments: None)

    for number, frames in enumerate(zip(reused, play(effect_file, seed, bindings), strict=True)):
        assert frames[0] == frames[1], f"frame {number}"
    assert sum(it is not None for it in hits) > len(hits) / 4


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_bundles_make_the_very_calls_that_their_draws_would(
    seed, bounce_on, either_tuning, effect_file, replays, monkeypatch
):
    monkeypatch.setattr(bundle_cache, "_REPEATS_BEFORE_RECORDING", 0)
    replayed = play(effect_file, seed, every_call, frames_each=8)
    count = len(replays)
    monkeypatch.setattr(bundle_cache, "_REPEATS_BEFORE_RECORDING", 1000)
    fresh = play(effect_file, seed, every_call, frames_each=8)

    for number, frames in enumerate(zip(replayed, fresh, strict=True)):
        assert frames[0] == frames[1], f"frame {number}"
    assert len(replays) == count > len(fresh) / 2


def test_a_replayed_frame_counts_its_draws_and_triangles(app, gl, replays):
    app.spawn("cube")
    counts = set()
    for _ in range(8):
        gl.forget()
        app.step()
        counts.add((len(gl.draws), app.stats.draw_calls, app.stats.triangles))
    assert replays
    assert counts == {(len(gl.draws), len(gl.draws), 2 * 12)}


def test_a_mesh_that_was_in_a_bundle_is_freed(app, gl, replays):
    app.spawn("cube")
    app.step()
    before = gl.live_objects["VertexArray"]
    triangle = app.spawn(Mesh([(0, 0, 0), (1, 0, 0), (0, 1, 0)], [0, 1, 2]))
    for _ in range(8):
        app.step()
    assert replays
    assert gl.live_objects["VertexArray"] > before
    app.destroy(triangle)
    for _ in range(3):
        app.step()
        gc.collect()
    assert gl.live_objects["VertexArray"] == before


def test_a_slowly_changing_background_leaves_few_bundles_behind(app):
    app.spawn("cube")
    before = {it for it in gc.get_objects() if type(it) is Bundle}
    for step in range(60):
        app.settings.background = step / 60, 0, 0
        for _ in range(3):
            app.step()
    assert 0 < len({it for it in gc.get_objects() if type(it) is Bundle} - before) < 40


def test_a_fade_keeps_the_bindings(app):
    app.spawn("cube")
    app.step()
    caches = dict(app._runtime.renderer.binding_caches)
    app.settings.exposure, app.settings.bloom = 0.5, 0.3
    app.step()
    assert caches
    assert app._runtime.renderer.binding_caches == caches


def test_the_bindings_of_cameras_that_have_gone_are_freed(app):
    app.spawn(Camera())
    for _ in range(4):
        camera = app.spawn(Camera(target=RenderTexture((8, 8))))
        app.step()
        app.destroy(camera)
    assert len(app._runtime.renderer.binding_caches) == 2
