"""What the sandbox finds under the mouse."""

import esper
import numpy as np
import pytest
from PIL import Image, ImageFilter

from engine import (
    Camera,
    LightComponent,
    Material,
    Mesh,
    RenderTexture,
    Settings,
    Transform,
    turned,
)
from engine.render.picking import pick
from engine.sandbox.viewport.projection import Area, Projection
from engine.testing import PuppetApp
from frame_helpers import next_picture
from gltf_builder import skinned_arm
from sandbox_driver import SandboxDriver, track_widgets
from scene_helpers import looking_at


@pytest.mark.parametrize("height", [None, 3])
def test_each_pixel_picks_the_entity_that_it_shows(open_app, height):
    app = open_app((36, 24))
    app.spawn(Camera(height=height), looking_at((0.3, 0.5, 3), (0, 0, 0)))
    holes = Image.fromarray(np.uint8([[[255] * 4, [0] * 4], [[0] * 4, [255] * 4]]))
    meshes = {
        50: ("sphere", {}, {"position": (-0.8, 0, 0)}),
        100: (
            "cube",
            {},
            {"position": (0.5, 0, -1), "rotation": turned(30, (1, 1, 0)), "scale": 1.5},
        ),
        150: (
            "plane",
            {"alpha_mode": "mask"},
            {"position": (0.5, 0, 1), "rotation": turned(80, (1, 0, 0))},
        ),
        200: (
            "plane",
            {},
            {"position": (0, 0, 2), "rotation": turned(-90, (1, 0, 0))},
        ),  # faces away
        250: (Mesh([(-2, -1, 1), (2, 1, 1)], mode="lines"), {}, {}),
    }
    shades = {}
    for shade, (mesh, fields, place) in meshes.items():
        material = Material("unlit", color=(0, 0, 0), emissive=(shade / 255, 0, 0), **fields)
        material.color_map = holes if fields else None
        shades[app.spawn(mesh, material, **place)] = shade
    shown, runtime = next_picture(app)[::-1, :, 0], app._runtime
    picked = np.zeros_like(shown)
    for y, x in np.ndindex(shown.shape):
        if found := pick(runtime.renderer, runtime.frame_state.frame, x, y):
            picked[y, x] = shades[runtime.scene.entities[found.slot]]
    assert set(shown.ravel()) == {0, 50, 100, 150, 250}
    assert (picked == shown).all()


@pytest.fixture(params=[1, 2], ids=["normal", "dense"])
def ui(real_gl, monkeypatch, request):
    with PuppetApp(
        headless=True, settings=Settings(quality="low", msaa=0, render_scale=0.1)
    ) as app:
        app.resize((760, 300), request.param)
        app.spawn(Camera(), looking_at((0, 4, 6), (0, 0, 0)))
        yield SandboxDriver(app, track_widgets(monkeypatch.setattr))


def test_a_click_selects_a_model_and_then_its_part(ui, tmp_path):
    skinned_arm().save(tmp_path / "arm.glb")
    root = ui.app.spawn(tmp_path / "arm.glb", position=(-1.5, 0, 0), scale=2)
    ui.press("3")
    spot = -1.2, 0.9, 0
    ui.click(spot)
    assert ui.selected == root
    ui.click(spot)
    assert ui.selected == ui.app.find("sleeve")
    ui.click((0.5, 0, 3))
    assert ui.selected is None


@pytest.mark.parametrize("ui", [2], indirect=True, ids=["dense"])
def test_the_outline_follows_a_posed_mesh_and_a_click_passes_through_what_is_locked(ui, tmp_path):
    app, ratio = ui.app, ui.app._runtime.display.pixel_ratio
    arm = app.spawn(skinned_arm().save(tmp_path / "arm.glb"), position=(-1.5, 0, 0), scale=1.5)
    app.get(app.find("elbow"), Transform).rotation = turned(-70, (0, 0, 1))
    ui.press("8")  # from the front
    ui.press("4")  # with no handles
    silhouette = app.capture("entities") > 0
    wall = app.spawn("cube", position=(-1.5, 0, 2), scale=(30, 30, 0.1))
    ui.settle()
    plain = np.asarray(app.screenshot())
    ui.editor.state.selected = arm
    ui.settle()
    between_panels = np.s_[:, int(215 * ratio) : int(480 * ratio)]
    is_drawn = (np.asarray(app.screenshot()) != plain).any(axis=2)[between_panels]
    mask = Image.fromarray(silhouette).convert("L")
    near, within = (
        np.asarray(mask.filter(ImageFilter.MaxFilter(size)))[between_panels] > 0
        for size in (3, round(4 * ratio) + 1)
    )
    inside = silhouette[between_panels]
    assert inside.sum() > 200
    assert is_drawn[near & ~inside].all()
    assert not is_drawn[inside | ~within].any()

    ui.press("escape")
    ui.press("1")
    ui.click((-1.3, 0.5, 0))
    assert ui.selected == wall
    ui.press("lctrl", "l")
    ui.click((-1.3, 0.5, 0))
    assert ui.selected == arm
    ui.press("escape")
    ui.click((-1.3, 0.5, 0))
    ui.drag((-1.3, 0.2, 0), (-0.3, 0.2, 0))  # a selected thing is carried
    assert app.get(arm, Transform).position == pytest.approx((-0.5, 0, 0), abs=0.05)


def test_why_dark_gives_each_term_and_the_blocker(ui):
    app = ui.app
    app.spawn("plane", scale=20)
    slab = app.spawn("cube", position=(0.5, 1.5, 0), scale=(0.5, 0.1, 0.5), name="slab")
    above = app.spawn(LightComponent(attenuation=(1, 0, 1)), position=(1, 3, 0), name="above")
    app.spawn(LightComponent("spot"), position=(0, 1, -1), name="away")
    app.spawn(LightComponent(range=1), position=(0, 3, -3), name="short")
    ui.press("4")
    ui.click((0, 0, 0))
    first, *others = ui.editor.light_debugger.terms
    assert (first.light, first.blocker, first.cone) == (above, slab, 1)
    assert (first.falloff, first.facing) == pytest.approx((1 / 11, 3 / 10**0.5), rel=0.03)
    assert {it.verdict for it in others} == {"points elsewhere", "is out of range"}
    assert f"is blocked by\nslab ({slab})" in ui.words
    esper.add_component(slab, Material(opacity=0.25))
    ui.click((0, 0, 0))
    assert ui.editor.light_debugger.terms[0].shadow == pytest.approx(0.75)
    assert f", dimmed by\nslab ({slab})" in ui.words


def test_a_split_screen_is_picked_by_viewport_until_the_sandbox_flies(real_gl, monkeypatch):
    with PuppetApp((1000, 200), headless=True, settings=Settings("classic", msaa=0)) as app:
        app.spawn(Camera(viewport=(0.5, 0, 0.5, 1)), position=(0, 0, 4))
        app.spawn(Camera(viewport=(0, 0, 0.5, 1)), position=(50, 0, 4))
        app.spawn(Camera(target=RenderTexture((8, 8))))
        right, left = app.spawn("cube"), app.spawn("cube", position=(50, 0, 0))
        ui, runtime = SandboxDriver(app, track_widgets(monkeypatch.setattr)), app._runtime

        def entity_at(x):
            frame = runtime.frame_state.frame
            return (found := pick(runtime.renderer, frame, x, 100)) and (
                frame.instances.entities[found.slot]
            )

        assert [entity_at(x) for x in (250, 500, 750)] == [left, None, right]
        marks = Projection(runtime.frame_state.frame, Area(0, 0, *app.size))
        assert marks.on_screen((0, 0, 0)) == pytest.approx((750, 100))
        assert marks.ray((750, 100))[1] == pytest.approx((0, 0, -1))
        ui.press("w")
        assert [entity_at(x) for x in (250, 500, 750)] == [None, right, None]
        assert [bool(view.target) for view in runtime.frame_state.frame.views] == [True, False]
