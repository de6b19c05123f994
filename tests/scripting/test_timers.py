"""Waits and tweens keep their pace at any frame rate, and cancelled ones are let go."""

import gc
import tracemalloc
import types
import weakref

import esper
import pytest

from scene_helpers import component_of


async def by_waits(app, seconds):
    await app.wait(seconds)


async def by_tweens(app, seconds):
    await app.tween(types.SimpleNamespace(x=0.0), seconds, x=1)


async def by_a_tween_and_a_task(app, seconds):
    await by_tweens(app, seconds / 4)
    await app.start(app.wait(3 * seconds / 4))


async def by_an_event(app, seconds):
    async def ring():
        await app.wait(seconds)
        app.emit("ring")

    app.start(ring())
    await app.wait_for("ring")


@pytest.mark.parametrize("rate", [3, 21, 61])
@pytest.mark.parametrize("seconds", [0.1, 0.013])
def test_a_loop_of_waits_or_tweens_keeps_its_pace(game, rate, seconds):
    ticks = {how: [] for how in (by_waits, by_tweens, by_a_tween_and_a_task, by_an_event)}

    async def repeat(how):
        while True:
            await how(game, seconds)
            ticks[how].append(game.time)

    for how in ticks:
        game.start(repeat(how))
    game.advance(1, 1 / rate)
    for times in ticks.values():
        assert len(times) == int(1 / seconds + 1e-9)
        assert all(-1e-8 < time - n * seconds < 1 / rate + 1e-8 for n, time in enumerate(times, 1))


def test_a_tween_after_another_starts_where_the_frame_has_got_to(game):
    cart = game.spawn()

    async def shuttle():
        await game.tween(cart, 1, ease="linear", position=(1, 0, 0))
        await game.tween(cart, 1, ease="linear", position=(0, 0, 0))

    game.start(shuttle())
    game.step(1.25)
    assert component_of(cart).position.x == pytest.approx(0.75)


@pytest.mark.parametrize("seconds", [0, 1e-12, 0.0005])
def test_the_shortest_waits_last_a_frame_and_shorten_no_later_wait(game, seconds):
    times = []

    async def run():
        for _ in range(3):
            await game.wait(seconds)
            times.append(game.time)
        await game.wait(0.5)
        times.append(game.time)

    game.start(run())
    game.advance(2, 0.25)
    assert times == [0.25, 0.5, 0.75, 1.25]


def test_a_wait_from_a_handler_counts_from_its_own_frame(game):
    game.start(game.wait(0.01))
    game.step(0.25)
    task = game.start(game.wait(0.2))
    game.step(0.15)
    assert not task.done
    game.step(0.06)
    assert task.done


@pytest.mark.parametrize("awaited", ["time", "frame", "event", "task"])
def test_cancelled_waits_take_no_memory(game, awaited):
    endless = game.start(game.wait(1e6))

    async def wait():
        await {
            "time": lambda: game.wait(3600),
            "frame": game.wait,
            "event": lambda: game.wait_for("never"),
            "task": lambda: endless,
        }[awaited]()

    game.start(wait()).cancel()
    gc.collect()
    tracemalloc.start()
    for _ in range(1000):
        game.start(wait()).cancel()
    gc.collect()
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < 10_000


def test_cancelling_most_waits_leaves_the_rest_in_order(game):
    woken = []

    async def sleep(number):
        await game.wait(1 + number / 100)
        woken.append(number)

    for number, task in [(n, game.start(sleep(n))) for n in range(50, 0, -1)]:
        if number % 10:
            task.cancel()
    game.step(2)
    assert woken == [10, 20, 30, 40, 50]


@pytest.mark.parametrize("spawn", [lambda app: app.spawn(), lambda app: esper.create_entity("x")])
def test_the_waits_of_destroyed_entities_are_let_go(game, spawn):
    entities = [spawn(game) for _ in range(100)]
    tasks = [weakref.ref(game.start(game.wait(3600), entity)) for entity in entities]
    game.step()
    entities += [spawn(game) for _ in range(100)]
    tasks += [weakref.ref(game.start(game.wait(3600), entity)) for entity in entities[100:]]
    for entity in entities:
        game.destroy(entity)
    game.step()
    assert not any(task() for task in tasks)
