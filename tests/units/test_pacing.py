import pytest

from engine.pacing import Pacer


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
