import pytest

from engine import GloamWarning
from engine.pacing import Governor, Pacer


def settle(pacer, fixed, whole, frames=200):
    """Each frame's scale and time, on a machine that takes `whole` seconds for all the pixels."""
    history, seconds = [], fixed + whole
    for _ in range(frames):
        scale = pacer.next_scale(seconds)
        seconds = fixed + whole * scale**2
        history.append((scale, seconds))
    return history


def test_quick_frames_stay_whole_through_a_hitch():
    pacer = Pacer()
    assert {pacer.next_scale(seconds) for seconds in [0.02, 0.02, 0.9, 0.02, 0.02]} == {1}


@pytest.mark.parametrize("whole", [0.06, 0.1, 0.2, 0.3])
def test_slow_frames_soon_shrink_to_fifteen_a_second_and_stay_at_one_size(whole):
    history = settle(Pacer(), 0.015, whole)[12:]
    assert max(seconds for _, seconds in history) < 1 / 15
    assert len({scale for scale, _ in history}) == 1


def test_the_picture_is_whole_again_once_there_is_less_to_draw():
    pacer = Pacer()
    assert settle(pacer, 0.01, 0.3)[-1][0] < 0.5
    assert settle(pacer, 0.01, 0.02)[-1][0] == 1


def test_the_smallest_pictures_are_only_for_under_fifteen_a_second_and_are_left_again():
    pacer = Pacer()
    assert settle(pacer, 0.04, 0.35)[-1][0] == 1 / 4
    assert settle(pacer, 0.07, 0.35)[-1][0] == 1 / 8
    assert settle(pacer, 0.038, 0.35)[-1][0] == 1 / 4


def test_frames_overlap_only_when_the_smallest_picture_is_too_slow():
    pacer, light = Pacer(), {"scripts": 10, "shadows": 5, "lit": 50}
    assert settle(pacer, 0.06, 0.35)[-1][0] == 1 / 8
    assert not pacer.overlaps(light)
    settle(pacer, 0.07, 0.35)
    assert pacer.overlaps(light)
    assert not pacer.overlaps(light | {"scripts": 100})
    settle(pacer, 0.05, 0.35)  # it is quick enough now because of the overlap
    assert pacer.overlaps(light)
    settle(pacer, 0.04, 0.35)
    assert not pacer.overlaps(light)


def test_play_is_never_stopped_to_compile_the_plainer_shaders():
    early, late = Pacer(), Pacer()
    settle(late, 0.01, 0.1)
    assert [settle(pacer, 0.04, 0.35)[-1][0] for pacer in (early, late)] == [1 / 4, 1 / 4]
    assert (early.may_sketch, late.may_sketch) == (True, False)


def govern(drawing, load, frames=100):
    """The last frame's dt and seconds, where a second of fixed steps takes `load` seconds."""
    governor, dt = Governor(), 1 / 60
    for _ in range(frames):
        dt = governor.next_dt(drawing + load * dt, load * dt)
    return dt, drawing + load * dt


@pytest.mark.parametrize(("drawing", "load"), [(0.002, 0.9), (0.02, 0.7), (0.13, 0.45), (0.1, 0)])
def test_steps_that_keep_up_leave_time_as_it_is(drawing, load):
    dt, seconds = govern(drawing, load)
    assert dt == pytest.approx(seconds, rel=1e-3)


def test_steps_that_cannot_keep_up_slow_time_and_not_the_frames():
    with pytest.warns(GloamWarning, match="slow motion") as warned:
        assert govern(0.03, load=2) == pytest.approx((1 / 30, 0.03 + 1 / 15))
    assert len(warned) == 1


def test_a_stall_is_no_leap_and_earns_no_warning():
    governor = Governor()
    frames = [(0.02, 0.001), (0.02, 0.001), (3, 0.001), (2, 1.9), (0.02, 0.001)]
    assert [governor.next_dt(*frame) for frame in frames][2:] == [0.25, 1 / 60, 0.02]
