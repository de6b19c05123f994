"""Play and Stop."""

import contextlib
import functools
import sys
from collections.abc import Callable
from dataclasses import dataclass, field

import esper

from engine.components import LightComponent
from engine.core.editor_overrides import EditorCamera
from engine.maths.arrays import Ints
from engine.sandbox.document.checkpoint import Checkpoint
from engine.sandbox.document.edit_log import Note
from engine.sandbox.document.playtest import Keys, Playtest, script_entities
from engine.sandbox.document.replay import EntityMap, Replay
from engine.sandbox.editor_state import EditorState
from engine.sandbox.history import Mark
from engine.sandbox.host import EditorHost, Levels
from engine.sandbox.progress import LIGHT
from engine.scripting import error_reports
from engine.world import journal

_TASKS_WAIT = "Tasks that were running wait, so that Stop can go back. Live plays the game itself."
_LEVEL_GONE = "The level was replaced in play, so there is no Stop. Live is on."
_WORLD_LEFT = "Stopped, since the game switched to another esper world. Live can follow it there."


@dataclass
class _Tuning:
    """The edits that were made in play to one level, and that Stop takes back."""

    notes: list[Note]
    twins: EntityMap


@dataclass
class _Start:
    """How things stood when Play was pressed."""

    checkpoint: Checkpoint
    mark: Mark
    camera: EditorCamera | None
    sets: list[Ints]  # the selection, and what was hidden and locked
    active: int | None
    preview_light: bool
    playtest: Playtest | None = None
    earlier: list[_Tuning] = field(default_factory=list)  # in the levels that the playtest has left


class PlayMode:
    """Lets game time pass, and puts the level back afterwards.

    `edited` is the state of the level that is saved. `shown` is the one in the window: another
    while a script's level is played. A level `is_live` if it had run before the sandbox opened.
    With `runs_game_itself`, time passes for such a level with no way back, and no task is held.
    """

    edited: EditorState
    shown: EditorState
    is_live: bool

    def __init__(self, host: EditorHost) -> None:
        self._host, self.speed = host, 1.0
        self._start: _Start | None = None
        self._tunings: list[_Tuning] = []
        self.runs_game_itself = False
        self._is_switching = False  # a start or a stop is waiting for the frame to end
        self._camera_due: list[EditorCamera | None] = []
        self._edit(EditorState(host))

    @property
    def is_playing(self) -> bool:
        """Whether there is something for Stop to put back, even if time is held."""
        return self._start is not None

    @property
    def is_trying(self) -> bool:
        """Whether a level that had never run is being played."""
        return self.is_playing and not self.is_live

    @property
    def is_in_playtest(self) -> bool:
        return bool(self._start and self._start.playtest)

    @property
    def has_tuning(self) -> bool:
        """Whether there are edits from play to keep."""
        if self._start:
            since = None if self._start.playtest else self._start.mark
            return bool(self._start.earlier or self.shown.edits.history.notes(since))
        return bool(self._tunings)

    def stop_if_world_left(self) -> bool:
        """Stop if the game has left the esper world that Stop returns to. Return whether it has."""
        state = self.edited
        if not self._start or state.is_current or state.level is not self._host.current.level:
            return False
        esper.switch_world(state.world)
        self.stop(then=lambda: state.set_status(_WORLD_LEFT, is_error=True))
        return True

    def follow_level(self, *, is_opened: bool) -> EditorState:
        """Return the state to show, now that another level or world is running.

        Unless that `is_opened` from the File menu, a running game stays one.
        """
        if self._start and self._start.playtest:
            if self.shown is not self.edited:
                self._start.earlier += self._tuning_since(self._start)
            self.shown = EditorState(self._host)
            self.shown.authoring.keeps_notes = True
            self._follow_into_playtest()
        elif self.edited.is_current:
            self.shown = self.edited
        else:
            self._follow_replacement(stays_live=self.is_live and not is_opened)
        return self.shown

    def place_camera(self) -> None:
        """Put the editor's camera back, if Stop or a reload has asked for that."""
        if self._camera_due:
            self._host.overrides.camera = self._camera_due.pop()

    def play(self) -> None:
        """Let time pass at `speed`, or hold it if it is passing."""
        if self._host.overrides.speed:
            self._host.overrides.speed = 0
        else:
            self._begin(lambda: setattr(self._host.overrides, "speed", self.speed))

    def step(self) -> None:
        """Let one frame's time pass."""
        overrides = self._host.overrides

        def request() -> None:
            overrides.speed = 0
            overrides.steps_requested += 1

        self._begin(request)

    def hand_over(self) -> None:
        """Let the game run at full speed, as the sandbox has been closed."""
        self._notice_tasks()
        if self.is_live and self._start and self._start.checkpoint.holds_tasks:
            self.stop(then=self._resume_game)  # its tasks have seen nothing of this play
        elif self.is_live:  # it plays on with the edits, and there is no going back
            self._start, self._tunings = None, []
            self._host.overrides.speed = 1
        else:
            self._begin(lambda: setattr(self._host.overrides, "speed", 1))

    def switch_to_game(self) -> None:
        """Stop, and switch between playing the game itself and playing so that Stop can go back."""
        self.runs_game_itself, self._host.overrides.speed = not self.runs_game_itself, 0
        self.stop()

    def stop(self, then: Callable[[], object] = lambda: None) -> None:
        """Put everything back before the next frame, and call `then`."""
        if self._start and not self._is_switching:
            self._host.overrides.speed, self._is_switching = 0, True
            stop = functools.partial(self._stop, then=then)
            self._run_long("Putting back", lambda: self._host.requests.append(stop))

    def keep(self) -> None:
        """Stop, and make the edits from play again as one step."""
        if self._start:
            self.stop(then=self.keep)
        elif tunings := self._tunings:
            self._tunings = []
            self._run_long("Keeping the changes among", lambda: self._keep_now(tunings))

    def _keep_now(self, tunings: list[_Tuning]) -> None:
        left_out = 0
        with self.edited.edits.history.group("the changes from play"):
            for tuning in tunings:
                replay = Replay(self.edited, tuning.twins)
                replay.run(tuning.notes)
                left_out += replay.left_out
        lost = ", but not those to what play had made" * bool(left_out)
        self.edited.set_status(f"Kept the changes from play{lost}", is_error=bool(lost))

    def _tuning_since(self, start: _Start) -> list[_Tuning]:
        """Return the edits that play has made to the level that is shown, if there are any."""
        notes = self.shown.edits.history.notes(None if start.playtest else start.mark)
        twins = EntityMap(same=True)
        if start.playtest:
            twins = EntityMap((twin, entity) for entity, twin in start.playtest.twins.items())
        return [_Tuning(notes, twins)] if notes else []

    def _follow_replacement(self, *, stays_live: bool) -> None:
        host, old, had_stop = self._host, self.edited, self.is_playing
        if old.level.file and old.level.file == host.current.level.file and host.overlay.sandbox:
            self._camera_due = [host.overrides.camera]  # it has been reloaded
        if self.is_trying:
            host.overrides.speed, host.overlay.sandbox = 0, True
        runs_game_itself = stays_live and (had_stop or self.runs_game_itself)
        self._edit(new := EditorState(host), is_live=stays_live)
        self.runs_game_itself = runs_game_itself
        new.set_status(_LEVEL_GONE * (had_stop and stays_live))
        if new.level is old.level and not old.edits.history.is_saved:  # in another esper world
            new.edits.history.mark_unsaved()

    def _edit(self, state: EditorState, *, is_live: bool = False) -> None:
        self.edited = self.shown = state
        self._start, self._tunings = None, []
        self.is_live = is_live or state.level.has_run
        self._keys: Keys | None = None
        if state.level.imports.has_scripts and not self.is_live:
            self._keys, state.authoring.keeps_notes = script_entities(state.level), True

    def _notice_tasks(self) -> None:
        """Take a level for a running game if it has tasks, and no script to start them again."""
        if self._keys is None and not self._start and self.edited.level.tasks.count:
            self.is_live = True

    def _resume_game(self) -> None:
        """Give the window back to the game after a Stop, with the edits from play."""
        overrides = self._host.overrides
        self._host.overlay.sandbox, self._camera_due = False, []
        overrides.speed, overrides.camera = 1, None
        self.keep()

    def _begin(self, run: Callable[[], object]) -> None:
        """Note how things stand, unless play has begun already, and call `run`."""
        if self._is_switching:
            return
        self._notice_tasks()
        if self._start or self.runs_game_itself:
            run()
        else:
            self._is_switching = True
            self._run_long("Getting ready to play", lambda: self._begin_now(run))

    def _run_long(self, verb: str, action: Callable[[], object]) -> None:
        """Call an action that is quick for each entity, but visits them all."""
        self.shown.progress.run(
            verb, journal.entity_count(), action, weight=LIGHT, can_cancel=False
        )

    def _begin_now(self, run: Callable[[], object]) -> None:
        host, state, self._is_switching = self._host, self.edited, False
        sets = [it.entities for it in (state.selection, state.hidden, state.locked)]
        checkpoint = Checkpoint(host, is_running=self.is_live)  # first, since it may raise
        start = _Start(
            checkpoint,
            state.edits.history.mark(is_floor=not self.is_live or checkpoint.holds_tasks),
            host.overrides.camera,
            sets,
            state.selected,
            host.overrides.preview_light,
        )
        state.authoring.keeps_notes, self._tunings = True, []
        is_dark = start.preview_light and not len(state.scene.slots_with(LightComponent))
        state.set_status("The preview light is off in play: add a light" * is_dark)
        if self.is_live and start.checkpoint.holds_tasks:
            state.set_status(_TASKS_WAIT)
        host.requests.append(lambda levels: levels.forget_play_error())
        if self._keys is None:
            if not self.is_live:  # or a joint would hold its bodies as they stood before an edit
                start.checkpoint.restart_systems()
            self._start = start
            run()
        else:
            self._is_switching = True
            host.requests.append(lambda levels: self._begin_playtest(levels, start, run))

    def _begin_playtest(self, levels: Levels, start: _Start, run: Callable[[], object]) -> None:
        self._is_switching = False
        try:
            start.playtest = playtest = Playtest(self.edited, self._keys or {})
            self.edited.progress.end()  # the loading screen takes over
            levels.begin_playtest(playtest.unsaved, playtest.repeat_edits)
        except Exception as error:
            self._restore(start)
            print(error_reports.report(error), end="", file=sys.stderr, flush=True)
            self.edited.set_status(error_reports.summary(error), is_error=True)
            return
        self._start = start
        if self._host.overlay.sandbox:
            self._camera_due = [start.camera]
        run()

    def _follow_into_playtest(self) -> None:
        """Select the played twins of what was selected, unless the game has switched level."""
        start, shown = self._start, self.shown
        if not (start and start.playtest):
            return
        if start.playtest.level is not shown.level:
            start.playtest.twins.clear()
        twins = start.playtest.twins
        chosen = [twins[it] for it in start.sets[0].tolist() if it in twins]
        shown.selection.set(chosen, active=twins.living(start.active))
        if start.playtest.left_out:
            cause = "the script made other entities this time"
            shown.set_status(f"Some edits are not in this play: {cause}", is_error=True)

    def _stop(self, levels: Levels, then: Callable[[], object]) -> None:
        start, self._start, self._is_switching = self._start, None, False
        if start is None:
            return
        self.shown.edits.history.seal()
        self._tunings = start.earlier + self._tuning_since(start)
        with contextlib.ExitStack() as rest:  # a task's `finally` block may raise
            rest.callback(self._finish_stop, levels, then)
            rest.callback(self._restore, start)
            levels.end_play()

    def _finish_stop(self, levels: Levels, then: Callable[[], object]) -> None:
        levels.forget_play_error()
        self.shown = self.edited
        if self._tunings:
            self.edited.set_status("Your changes in play were taken back. Keep makes them again.")
        with self.edited.showing_errors():
            then()

    def _restore(self, start: _Start) -> None:
        self.edited.edits.history.return_to(start.mark)
        try:
            start.checkpoint.restore()
        finally:
            self._restore_editor(start)

    def _restore_editor(self, start: _Start) -> None:
        host, state = self._host, self.edited
        state.authoring.keeps_notes = self._keys is not None
        state.selection.set(start.sets[0], active=start.active)
        state.hidden.set(start.sets[1])
        state.locked.set(start.sets[2])
        state.set_status("")
        host.overrides.speed, self._camera_due = 0, [start.camera]
        host.overrides.camera, host.overrides.preview_light = start.camera, start.preview_light
        host.overlay.sandbox = True
