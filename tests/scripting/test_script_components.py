"""A Script on an entity runs each frame, and stops as soon as it is replaced or removed."""

import dataclasses

import esper
import pytest

from engine import (
    Material,
    Script,
    Transform,
)
from scene_helpers import component_of


def test_a_script_runs_each_frame_until_its_entity_or_it_goes(game):
    @dataclasses.dataclass
    class Drift:
        speed: float

        def __call__(self, app, entity, dt):
            app.get(entity, Transform).position.x += self.speed * dt

    slow, quick = (game.spawn(Script(Drift(speed))) for speed in (1, 4))
    game.step(0.25)
    game.destroy(quick)
    game.step(0.25)
    esper.remove_component(slow, Script)
    game.step(0.25)
    assert component_of(slow).position.x == 0.5


def test_an_async_script_starts_once_and_is_cancelled_with_its_entity(game):
    log = []

    async def patrol(app, entity):
        try:
            while True:
                log.append(entity)
                await app.wait(1)
        finally:
            log.append("ended")

    guard = game.spawn(Script(patrol))
    game.advance(1.5)
    esper.add_component(guard, Material())
    game.step()
    game.destroy(guard)
    game.step()
    assert log == [guard, guard, "ended"]


def test_a_script_of_the_wrong_shape_is_refused_where_it_is_written():
    with pytest.raises(ValueError, match=r"def f\(app, entity, dt\)"):
        Script(lambda dt: None)


@pytest.fixture
def log():
    return []


def logging(log, word, *, is_async=False):
    async def repeat(app, entity):
        while True:
            log.append(word)
            await app.wait()

    return Script(repeat if is_async else lambda app, entity, dt: log.append(word))


def frames(game, log, count=3):
    seen = []
    for _ in range(count):
        log.clear()
        game.step()
        seen.append(" ".join(log))
    return seen


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("after", ["input", "scripts", "physics", "transforms", "overlay"])
def test_a_script_that_was_made_beforehand_can_be_swapped_in_and_back(game, log, after, is_async):
    patrol, chase = (logging(log, word, is_async=is_async) for word in ("patrol", "chase"))
    guard, swaps = game.spawn(patrol), []

    class Swapper(esper.Processor):
        def process(self, dt):
            while swaps:
                esper.add_component(guard, swaps.pop())

    game.add_system(Swapper(), after=after)
    game.step()
    for script, old, new in ((chase, "patrol", "chase"), (patrol, "chase", "patrol")):
        swaps.append(script)
        assert frames(game, log) == [new if after == "input" else old, new, new]


def test_a_script_can_replace_itself(game, log):
    chase = logging(log, "chase")
    game.spawn(Script(lambda app, entity, dt: esper.add_component(entity, chase)))
    assert frames(game, log) == ["", "chase", "chase"]


@pytest.mark.parametrize(
    "stop",
    [
        lambda entity: esper.remove_component(entity, Script),
        lambda entity: esper.add_component(entity, Script()),
        lambda entity: setattr(component_of(entity, Script), "run", ()),
    ],
)
def test_a_script_that_another_stops_does_not_run_later_in_that_frame(game, log, stop):
    victims = []
    game.spawn(Script(lambda app, entity, dt: victims and stop(victims.pop())))
    guard = game.spawn(logging(log, "patrol"))
    assert frames(game, log, 1) == ["patrol"]
    victims.append(guard)
    assert frames(game, log) == [""] * 3


def test_two_entities_can_trade_scripts(game):
    log = []
    scripts = [Script(lambda app, entity, dt, n=n: log.append((entity, n))) for n in range(2)]
    one, other = map(game.spawn, scripts)
    game.step()
    game.on("fixed_update", lambda dt: [*map(esper.add_component, (other, one), scripts)])
    game.advance(0.1)
    assert log[-2:] == [(one, 1), (other, 0)]
