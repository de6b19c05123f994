"""Splits a frame's systems into those before, among and after the passes that each view repeats."""

from collections.abc import Container

import esper

from engine.render.render_pass import RenderPass


class SystemOrder:
    """Holds a list of systems in parts. It lasts until the list changes.

    `priorities` are those of "visibility" and "hud": a pass after the HUD draws once, over the
    window's picture. `installed` also holds the systems that the frame skips. `own` has the ids of
    the engine's systems. With `has_frame`, there is a `Frame` to draw before "visibility" has run.
    """

    def __init__(
        self,
        systems: list[esper.Processor],
        installed: list[esper.Processor],
        priorities: tuple[int, int],
        own: Container[int],
        *,
        has_frame: bool,
    ) -> None:
        visibility, hud = priorities
        self._identities = _identities(systems, installed, has_frame)
        self._installed = installed  # so that their ids stay in use
        places = {
            index: it
            for index, it in enumerate(systems)
            if isinstance(it, RenderPass) and (has_frame or it.priority < visibility)
        }
        start = min(places, default=len(systems))
        end = max((index + 1 for index, it in places.items() if it.priority >= hud), default=start)
        extraction = sum(it.priority > visibility for it in systems[:start])
        self.simulating, self.extracting = systems[:extraction], systems[extraction:start]
        self.drawing, self.finishing = systems[start:end], systems[end:]
        self.passes = list(places.values())
        self.installed_passes = [it for it in installed if isinstance(it, RenderPass)]
        self.has_only_own_passes = all(id(it) in own for it in self.installed_passes)
        self.has_early_pass = any(isinstance(it, RenderPass) for it in systems[:start])
        self.games_finish = any(id(it) not in own for it in self.finishing)
        self.games_draw = any(id(it) not in own for it in systems[start:])

    @property
    def each_view(self) -> list[RenderPass]:
        """The passes that draw the views other than the main one."""
        return [it for it in self.drawing if isinstance(it, RenderPass) and it.per_view]

    def is_of(
        self, systems: list[esper.Processor], installed: list[esper.Processor], *, has_frame: bool
    ) -> bool:
        """Return whether it was made from these very systems."""
        return self._identities == _identities(systems, installed, has_frame)


def _identities(
    systems: list[esper.Processor], installed: list[esper.Processor], has_frame: bool
) -> object:
    return [*map(id, systems)], [*map(id, installed)], has_frame
