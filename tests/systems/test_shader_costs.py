"""What meshes with a game's shader cost a frame, on the mock."""

import pytest

from engine import Material
from frame_helpers import draws_of, next_draws
from scene_helpers import spawn_camera, spawn_light


@pytest.fixture
def waves(app, tmp_path):
    spawn_camera((0, 0, 8), (0, 0, 0))
    code = "void vertex(inout Vertex v) { v.position.y += sin(time); }"
    (tmp_path / "waves.glsl").write_text(code)
    return Material(shader=tmp_path / "waves.glsl")


def test_a_cull_margin_keeps_a_moved_mesh_out_of_views_that_it_cannot_reach(app, gl, waves):
    def drawn_in():
        app.step()
        lit = next_draws(app, gl, "lit.frag")
        return [any(aside in it.entities for it in kind) for kind in (lit, shadow_draws())]

    def shadow_draws():
        return [it for it in draws_of(gl, "depth.frag") if it.system == "shadows"]

    app.spawn("cube")
    spawn_light("spot", (0, 3, 0), (0, 0, 0.1), range=6)
    aside = app.spawn("cube", waves, position=(20, 0, 0), scale=2)
    assert drawn_in() == [True, True]
    waves.cull_margin = 1
    assert drawn_in() == [False, False]
    assert not shadow_draws()  # the map is kept
    waves.cull_margin = 10  # which is 20 m at this scale
    assert drawn_in() == [True, True]


@pytest.mark.parametrize("margin", [None, 1])
def test_a_deep_field_that_shares_a_shader_is_one_draw(app, gl, waves, margin):
    waves.cull_margin = margin
    for index in range(2100):
        app.spawn("cube", waves, position=(0, 0, -index / 10), shadow=False)
    assert [it.instances for it in next_draws(app, gl, "lit.frag")] == [2100]


def test_a_mesh_with_a_cull_margin_is_still_not_traced(bounce_on, app, waves):
    waves.cull_margin = 1
    app.spawn("cube")
    app.spawn("plane", waves)
    app.step()
    assert app._runtime.frame_state.frame.traced.instances == 1
