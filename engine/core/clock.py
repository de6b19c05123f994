"""Defines `Clock`, which holds the duration of the current frame."""

from dataclasses import dataclass


@dataclass
class Clock:
    """Frame times in seconds, unchanged by pausing or slow motion. The main loop writes it."""

    dt: float = 0  # as given to `App.step`
    real_dt: float = 0  # how long the last frame of `App.run` really took
