"""A likely mistake in a game's code raises where it is written, and names the remedy."""

import pytest

from engine import LightComponent


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        (lambda app: app.spawn("cube", metallic=1), "no metallic: that is a field of Material"),
        (lambda app: app.spawn("cube", postion=(0, 1, 0)), "did you mean 'position'"),
        (lambda app: app.spawn(look_at=(0, 1, 0), rotation=(1, 0, 0, 0)), "not both"),
        (lambda app: app.destroy(), r"^App.destroy\(\) missing"),
        (lambda app: LightComponent(angle=20), "did you mean 'inner_angle' or 'outer_angle'"),
        (lambda app: app.tween(app.camera, 1, fov=30), "tween the entity's Camera"),
        (lambda app: app.tween(app.camera, 1, x=3), "from position, rotation, scale, parent$"),
        (lambda app: app.on("update", lambda: 0), r"called with \(dt\), but takes \(\)"),
    ],
)
def test_a_newcomers_mistake_gets_its_remedy(game, mistake, advice):
    with pytest.raises((TypeError, ValueError, AttributeError), match=advice):
        mistake(game)


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda app: app.on("update", lambda app, dt: 0), r"called with \(dt\)"),
        (lambda app: app.on("touch", lambda other: 0), r"called with \(entity, other\)"),
        (lambda app: app.on("touch", print, "player"), "about an entity"),
        (lambda app: app.on("update", print, 1), "give it a Script"),
        (lambda app: app.input.on_press("e", lambda app: 0), r"called with \(\)"),
        (lambda app: app.input.held("esc"), "did you mean 'escape'"),
        (lambda app: app.input.bind("use", ["e", "f"]), "an argument of its own"),
        (lambda app: app.tween(app.spawn(), 1, postion=(0, 0, 0)), "did you mean 'position'"),
        (lambda app: setattr(app, "pause", True), "did you mean 'paused'"),
        (lambda app: setattr(app.settings, "ambiant", 0), "did you mean 'ambient'"),
        (lambda app: setattr(app.overlay, "caption", 5), "must be text"),
    ],
)
def test_a_mistake_raises_where_it_is_written(game, mistake, cause):
    with pytest.raises((TypeError, ValueError, AttributeError), match=cause):
        mistake(game)
