"""The `update` functions of the loaded scripts."""

from collections.abc import Callable

import esper


class ScriptSystem(esper.Processor):
    def __init__(self, updates: list[Callable[[float], object]]) -> None:
        self._updates = updates

    def process(self, dt: float) -> None:
        for update in list(self._updates):  # one may load another
            update(dt)
