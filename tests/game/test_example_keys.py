"""What the keys of the examples about lights and shadows change, and what their captions say."""

import esper

from engine import Camera, Flashlight, LightComponent, ShadowCaster, Transform
from frame_helpers import tap


def only_light():
    [(entity, light)] = esper.get_component(LightComponent)
    return entity, light


def test_each_key_of_light_casters_replaces_the_light_with_another_kind(mock_app):
    mock_app.load("light-casters")
    for key, kind, outer_angle, words in (
        ("2", "point", 17.5, "A point light"),
        ("3", "spot", 12.5, "both 12.5 degrees"),
        ("4", "spot", 17.5, "between 12.5 and 17.5"),
        ("1", "directional", 17.5, "A directional light"),
    ):
        tap(mock_app, key)
        entity, light = only_light()
        assert (light.kind, light.outer_angle) == (kind, outer_angle)
        assert esper.has_component(entity, Flashlight) == (kind == "spot")
        assert words in mock_app.overlay.caption


def test_each_key_of_the_shadow_lab_steps_through_an_override_and_back_to_automatic(mock_app):
    mock_app.load("shadow-lab")
    caster = mock_app.get(only_light()[0], ShadowCaster)
    for key, field, values in (
        ("b", "bias", [0, (0.05, 0.005), 0.06]),
        ("p", "filter", ["none", "pcf"]),
        ("r", "resolution", [128, 256, 512, 1024]),
        ("e", "extent", [4]),
    ):
        for value in [*values, None]:
            tap(mock_app, key)
            assert getattr(caster, field) == value
            assert (f"{field}: automatic" in mock_app.overlay.caption) == (value is None)


def test_v_switches_the_shadow_lab_to_the_shadow_view_and_back(mock_app):
    mock_app.load("shadow-lab")
    for view in ("shadow", "lit"):
        tap(mock_app, "v")
        assert mock_app.settings.view == view


def test_the_keys_of_soft_shadows_resize_the_sun_but_not_below_zero(mock_app):
    mock_app.load("soft-shadows")
    for key, degrees in zip("211111", (4, 3, 2, 1, 0, 0), strict=True):
        tap(mock_app, key)
        assert only_light()[1].size == degrees
        assert mock_app.overlay.caption == f"The sun's radius is {degrees} degrees"


def test_each_player_of_the_split_screen_moves_only_their_own_camera(game):
    game.load("split-screen")
    cameras = [game.get(it, Transform) for it, _ in sorted(esper.get_component(Camera))]
    for key, moves in (("w", [True, False, False]), ("left", [False, True, False])):
        before = [it.world_position for it in cameras]
        game.tap(key)
        assert [it.world_position != old for it, old in zip(cameras, before, strict=True)] == moves
