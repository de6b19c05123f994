"""The scripting state of one level. Switching level or reloading starts a new one."""

import collections
import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import esper

from engine.components.fields import Triple
from engine.components.vector import Vector
from engine.core.input_state import InputEvent, InputState, KeyHandler
from engine.loaders.scene.document import SceneDocument
from engine.loaders.scene.registry import Registry
from engine.physics import body_holding
from engine.physics.state import TouchEvent
from engine.scripting import spawning
from engine.scripting.behaviours import Behaviours
from engine.scripting.events import Events
from engine.scripting.imports import Imports
from engine.scripting.post_effects import PostEffects
from engine.scripting.tasks import Tasks
from engine.scripting.tweens import Tweens

LoadSteps = list[Callable[[], object]]  # the calls that build a level
_Result = TypeVar("_Result")


class Level:
    """Holds a level's tasks, event handlers, tweens, scripts and the steps that loaded it."""

    def __init__(self, world: str) -> None:
        self.world = world  # the name of its esper world
        self.load_steps: LoadSteps = []
        self.file: Path | None = None  # the first that was loaded
        self.registry = Registry()
        # Each scene file as its author left it, by its real path. Play does not change these.
        self.documents: dict[Path, SceneDocument] = {}
        self.imports, self.tasks = Imports(), Tasks()
        self.events, self.tweens = Events(self.tasks, self.imports.files), Tweens(self.tasks)
        self.behaviours = Behaviours(self.tasks)
        self.key_handlers: list[KeyHandler] = []
        # Each is asked about a press before the HUD and the game, and says whether it took that.
        self.key_listeners: list[Callable[[InputEvent], bool]] = []
        self.post_effects: PostEffects = {}
        self.paused, self.time_scale = False, 1.0
        self.captures_mouse: bool | None = None  # None leaves it to the camera
        self.one_shot_sounds: set[int] = set()  # entities that are deleted when their Sound ends
        self.has_run = False  # whether it has had a frame that the sandbox did not hold
        self.is_in_game_code = False
        self.touching: set[tuple[int, int]] = set()
        # For a touching (collider, other) pair: the body that holds the collider, if not itself.
        self._bodies: dict[tuple[int, int], int | None] = {}
        self.pending_touch_events: collections.deque[tuple[TouchEvent, int, int]]
        self.pending_touch_events = collections.deque()
        self.pending_impacts = collections.deque[tuple[int, int, float, Triple]]()
        self.pending_breaks = collections.deque[tuple[int, int | None]]()

    def build(self, step: Callable[[], _Result]) -> _Result:
        """Call `step`, and record it for a reload unless the game's own code is calling."""
        is_new = not self.is_in_game_code
        with self.running_game_code():
            result = step()
        self.load_steps += [step] * is_new
        return result

    @contextlib.contextmanager
    def running_game_code(self) -> Iterator[None]:
        """Mark the game's own code as running.

        What it loads is not recorded as a load step, because a reload runs that code again.
        """
        was_in_game_code, self.is_in_game_code = self.is_in_game_code, True
        try:
            yield
        finally:
            self.is_in_game_code = was_in_game_code

    def note_touch(self, pair: tuple[int, int], *, touching: bool) -> None:
        """Queue "touch" or "separate" for both entities of a pair, if their contact has changed."""
        if touching != (pair in self.touching):
            self.touching ^= {pair}
            event: TouchEvent = "touch" if touching else "separate"
            self.pending_touch_events += [(event, *pair), (event, *pair[::-1])]

    def resume_touch(self, pair: tuple[int, int]) -> None:
        """Note that a pair was touching when the game was saved. It gets no "touch" event."""
        self.touching.add(pair)
        for entity, other in (pair, pair[::-1]):
            if (holder := body_holding(entity)) not in (None, entity):
                self._bodies[entity, other] = holder

    @property
    def has_physics_events(self) -> bool:
        """Whether `announce_physics` has anything to emit."""
        return bool(self.pending_touch_events or self.pending_impacts or self.pending_breaks)

    def announce_physics(self) -> None:
        """Emit the queued physics events, also to the body that holds the collider or joint."""
        self._announce_touches()
        while self.pending_impacts:
            entity, other, speed, point = self.pending_impacts.popleft()
            if esper.entity_exists(other):
                self._announce("impact", entity, other, speed, Vector(point))
        while self.pending_breaks:
            self._announce("joint_broke", *self.pending_breaks.popleft())

    def _announce(self, event: str, entity: int, *values: object) -> None:
        if esper.entity_exists(entity):
            body = body_holding(entity)
            self.events.emit(event, entity, *values)
            if body is not None and body != entity and esper.entity_exists(body):
                self.events.emit_to(body, event, body, *values)

    def _announce_touches(self) -> None:
        while self.pending_touch_events:
            event, entity, other = self.pending_touch_events.popleft()
            body = self._bodies.pop((entity, other), None)
            # An earlier handler may have destroyed either entity. "separate" is still sent if only
            # the other is gone.
            if esper.entity_exists(entity) and (event != "touch" or esper.entity_exists(other)):
                if event == "touch" and (holder := body_holding(entity)) not in (None, entity):
                    self._bodies[entity, other] = body = holder
                if self.events.has_any(event):
                    self.events.emit(event, entity, other)
            if body is not None and esper.entity_exists(body):
                self.events.emit_to(body, event, body, other)

    def checkpoint(self) -> Callable[[], None]:
        """Return a function that puts the level back, but for what `game_objects` hold.

        The tasks that are running are held until `tasks.release`. In their place, tweens go on as
        copies, and the async functions of Scripts start again.
        """
        attributes, tweens, self.tweens = self._played(), self.tweens, Tweens(self.tasks)
        self.tasks.hold({**tweens.copies_in(self.tweens), **self.behaviours.restarts()})
        rewinds = [self.events.checkpoint(), self.behaviours.checkpoint()]

        def rewind() -> None:
            try:
                self.tasks.cancel_all()
            finally:
                for each in rewinds:
                    each()
                vars(self).update(attributes)

        return rewind

    def game_objects(self) -> list[object]:
        """Return the level's containers, its handlers and its modules' variables."""
        return [*self._played().values(), *self.events.handlers(), *self.imports.namespaces()]

    def _played(self) -> dict[str, object]:
        """Return the attributes that play may change, and that saving does not."""
        kept = ("file", "load_steps", "documents", "is_in_game_code")
        return {name: value for name, value in vars(self).items() if name not in kept}

    def forget_entities(self) -> None:
        """Drop all state that refers to entities, as esper was cleared and will reuse ids."""
        self.tasks.end_with(self.tasks.entities())
        self.events.forget_entities()
        self.touching, self.one_shot_sounds = set(), set()
        self._bodies, self.behaviours = {}, Behaviours(self.tasks)
        for queue in (self.pending_touch_events, self.pending_impacts, self.pending_breaks):
            queue.clear()

    def close(self) -> None:
        """Cancel the tasks and drop the game's functions, to free what they hold at once."""
        self.tasks.close()
        spawning.forget_classes()
        self.events.clear()
        self.key_handlers.clear()
        self.key_listeners.clear()
        self.post_effects.clear()
        self.load_steps, self.behaviours = [], Behaviours(self.tasks)


class CurrentLevel:
    """Holds the level that is running, so that the systems follow a switch of level."""

    def __init__(self, level: Level, controls: InputState) -> None:
        self.level, self._controls = level, controls

    def fixed_update(self, dt: float) -> None:
        """Call the game's handlers of one fixed step, with the input since the last one."""
        with self._controls.fixed_step():
            self.level.events.emit("fixed_update", dt)
