import math

import pytest

from engine.lighting.convergence import Changed, Convergence

SLOW, FAST = Changed(view=True, speed=1), Changed(view=True, speed=2)
SWITCHED = Changed(lights=True, light_speed=math.inf)


def phases(convergence, changes):
    return [convergence.step(changed, most_paths=3).phases for changed in changes]


def after(changed, steps=100):
    convergence = Convergence()
    phases(convergence, [changed] * steps)
    return convergence


def test_it_settles_some_time_after_the_last_change_and_paths_grow_longer_on_the_way():
    convergence, gathers = after(FAST), []
    while not convergence.is_settled:
        gathers.append(convergence.step(Changed(), most_paths=3).gather)
    assert (gathers[0].path_length, gathers[-1].path_length, len(gathers)) == (1, 3, 255)
    convergence.step(Changed(lights=True))
    assert not convergence.is_settled


def test_the_probes_hurry_when_a_door_comes_to_rest_and_not_while_it_swings():
    convergence = after(FAST)
    swinging = [Changed(meshes=True), Changed(pending=True)] * 5
    assert sum(phases(convergence, swinging)) == 10
    assert min(phases(convergence, [Changed()] * 24)) >= 4
    assert sum(phases(convergence, [Changed()] * 7)) <= 7


@pytest.mark.parametrize("before", [Changed(meshes=True), SWITCHED._replace(dimmed=True)])
@pytest.mark.parametrize("steps", [5, 30, 100])
def test_the_probes_hurry_for_a_light_that_goes_off_soon_after_another_change(before, steps):
    convergence = after(FAST, steps)
    phases(convergence, [before] + [SLOW] * 20)
    assert min(phases(convergence, [SWITCHED._replace(dimmed=True)] + [SLOW] * 23)) >= 4


def test_a_blinking_light_hurries_the_probes_in_under_a_third_of_the_frames():
    steps = phases(after(FAST), [SWITCHED._replace(dimmed=True)] * 850)
    assert 0 < sum(it >= 4 for it in steps) < len(steps) / 3


@pytest.mark.parametrize(
    ("changed", "surveys", "phase_count", "gathers"),
    [
        (FAST, 84, 84, 42),
        (SLOW, 28, 28, 28),
        (SLOW._replace(speed=0.01), 12, 12, 14),
        (SLOW._replace(lights=True, light_speed=1), 28, 42, 42),
        (SLOW._replace(lights=True, light_speed=2), 28, 84, 42),
        (SLOW._replace(surfaces=True), 28, 28, 42),
        (SLOW._replace(meshes=True), 28, 84, 42),
        (SWITCHED, 0, 84, 42),
    ],
)
def test_the_work_goes_by_how_fast_things_change(changed, surveys, phase_count, gathers):
    convergence = after(changed)
    work = [convergence.step(changed, most_paths=3) for _ in range(84)]
    assert sum(it.survey for it in work) == pytest.approx(surveys, abs=1)
    assert sum(it.phases for it in work) == pytest.approx(phase_count, abs=1)
    assert sum(it.gather is not None for it in work) == gathers
    assert not any(it.phases and it.gather for it in work)


@pytest.mark.parametrize("change", [FAST, SWITCHED, Changed(meshes=True)])
def test_the_probes_keep_their_full_rate_for_a_while_after_one_sudden_change(change):
    convergence = after(SLOW, 40)
    assert sum(phases(convergence, [change] + [SLOW] * 47)) >= 47
    assert sum(phases(convergence, [SLOW] * 48)) <= 17


def test_a_sudden_change_is_not_hidden_by_a_greater_one_before_it():
    convergence = after(SLOW)
    phases(convergence, [FAST._replace(speed=100)] + [SLOW] * 45)
    assert sum(phases(convergence, [FAST] + [SLOW] * 47)) >= 47


def test_a_gather_has_the_paths_of_the_steps_that_it_missed_as_far_as_it_may():
    def last_gather(most_paths):
        convergence = after(SWITCHED)
        return [convergence.step(SWITCHED, most_paths).gather for _ in range(2)][-1]

    assert [(it.paths, it.longest_history) for it in map(last_gather, (3, 1))] == [(2, 32), (1, 16)]


@pytest.mark.parametrize(
    ("changed", "gathers"),
    [
        (FAST, 28),
        (SLOW._replace(lights=True, light_speed=1), 28),
        (FAST._replace(surfaces=True), 42),
        (SLOW._replace(meshes=True), 42),
        (SWITCHED, 42),
    ],
)
def test_a_large_picture_gathers_less_often_while_only_the_camera_and_lights_move(changed, gathers):
    convergence = after(changed)
    work = [convergence.step(changed, most_paths=1) for _ in range(84)]
    assert sum(it.gather is not None for it in work) == gathers


def test_the_probes_still_work_if_every_step_must_gather():
    convergence = after(FAST)
    work = [convergence.step(FAST, must_gather=True) for _ in range(10)][1:]
    assert all(it.survey and it.gather and it.phases == 1 for it in work)
