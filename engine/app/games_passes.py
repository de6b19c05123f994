"""Works out which of a game's passes a frame can be drawn without."""

from collections.abc import Container

from engine.app.runtime import Runtime
from engine.render.render_pass import RenderPass
from engine.render.slots import ENGINE_SLOTS, OUTPUT, SCENE_COLOR, SCENE_DEPTH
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
        needed, wanted = set[str](), set(_READ_BY_ENGINE)
        for it in reversed(self.passes):
            if any(slot.persistent or slot.name in wanted for slot in it.writes):
                needed.add(type(it).__name__)
                wanted |= {slot.name for slot in it.reads} - _ALWAYS_DRAWN
        return {type(it).__name__ for it in self.passes} - needed

    def with_readers(self, names: Container[str]) -> set[str]:
        """Return the names of some passes, and of all that read what those draw."""
        found, missing = set[str](), set[str]()
        for it in self.passes:
            if type(it).__name__ in names or any(slot.name in missing for slot in it.reads):
                found.add(type(it).__name__)
                missing |= {slot.name for slot in it.writes} - _ALWAYS_DRAWN
        return found

    def has_keeper_not_in(self, last: "GamesPasses") -> bool:
        """Return whether a pass with a persistent slot has been added."""
        added = (it for it in self.passes if not any(it is old for old in last.passes))
        return any(slot.persistent for it in added for slot in it.writes)
