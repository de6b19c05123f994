"""Showing that a long load is under way."""

import sys
import time
from collections.abc import Callable
from typing import Any, Self

_PATIENCE = 0.5  # seconds before anything is shown
_PERIOD = 0.1

watchers: list[Callable[[float], object]] = []  # each open window, told the share that is done


class Progress:
    """A bar on the terminal and in the window, if the work turns out to be long."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._due = time.perf_counter() + _PATIENCE
        self._bar: Any = None

    def report(self, share: float) -> None:
        if time.perf_counter() < self._due:
            return
        if self._bar is None:
            from tqdm import tqdm  # slow to import, and most loads are short

            layout = "gloam: {desc} {percentage:3.0f}% |{bar}|"
            is_mute = None if sys.stderr else True  # a program with no console has no stderr
            self._bar = tqdm(
                desc=self._title, total=1, bar_format=layout, leave=False, disable=is_mute
            )
        self._bar.update(share - self._bar.n)
        for watcher in watchers:
            watcher(share)
        self._due = time.perf_counter() + _PERIOD

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar is not None:
            self._bar.close()
