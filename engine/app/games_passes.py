"""Works out which of a game's passes a frame can be drawn without."""

from collections.abc import Container

from engine.app.runtime import Runtime
from engine.render.render_pass import RenderPass
from engine.render.slots import ENGINE_SLOTS, OUTPUT, SCENE_COLOR, SCENE_DEPTH
from engine.render.texture_pool import Key
from engine.world import journal

_ALWAYS_DRAWN = {SCENE_COLOR.name, SCENE_DEPTH.name, OUTPUT.name}
_READ_BY_ENGINE = {it.name for it in ENGINE_SLOTS} - _ALWAYS_DRAWN


class GamesPasses:
    """Holds the passes of a game's own that one frame has, in their order."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._systems = runtime, journal.processors()
        passes = (it for it in self._systems if isinstance(it, RenderPass))
        self.passes = [it for it in passes if not type(it).__module__.startswith("engine.")]

    def skippable(self) -> set[str]:
        """Return the names of those that no later frame and no shader of the engine needs."""
        own = self._runtime.schedule.systems
        if not self.passes or self._runtime.device.is_shared:
            return set()  # with GL calls of its own, a pass may keep anything
        if not {id(own["lit"]), id(own["post"])} <= set(map(id, self._systems)):
            return set()  # one has taken their place
        needed, wanted, starting = set[str](), set(_READ_BY_ENGINE), self.starting()
        for it in reversed(self.passes):
            keeps = _kept_names(it) and type(it).__name__ not in starting
            if keeps or any(slot.name in wanted for slot in it.writes):
                needed.add(type(it).__name__)
                wanted |= {slot.name for slot in it.reads} - _ALWAYS_DRAWN
        return {type(it).__name__ for it in self.passes} - needed

    def starting(self) -> set[str]:
        """Return the names of those that may start late, and have not yet kept anything.

        A skip empties the slots of every pass of one name, so no other pass may need any of those.
        """
        keepers = [it for it in self.passes if _kept_names(it)]
        prompt = (it for it in keepers if not it.may_start_late or self._kept_keys(it))
        needed = set[str]().union(*map(_kept_names, prompt))
        barred = {type(it).__name__ for it in keepers if _kept_names(it) & needed}
        return {type(it).__name__ for it in keepers} - barred

    def allow_late_textures(self) -> bool:
        """Return whether a texture's view may be left out, or be drawn in a later frame.

        A pass may read its pixels back, or look up an entity that has gone by then.
        """
        hud = self._runtime.schedule.systems["hud"].priority
        return all(it.may_start_late for it in self.passes if it.per_view and it.priority >= hud)

    def with_readers(self, names: Container[str]) -> set[str]:
        """Return the names of some passes, and of all that read what those draw."""
        found, missing = set[str](), set[str]()
        for it in self.passes:
            if type(it).__name__ in names or any(slot.name in missing for slot in it.reads):
                found.add(type(it).__name__)
                missing |= {slot.name for slot in it.writes} - _ALWAYS_DRAWN
        return found

    def restart(self, names: Container[str]) -> None:
        """Empty the persistent slots of some passes, whose first frame had a draw skipped."""
        for it in self.passes:
            for key in self._kept_keys(it) if type(it).__name__ in names else ():
                self._runtime.renderer.pool.drop(key)

    def has_keeper_not_in(self, last: "GamesPasses") -> bool:
        """Return whether a pass with a persistent slot has been added, and must start at once."""
        added = (it for it in self.passes if not any(it is old for old in last.passes))
        return any(_kept_names(it) and type(it).__name__ not in self.starting() for it in added)

    def _kept_keys(self, render_pass: RenderPass) -> list[Key]:
        names = _kept_names(render_pass)
        return [key for key in self._runtime.renderer.pool.images if key[1] in names]


def _kept_names(render_pass: RenderPass) -> set[str]:
    return {slot.name for slot in render_pass.writes if slot.persistent}
