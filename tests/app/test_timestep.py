"""Game time slows down when the fixed steps cannot keep up."""

import pytest

from engine import GloamWarning
from engine.app.timestep_limiter import TimestepLimiter


def govern(drawing, load, frames=100):
    """The last frame's dt and seconds, where a second of fixed steps takes `load` seconds."""
    limiter, dt = TimestepLimiter(), 1 / 60
    for _ in range(frames):
        dt = limiter.next_dt(drawing + load * dt, load * dt)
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
    limiter = TimestepLimiter()
    frames = [(0.02, 0.001), (0.02, 0.001), (3, 0.001), (2, 1.9), (0.02, 0.001)]
    assert [limiter.next_dt(*frame) for frame in frames][2:] == [0.25, 1 / 60, 0.02]
