"""Shows the progress of a long load."""

import sys
import time
from collections.abc import Callable
from typing import Any, Self

_DELAY = 0.5  # seconds before anything is shown
# seconds between updates
_PERIOD = 0.1

watchers: list[Callable[[float], object]] = []  # each open window, called with the fraction done


class Progress:
    """A progress bar on the terminal and in the window, shown only if the work takes long."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._due = time.perf_counter() + _DELAY
        self._bar: Any = None

    def report(self, fraction: float) -> None:
        """Report the fraction of the work that is done, from 0 to 1."""
        if time.perf_counter() < self._due:
            return
        if self._bar is None:
            from tqdm import tqdm  # slow to import, and most loads are short

            layout = "gloam: {desc} {percentage:3.0f}% |{bar}|"
            is_disabled = None if sys.stderr else True  # a program with no console has no stderr
            self._bar = tqdm(
                desc=self._title, total=1, bar_format=layout, leave=False, disable=is_disabled
            )
        self._bar.update(fraction - self._bar.n)
        for watcher in watchers:
            watcher(fraction)
        self._due = time.perf_counter() + _PERIOD

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar is not None:
            self._bar.close()
