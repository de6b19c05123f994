import itertools
import math
from collections import deque

import pytest

from engine.app.dynamic_resolution import DynamicResolution, SoftwareDynamicResolution


def settle(resolution, fixed, whole, frames=200):
    """Each frame's scale and time, on a machine that takes `whole` seconds for all the pixels."""
    history, seconds = [], fixed + whole
    for _ in range(frames):
        scale = resolution.next_scale(seconds)
        seconds = fixed + whole * scale**2
        history.append((scale, seconds))
    return history


def test_quick_frames_stay_whole_through_a_hitch():
    resolution = SoftwareDynamicResolution()
    assert {resolution.next_scale(seconds) for seconds in [0.02, 0.02, 0.9, 0.02, 0.02]} == {1}


@pytest.mark.parametrize("whole", [0.06, 0.1, 0.2, 0.3])
def test_slow_frames_soon_shrink_to_a_playable_rate_and_stay_at_one_size(whole):
    history = settle(SoftwareDynamicResolution(), 0.015, whole)[12:]
    assert max(seconds for _, seconds in history) < 1 / 15
    assert len({scale for scale, _ in history}) == 1


def test_the_picture_is_whole_again_once_there_is_less_to_draw():
    resolution = SoftwareDynamicResolution()
    assert settle(resolution, 0.01, 0.3)[-1][0] < 0.5
    assert settle(resolution, 0.01, 0.02)[-1][0] == 1


def test_the_picture_never_goes_under_a_quarter_of_the_window():
    assert min(scale for scale, _ in settle(SoftwareDynamicResolution(), 0.5, 5)) == 1 / 4


def test_in_software_a_game_that_is_slow_in_python_keeps_its_whole_picture():
    resolution = SoftwareDynamicResolution()
    assert {resolution.next_scale(0.215, game_seconds=0.2) for _ in range(50)} == {1}


def play(resolution, gpu_seconds_at, cpu=0.005, refresh=1 / 60, frames=600):
    """Each frame's scale, with vsync, on a GPU whose times are known three frames late."""
    scales, pending = [], deque()
    for _ in range(frames):
        scales.append(resolution.scale)
        pending.append(gpu_seconds_at(resolution.scale))
        frame = refresh * math.ceil(max(pending[-1], cpu) / refresh)
        if len(pending) > 3:
            resolution.add_frame(pending.popleft(), cpu, frame)
    return scales


def changes(scales):
    return sum(before != after for before, after in itertools.pairwise(scales))


@pytest.mark.parametrize("hertz", [30, 50, 60, 144])
def test_a_gpu_that_keeps_up_with_the_screen_never_loses_resolution(hertz):
    times = itertools.cycle([0.99 / hertz] * 20 + [0.4])  # with a hitch now and then
    assert set(play(DynamicResolution(), lambda _: next(times), refresh=1 / hertz)) == {1}


@pytest.mark.parametrize("gpu", [0.004, 0.06, 0.11])
def test_on_a_gpu_a_game_that_is_slow_in_python_keeps_its_whole_picture(gpu):
    assert set(play(DynamicResolution(), lambda scale: gpu * scale**2, cpu=0.1)) == {1}


@pytest.mark.parametrize(("whole", "scale"), [(0.035, 0.85), (0.07, 0.6), (0.5, 0.5)])
def test_a_weak_gpu_soon_settles_on_a_size_and_leaves_it_when_the_load_falls(whole, scale):
    resolution = DynamicResolution()
    assert set(play(resolution, lambda scale: whole * scale**2)[15:]) == {scale}
    assert play(resolution, lambda scale: 0.01 * scale**2, frames=60)[-1] == 1


def test_the_cost_of_msaa_at_full_size_does_not_make_the_size_flicker():
    scales = play(
        DynamicResolution(), lambda scale: 0.02 * scale**2 * (1 + (scale == 1)), frames=9000
    )
    assert scales.count(0.85) > 0.98 * len(scales)
    assert changes(scales[3000:]) <= 4


def test_a_gpu_whose_time_is_not_in_pixels_gets_its_whole_picture_back():
    scales = play(DynamicResolution(), lambda _: 0.06, frames=9000)
    assert scales.count(1) > 0.98 * len(scales)
