"""Beacon, played as a player would: these tests look at the world, but only work the controls."""

import contextlib
import math

import esper
import pytest

from engine import HudButton, HudText, Joint, LightComponent, NavAgent, Transform
from engine.testing import MockGL, PuppetApp

DT = 0.2
WALK = 2.4  # metres a second; a sprint is twice that


class CaughtError(Exception):
    pass


def open_game():
    app = PuppetApp((640, 360), gl=MockGL(record=False))
    app.load("beacon")
    app.step()
    return app


def choose(app, button):
    """Click a button that starts a level, and then play minimised, which draws nothing."""
    app.click(button)
    app.resize((0, 0))
    app.step()


def place(app, name="hero"):
    return app.get(app.find(name), Transform).position


def on_screen():
    return "\n".join(text.text for _, text in esper.get_component(HudText))


def is_lit(app, name):
    return app.get(app.find(name), LightComponent).enabled


def is_hunted():
    return any(agent.speed > 1 for _, agent in esper.get_component(NavAgent))


def distances_to_shades(app):
    places = [app.get(it, Transform).position for it, _ in esper.get_component(NavAgent)]
    return [math.dist(it, place(app)) for it in places]


def face(app, x, z):
    """Turn the camera with the mouse, until forward leads the hero to a point."""
    ahead, hero = app.get(app.camera, Transform).forward, place(app)
    turn = math.atan2(x - hero.x, hero.z - z) - math.atan2(ahead.x, -ahead.z)
    app.input.move_mouse(math.degrees(math.remainder(turn, math.tau)) / 0.12, 0)
    app.step(0)


def check_not_caught():
    if "The shades have you" in on_screen():
        raise CaughtError


def persevere(app, stage):
    """Play from one fire to the next. If caught, go again a little later, as a player does.

    Where the shades wander follows from every rounding, and so differs between machines.
    """
    for attempt in range(1, 12):
        with contextlib.suppress(CaughtError):
            return stage(app)
        app.advance(1.6 + 0.7 * (attempt - 1), DT)
    pytest.fail(f"caught every time in {stage.__name__}")


def run(app, *stops):
    for x, z in stops:
        for _ in range(8):
            if (distance := math.hypot(x - place(app).x, z - place(app).z)) < 0.4:
                break
            face(app, x, z)
            seconds = distance / (2 * WALK)
            app.hold("forward", "sprint", seconds=seconds, dt=seconds / math.ceil(seconds / DT))
            check_not_caught()
        else:
            pytest.fail(f"stuck at {place(app)}, on the way to {x, z}: {on_screen()}")


def wait_until(app, is_so):
    for _ in range(75):
        if is_so():
            return
        app.step(DT)
    pytest.fail(f"waited in vain at {place(app)}: {on_screen()}")


def set_lantern(app, is_open):
    if is_lit(app, "lantern") != is_open:
        app.tap("f")


def kindle(app, fire):
    set_lantern(app, True)
    for _ in range(11):
        app.step(DT)
        check_not_caught()
    assert is_lit(app, fire), on_screen()


def to_the_cloister(app):
    run(app, (18, 51), (19.5, 46.5), (26, 46))
    kindle(app, "fire 1")


def to_the_rope(app):
    run(app, (28.6, 46), (28.6, 45))
    face(app, 21, 45)
    app.hold("forward", "sprint", seconds=2.4, dt=DT)  # the crate goes ahead, to the plinth
    check_not_caught()
    app.tap("space")
    app.hold("forward", seconds=0.3, dt=0.1)
    kindle(app, "fire 2")


def to_the_nave(app):
    run(app, (23.5, 43), (23, 39))
    app.advance(2.2, DT)
    check_not_caught()
    set_lantern(app, False)
    run(app, (22.1, 35.2), (21, 33), (21, 26), (17, 24.5), (12, 24), (12, 20))
    for _ in range(300):  # a shade covers 8 m while the fire kindles
        if min(distances_to_shades(app)) > 9:
            break
        app.step(DT)
        check_not_caught()
    kindle(app, "fire 3")


def to_the_beacon(app):
    set_lantern(app, False)  # this player knows the way
    run(app, (18, 18.5), (22.5, 19.5), (25, 22), (27, 20), (27, 12), (15, 12), (15, 6), (24, 5))
    app.resize((320, 180))  # so that every shader is given to the mock
    app.step()
    app.resize((0, 0))
    kindle(app, "fire 4")


def test_the_game_is_played_to_its_ending_over_two_sittings(monkeypatch, tmp_path):
    monkeypatch.setenv("GLOAM_USER_FOLDER", str(tmp_path))
    with open_game() as app:
        buttons = {it.text: it.enabled for _, it in esper.get_component(HudButton) if it.visible}
        assert buttons == {"Continue": False, "New game": True, "Settings": True, "Quit": True}
        choose(app, "New game")
        app.hold("backward", "sprint", seconds=1.2, dt=DT)
        assert "The sea has you" in on_screen()
        app.advance(1.6, DT)
        run(app, (19.5, 55))
        app.advance(2.2, DT)
        assert not is_lit(app, "fire 0")  # the lantern is shut
        kindle(app, "fire 0")

        app.tap("f")
        run(app, (18, 51), (18, 46))
        assert not is_hunted()
        app.tap("f")
        wait_until(app, is_hunted)
        wait_until(app, lambda: "The shades have you" in on_screen())
        app.advance(1.6, DT)
        assert place(app) == pytest.approx((19.5, 0, 55), abs=0.4)
        assert "cloister" in on_screen()

        persevere(app, to_the_cloister)
        persevere(app, to_the_rope)

    with open_game() as app:
        choose(app, "Continue")
        assert place(app).y > 0.9
        persevere(app, to_the_nave)
        assert app.get(app.find("bridge"), Joint).angle == pytest.approx(-90, abs=3)
        persevere(app, to_the_beacon)
        assert not distances_to_shades(app)
        app.advance(6.5, 0.5)
        assert "The beacon burns" in on_screen()
        app.advance(9, 0.5)
        assert on_screen() == "Beacon"
