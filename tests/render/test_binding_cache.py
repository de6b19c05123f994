"""Draws that reuse their bindings make the same GL calls as draws that work them out afresh."""

import random

import esper
import pytest

from engine import App, Camera, LightComponent, Material, Particles, RenderTexture, Transform
from engine.render.binding_cache import BindingCache
from engine.testing import MockGL


def toggle(app, name, *values):
    now = getattr(app.settings, name)
    setattr(app.settings, name, values[(values.index(now) + 1) % 2] if now in values else values[0])


def play(effect_file, seed):
    """Return the draws, clears and copies of some frames with random changes, and what is alive."""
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
        ]
        for _ in range(14):
            chance.choice(changes)()
            for _ in range(5):
                camera.position += 0.01, 0, 0
                gl.forget()
                app.step()
                draws = [
                    (it.program, it.features, it.viewport, it.enabled, names_in(gl, it))
                    for it in gl.draws
                ]
                others = [it for it in gl.calls if it[0] in ("glClear", "glBlitFramebuffer")]
                frames.append((draws, others, gl.live_objects["Texture"]))
    return frames


def names_in(gl, draw):
    """Return the GL names of a draw's target and textures."""
    textures = {name: gl._state.name_of("Texture", it) for name, it in draw.textures.items()}
    return gl._state.name_of("Framebuffer", draw.target), textures


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_reused_bindings_draw_what_fresh_ones_do(seed, bounce_on, tmp_path, monkeypatch):
    effect = tmp_path / "dim.glsl"
    effect.write_text("vec3 effect(vec2 uv) { return scene_color(uv) / scene_depth(uv); }")
    recall, hits = BindingCache.recall, []

    def counting(*arguments):
        hits.append(found := recall(*arguments))
        return found

    monkeypatch.setattr(BindingCache, "recall", counting)
    reused = play(effect, seed)
    monkeypatch.setattr(BindingCache, "recall", lambda *arguments: None)

    for number, frames in enumerate(zip(reused, play(effect, seed), strict=True)):
        assert frames[0] == frames[1], f"frame {number}"
    assert sum(it is not None for it in hits) > len(hits) / 4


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
