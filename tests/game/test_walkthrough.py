"""The game, played as a player would: these tests look at the world, but only press keys."""

import math

import esper
import numpy as np
import pytest

from engine import (
    Camera,
    HudChoice,
    HudText,
    HudToggle,
    LightComponent,
    MeshRef,
    Sound,
    Transform,
    physics,
)

STEP = 0.1
TO_THE_CELLAR = (7.6, -15.6), (7.6, -22.9), (4.9, -22.9)


@pytest.fixture
def game(game):
    """The walkthrough in a minimised window, where it plays as usual but draws nothing."""
    game.resize((0, 0))
    game.load("walkthrough")
    game.step()
    return game


def place(game, name="player"):
    return game.get(game.find(name), Transform).position


def on_screen():
    texts = (text.text for _, text in esper.get_component(HudText) if text.opacity)
    return "\n".join(texts).replace("\u00a0", " ")


def sounds():
    return {sound.file.stem for _, sound in esper.get_component(Sound)}


def walk(game, *stops):
    for x, z in stops:
        for _ in range(4):
            camera = place(game)
            if (distance := math.hypot(x - camera.x, z - camera.z)) < 0.2:
                break
            game.aim((x, camera.y, z))
            size, seconds = game.size, distance / 2.6
            game.resize((0, 0))  # a frame at each stop is enough to draw
            game.hold("forward", seconds=seconds, dt=seconds / math.ceil(distance * 2))
            game.resize(size)
        else:
            pytest.fail(f"stuck at {place(game)}, on the way to {x, z}")


def use(game, name, prompt):
    game.aim(game.find(name))
    game.step()
    assert f"E   {prompt}" in on_screen()
    game.tap("use")


def leap(game, x, z, seconds):
    game.aim((x, place(game).y, z))
    game.tap("jump")
    game.advance(0.2, STEP)
    game.hold("forward", seconds=seconds, dt=0.05)
    game.advance(0.6, STEP)


def enter(game):
    walk(game, (0, 1.2))
    use(game, "door", "slide the door open")
    game.advance(2.5, 0.25)
    walk(game, (0, -1.5))


def test_the_flashlight_is_drawn_back_from_a_wall_so_that_it_still_lights_it(game):
    def beam_length():
        hand = game.get(game.find("flashlight"), Transform)
        return game.raycast(hand.position, hand.forward, ignore=[game.find("player")]).distance

    game.hold("forward", seconds=2, dt=STEP)
    assert 0.4 < beam_length() < 0.7
    game.hold("backward", seconds=1, dt=STEP)
    assert (place(game, "flashlight") - place(game)).length > 0.5


def test_the_game_can_be_played_from_the_start_to_the_ending(game):
    game.resize((320, 180))  # so that every part of the level is drawn, on the mock
    assert "0 of 3" in on_screen()
    walk(game, (-5, 5.6), (-12.9, 5.6))
    use(game, "yard fuse", "take the fuse")
    walk(game, (-5, 5.6))
    enter(game)

    walk(game, (-4.2, -2.75), (-7.1, -2.75), (-6.4, -2.75))  # a crate goes ahead, to the landing
    leap(game, -8.2, -2.75, seconds=0.6)
    leap(game, -8.1, -5, seconds=0.6)
    walk(game, (-8, -9), (-6.5, -11), (-6.8, -18))
    use(game, "loft fuse", "take the fuse")
    walk(game, (-6.5, -11), (-8, -9), (-8, -4), (-5.5, -4.8), (0, -5.2), (4, -9.6), (5.5, -15))

    walk(game, *TO_THE_CELLAR, (-6.7, -21.3), (-6.8, -8.2))
    use(game, "cellar fuse", "take the fuse")
    assert "Take the fuses to the switchboard" in on_screen()
    walk(game, (4.9, -7.6), *TO_THE_CELLAR[::-1], (5.5, -15.6), (3, -22.8), (0, -22.8))

    assert 0 < game.stats.lights < 10
    use(game, "switchboard", "fit fuses")
    use(game, "switchboard", "throw the switch")
    game.advance(6, 0.25)
    assert game.stats.lights > 200
    assert "The harbour wakes" in on_screen()


def test_the_door_and_the_fence_stop_the_player(game):
    walk(game, (0, 3))
    game.aim((0, 1.7, -9))
    game.hold("forward", "sprint", seconds=2, dt=0.25)
    assert place(game).z == pytest.approx(0.47, abs=0.05)
    game.aim((20, 1.7, 3))
    game.hold("forward", "sprint", "jump", seconds=4, dt=0.25)
    assert place(game).x == pytest.approx(11.64, abs=0.05)


def test_the_loft_is_out_of_reach_without_a_crate(game):
    game.emit("pose", "hall")
    walk(game, (-4, -5.4), (-6.5, -4.4))
    for _ in range(3):
        leap(game, -9, -4.4, seconds=0.6)
    assert place(game).y == pytest.approx(1.7, abs=0.05)


def test_a_crate_can_be_pulled(game):
    game.emit("pose", "hall")
    walk(game, (-4.2, -2.4))
    crate = game.get(game.tagged("crate")[0], Transform)
    before = crate.position.x
    game.aim(crate.position)
    game.step()
    game.tap("use")
    game.advance(1, STEP)
    assert crate.position.x > before + 0.3


def test_the_switchboard_says_where_a_missing_fuse_is(game):
    enter(game)
    walk(game, (0, -20))
    use(game, "switchboard", "fit fuses")
    game.advance(0.5, STEP)
    assert "A fuse is missing. Look between the containers" in on_screen()


def test_the_lurker_moves_only_while_unlit_and_sends_the_player_upstairs(game):
    game.emit("pose", "cellar")
    game.aim(game.find("shroud"))
    start = place(game, "lurker")
    game.advance(1, STEP)
    assert math.dist(place(game, "lurker"), start) < 0.05
    game.tap("flashlight")
    game.advance(1.4, STEP)  # its first path takes several frames
    assert math.dist(place(game, "lurker"), start) > 1
    game.tap("flashlight")
    game.advance(0.2, STEP)
    start = place(game, "lurker")
    game.advance(0.5, STEP)
    assert math.dist(place(game, "lurker"), start) < 0.05
    game.tap("flashlight")
    game.advance(2, STEP)
    assert place(game).y == pytest.approx(1.7, abs=0.05)
    assert "fright" in sounds()


def test_the_lurker_finds_its_way_round_a_pier(game):
    game.emit("pose", "cellar")
    game.tap("flashlight")
    game.get(game.find("player"), Transform).position = -1.15, -1.7, -16.2
    game.get(game.find("lurker"), Transform).position = -1.15, -3.4, -13.8
    game.advance(3, STEP)
    assert "fright" in sounds()


def test_the_cellar_and_the_moon_are_left_out_only_where_they_cannot_be_seen(game):
    meshes = [game.get(game.find(name), MeshRef) for name in ("vault structure", "shroud")]
    moon = game.get(game.find("moon"), LightComponent)
    game.emit("pose", "hall")
    walk(game, (0, -5.2), (4, -9.6), (5.5, -15))
    for stop, below, moonlit in zip(TO_THE_CELLAR, (0, 1, 1), (1, 1, 0), strict=True):
        walk(game, stop)
        game.step()
        assert [*(mesh.visible for mesh in meshes), moon.enabled] == [below, below, moonlit]


def test_footsteps_follow_the_player(game):
    game.advance(0.5, STEP)
    assert "step_on_stone" not in sounds()
    game.hold("forward", seconds=0.75, dt=0.05)
    assert "step_on_stone" in sounds()


def test_the_menu_holds_the_game_and_changes_its_options(game):
    lens = game.get(game.camera, Camera)
    game.tap("escape")
    start = place(game)
    game.hold("forward", seconds=0.5, dt=STEP)
    assert place(game) == start
    game.tap("down", "enter", *["down"] * 3, "enter", "down", "down", "left")
    assert (game.settings.quality, lens.fov) == ("low", 58)
    game.tap("escape", "escape")
    assert not game.paused
    assert "Paused" not in on_screen()


def test_there_is_ambient_light_only_while_light_does_not_bounce(game):
    def has_ambient_after(*keys):
        game.tap(*keys)
        game.step()
        return any(game.settings.ambient)

    game.advance(1, STEP)
    assert "F7  bounce light" in on_screen()
    assert not any(game.settings.ambient)
    assert has_ambient_after("f7")
    assert not has_ambient_after("f7")
    assert has_ambient_after("escape", "down", "enter", *["down"] * 3, "enter")  # low quality
    assert not has_ambient_after("f7")
    assert game.get(game.focus, HudChoice).value == "High"
    assert has_ambient_after(*["down"] * 3, "enter")
    assert not has_ambient_after("f7")
    assert game.get(game.focus, HudToggle).value


def test_the_lantern_swings_when_the_player_comes_in_and_then_hangs_still(game):
    def swings():
        before = lantern.rotation
        game.advance(0.5, 0.25)
        return lantern.rotation != before

    lantern = game.get(game.find("lantern"), Transform)
    assert not swings()
    game.emit("pose", "hall")
    assert swings()
    game.advance(27, 0.25)
    assert not swings()


def test_a_rebound_key_swaps_with_its_old_action_and_outlasts_a_restart(game):
    game.tap("escape", "down", "enter", "up", "up", "enter", "enter", "a")
    assert "Left now has W." in on_screen()
    assert "Flashlight\nUse" in on_screen()
    game.tap("escape", "escape", "down", "enter")
    game.step()
    assert not game.paused
    start, camera = place(game), game.get(game.camera, Transform)
    game.hold("a", seconds=0.5, dt=STEP)
    assert np.subtract(place(game), start) @ camera.forward > 1


def test_keys_that_come_in_one_slow_frame_all_count(game):
    for key in ("escape", "down", "enter", "down", "down", "down", "enter"):
        game.input.press(key)
        game.input.release(key)
    game.step()
    assert game.settings.quality == "low"


def test_the_mouse_works_the_menu(game):
    game.resize((640, 480))
    game.tap("escape")
    for text in "Settings", "Bounce light, at high quality", "Back", "Resume":
        game.click(text)
    assert (game.settings.bounce, game.paused) == (False, False)


def test_the_messages_fit_a_narrow_window(game):
    game.advance(1, STEP)
    game.resize((320, 480))
    game.step()
    for edge in 1, 319:
        for y in range(0, 480, 10):
            game.input.point_mouse(edge, y)
            assert game.hud_under_mouse() is None


def test_every_lamp_waits_for_the_switch(game):
    lights = [light.enabled for _, light in esper.get_component(LightComponent)]
    assert lights.count(False) == 200


def test_with_no_physics_the_player_flies_and_can_still_use_things(monkeypatch, request):
    monkeypatch.setattr(physics, "is_available", lambda: False)
    with pytest.warns(Warning, match="rapier"):
        game = request.getfixturevalue("game")
    walk(game, (-12.9, 5.6))
    use(game, "yard fuse", "take the fuse")
    assert "1 of 3" in on_screen()
