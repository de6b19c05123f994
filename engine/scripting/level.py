"""What the loaded files have set going. Switching level, or reloading, starts a new one."""

import collections
import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import esper

from engine.core.input_state import InputState, KeyHandler
from engine.loaders.scene.document import SceneDocument
from engine.loaders.scene.registry import Registry
from engine.physics import body_holding
from engine.scripting.behaviours import Behaviours
from engine.scripting.events import Events
from engine.scripting.imports import Imports
from engine.scripting.tasks import Tasks
from engine.scripting.tweens import Tweens

LoadSteps = list[Callable[[], object]]  # the calls that build a level
_Result = TypeVar("_Result")


class Level:
    def __init__(self, world: str) -> None:
        self.world = world  # esper's
        self.load_steps: LoadSteps = []
        self.file: Path | None = None  # the first that was loaded
        self.registry: Registry = {}
        # Each scene file as its author left it, by its real path. Play does not change these.
        self.documents: dict[Path, SceneDocument] = {}
        self.imports, self.tasks = Imports(), Tasks()
        self.events, self.tweens = Events(self.tasks, self.imports.files), Tweens(self.tasks)
        self.behaviours = Behaviours(self.tasks)
        self.key_handlers: list[KeyHandler] = []
        self.paused, self.time_scale = False, 1.0
        self.passing_sounds: set[int] = set()  # entities that end with their Sound
        self._is_busy = False
        self.touching: set[tuple[int, int]] = set()
        self._bodies: dict[tuple[int, int], int | None] = {}  # of the first of a touching pair
        self._unannounced: collections.deque[tuple[str, int, int]] = collections.deque()

    def build(self, step: Callable[[], _Result]) -> _Result:
        """Make a call, and keep it for a reload."""
        is_new = not self._is_busy
        with self.busy():
            result = step()
        self.load_steps += [step] * is_new
        return result

    @contextlib.contextmanager
    def busy(self) -> Iterator[None]:
        """What the game's own code loads, it will load again."""
        was_busy, self._is_busy = self._is_busy, True
        try:
            yield
        finally:
            self._is_busy = was_busy

    def note_touch(self, pair: tuple[int, int], *, touching: bool) -> None:
        if touching != (pair in self.touching):
            self.touching ^= {pair}
            event = "touch" if touching else "separate"
            self._unannounced += [(event, *pair), (event, *pair[::-1])]

    def resume_touch(self, pair: tuple[int, int]) -> None:
        """Note that a pair was touching when the game was saved. It gets no "touch" event."""
        self.touching.add(pair)
        for entity, other in (pair, pair[::-1]):
            if (holder := body_holding(entity)) not in (None, entity):
                self._bodies[entity, other] = holder

    def announce_touches(self) -> None:
        while self._unannounced:
            event, entity, other = self._unannounced.popleft()
            body = self._bodies.pop((entity, other), None)
            # An earlier handler may have destroyed either. Only a parting is still news then.
            if esper.entity_exists(entity) and (event != "touch" or esper.entity_exists(other)):
                if event == "touch" and (holder := body_holding(entity)) not in (None, entity):
                    self._bodies[entity, other] = body = holder
                self.events.emit(event, entity, other)
            if body is not None and esper.entity_exists(body):
                self.events.tell(body, event, body, other)

    def forget_entities(self) -> None:
        """esper was cleared, and gives their numbers out again."""
        self.tasks.end_with(self.tasks.entities())
        self.events.forget_entities()
        self.touching, self.passing_sounds = set(), set()
        self._bodies, self.behaviours = {}, Behaviours(self.tasks)
        self._unannounced.clear()

    def close(self) -> None:
        """Let go of the game's functions at once, and so of all that they hold."""
        self.tasks.close()
        self.events.clear()
        self.key_handlers.clear()
        self.load_steps, self.behaviours = [], Behaviours(self.tasks)


class CurrentLevel:
    """Holds the level that is running, so that the systems follow a switch of level."""

    def __init__(self, level: Level, controls: InputState) -> None:
        self.level, self._controls = level, controls

    def fixed_update(self, dt: float) -> None:
        """Call the game's handlers of one fixed step, with the input since the last one."""
        with self._controls.fixed_step():
            self.level.events.emit("fixed_update", dt)
