"""Coroutines, tweens, events and pausing."""

import asyncio
import contextlib
import gc
import types

import esper
import pytest
from pyglm import glm

from engine import HudImage, LightComponent, RigidBody, turned
from scene_helpers import component_of


def test_a_coroutine_waits_for_seconds_events_tweens_and_other_coroutines(game):
    log, door = [], game.spawn()

    async def answer():
        await game.wait(0.5)
        return 42

    async def story():
        await game.wait(1)
        log.append(game.time)
        log.append(await game.wait_for("knock"))
        await game.tween(door, 0.5, position=(1, 0, 0))
        log.append((game.time, await game.start(answer()), game.time))

    task = game.start(story())
    game.advance(2, dt=0.25)
    game.emit("knock", "who")
    game.advance(2, dt=0.25)
    assert (log, task.done) == ([1, "who", (2.5, 42, 3)], True)


def test_a_cancelled_coroutine_goes_no_further(game):
    log = []

    async def later():
        await game.wait(1)
        log.append("too far")

    task = game.start(later())
    task.cancel()
    task.cancel()
    game.advance(2, dt=0.5)
    assert (log, task.done) == ([], True)


def test_a_coroutines_error_raises_from_the_frame(game):
    async def broken():
        await game.wait()
        raise KeyError("oops")

    game.start(broken())
    with pytest.raises(KeyError, match="oops"):
        game.step()


def test_awaiting_asyncio_is_explained(game):
    with pytest.raises(TypeError, match="nothing of asyncio's"):
        game.start(asyncio.sleep(0))


def test_a_lambda_handler_outlives_a_collection_until_it_is_removed(game):
    heard = []
    remove = game.on("ring", lambda *values: heard.append(values))
    gc.collect()
    game.emit("ring", 1, 2)
    remove()
    game.emit("ring", 3)
    assert heard == [(1, 2)]


def test_a_handler_for_one_entity_hears_only_of_it(game):
    heard, (one, other) = [], (game.spawn(), game.spawn())
    game.on("hit", lambda *values: heard.append(values), one)
    game.emit("hit", other, one)
    game.emit("hit", one, other)
    assert heard == [(one, other)]


@pytest.mark.parametrize(
    ("ease", "quarter"), [("linear", 0.25), ("smooth", 5 / 32), ("in", 1 / 16), ("out", 7 / 16)]
)
def test_a_tween_follows_its_ease_and_ends_exactly(game, ease, quarter):
    light = LightComponent(color=(0, 0, 0), intensity=0)
    game.tween(light, 1, ease=ease, color="#ffffff", intensity=8)
    game.step(0.25)
    assert (light.color[0], light.intensity) == pytest.approx((quarter, 8 * quarter))
    game.step(0.9)
    assert (light.color, light.intensity) == ((1, 1, 1), 8)


def test_a_rotation_is_tweened_along_its_arc(game):
    game.tween(door := game.spawn(), 3, ease="linear", rotation=turned(90))
    game.step(1)
    assert component_of(door).forward == pytest.approx((-0.5, 0, -(0.75**0.5)))


def test_a_newer_tween_takes_a_field_over(game):
    door = game.spawn()
    game.tween(door, 2, ease="linear", position=(2, 0, 0), scale=3)
    game.step(1)
    game.tween(door, 0.5, position=(0, 0, 0))
    game.advance(2, dt=0.25)
    assert (component_of(door).position, component_of(door).scale) == ((0, 0, 0), (3, 3, 3))


@pytest.mark.parametrize(
    ("goals", "cause"),
    [({"intensity": -1}, "0 or more"), ({"kind": "spot"}, "no numbers"), ({"colour": 1}, "colour")],
)
def test_a_bad_tween_raises_at_once(game, goals, cause):
    with pytest.raises((AttributeError, TypeError, ValueError), match=cause):
        game.tween(LightComponent(), 1, **goals)


@pytest.mark.parametrize("dt", [1 / 20, 1 / 60, 1 / 144])
def test_fixed_update_runs_sixty_times_a_second_at_any_frame_rate(game, tmp_path, dt):
    script = "def fixed_update(app, dt): app.memory.setdefault('steps', []).append(dt)"
    (tmp_path / "game.py").write_text(script)
    game.load(tmp_path / "game.py")
    game.advance(1, dt)
    assert game.memory["steps"] == [1 / 60] * 60


def test_a_pause_stops_the_world_and_the_player_but_not_the_keys(game):
    ball, eye = game.spawn("sphere", RigidBody()), component_of(game.camera)
    game.input.on_press("p", lambda: setattr(game, "paused", not game.paused))
    game.tap("p")
    before = component_of(ball).position, eye.position, game.time
    game.input.move_mouse(100, 0)
    game.hold("w", seconds=0.5)
    assert (component_of(ball).position, eye.position, game.time, eye.forward) == (
        *before,
        (0, 0, -1),
    )
    game.tap("p")
    game.time_scale = 0.5
    game.advance(1)
    assert game.time - before[2] == pytest.approx(0.5)
    assert component_of(ball).position.y < -1


def test_a_task_ends_with_its_entity_whatever_it_waits_for(game):
    log, door = [], game.spawn()

    async def listen():
        try:
            await game.wait_for("open")
        finally:
            log.append("ended")

    task = game.start(listen(), door)
    game.step()
    game.destroy(door)
    game.step()
    assert (task.done, log) == (True, ["ended"])


@pytest.mark.parametrize("is_cancelled", [False, True])
def test_an_error_goes_to_what_awaits_the_task_or_else_to_the_frame(game, is_cancelled):
    caught = []

    async def broken():
        await game.wait()
        return 1 / 0

    async def careful():
        try:
            await game.start(broken())
        except ZeroDivisionError as error:
            caught.append(error)

    waiter = game.start(careful())
    if is_cancelled:
        waiter.cancel()
    with pytest.raises(ZeroDivisionError) if is_cancelled else contextlib.nullcontext():
        game.step()
    assert (len(caught), waiter.done) == (not is_cancelled, True)


def test_clearing_esper_hands_no_task_or_handler_to_the_next_entity_of_that_number(game):
    log, bomb = [], game.spawn()

    async def fuse():
        await game.wait(0.1)
        log.append("bang")

    game.start(fuse(), bomb)
    game.on("poke", log.append, bomb)
    esper.clear_database()
    assert game.spawn() == bomb
    game.emit("poke", bomb)
    game.advance(0.2)
    assert log == []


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


def test_a_games_own_fields_keep_their_types_through_a_tween(game):
    own = types.SimpleNamespace(target=glm.vec3(), seconds=0.0)
    game.tween(own, 1, ease="linear", target=glm.vec3(2, 0, 0), seconds=4)
    game.advance(0.5, dt=0.25)
    assert (type(own.target), own.target.x, own.seconds) == (glm.vec3, 1, 2)


def test_a_bar_can_be_emptied(game):
    game.spawn(bar := HudImage(size=(100, 8)))
    game.tween(bar, 0.1, size=(0, 8))
    game.advance(0.2)
    assert bar.size == (0, 8)


def test_each_that_awaits_a_failed_task_hears_of_it(game):
    async def broken():
        await game.wait()
        await game.wait_for("open", "door")

    async def wait(task, *caught):
        with contextlib.suppress(*caught):
            await task

    task = game.start(broken())
    waiters = game.start(wait(task)), game.start(wait(task, TypeError))
    with pytest.raises(TypeError, match="about an entity"):
        game.step()
    assert [it.done for it in (task, *waiters)] == [True] * 3
