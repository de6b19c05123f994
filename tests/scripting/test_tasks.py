"""Coroutines wait, are cancelled, end with their entities and pass on their errors."""

import asyncio
import contextlib

import esper
import pytest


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
