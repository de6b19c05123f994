"""Decides what a window shows while the programs that a frame needs are being compiled."""

from collections.abc import Container

from engine.app.loading_screen import LoadingScreen
from engine.app.runtime import Runtime
from engine.extract.frame import Frame
from engine.extract.look import Look
from engine.gpu.linkers import PendingProgram
from engine.render.picking import precompile_picking
from engine.render.render_pass import RenderPass
from engine.render.slots import ENGINE_SLOTS, OUTPUT, SCENE_COLOR, SCENE_DEPTH
from engine.world import journal

_CONVERGING = frozenset(["bounce", "reflections"])  # a skipped draw spoils only their history
_OPTIONAL = _CONVERGING | {"shadows", "Grid"}  # a picture can do without a draw of these
_PANELS = frozenset(["hud", "overlay", "sandbox", "refining"])  # each frame draws these anew
_READ_BY_ENGINE = {it.name for it in ENGINE_SLOTS} - {
    SCENE_COLOR.name,
    SCENE_DEPTH.name,
    OUTPUT.name,
}


class ShaderScheduler:
    """Lets the passes skip the draws whose programs are not ready, and then makes up for that.

    A new kind of mesh appears once its program is ready, and so does a game's pass. A change to the
    whole picture, such as another quality or one more light, is put off: the frame is drawn again
    with the last `Look`. Where none of that will do, as in a level's first frame, it waits and
    answers the window.

    In software a new look is first rehearsed, with every draw skipped, since it may also draw with
    finished programs in ways that Mesa must compile them again for.
    """

    def __init__(self, runtime: Runtime, loading_screen: LoadingScreen) -> None:
        self._runtime = runtime
        self._compiler = runtime.renderer.shaders.compiler
        self._compiler.on_wait = loading_screen.report_compiling
        self._shown: Look | None = None  # of the level's last picture
        self._level = ""
        self._spoiled: set[str] = set()  # the systems that hold something drawn with a skip
        self._games_passes: list[RenderPass] = []
        self._rehearsed: set[object] = set()  # the level's looks that need no further rehearsal
        self._subject: object = None  # of the rehearsal
        self._rehearsals = 0  # that are left in this frame
        self.may_put_off = False  # otherwise every frame is complete
        self.has_waited = False  # since someone cleared it

    def begin_frame(self) -> None:
        """Take a program that is ready. Call it before the frame is extracted."""
        runtime, compiler = self._runtime, self._compiler
        if self._level != runtime.current.level.world or not self.may_put_off:
            self._level, self._shown = runtime.current.level.world, None
            self._rehearsed.clear()
        has_taken = compiler.pending and compiler.take_one()
        # A program may also have been finished by a wait for it, or be wanted in this frame.
        if self._spoiled and (has_taken or self._shown is None or not self.is_busy):
            self._redraw_spoiled()
        # The editor undoes an edit that fails, but only in the frame that follows it.
        runtime.renderer.shaders.checks_games_code = runtime.sandbox.editor is not None
        if self._shown is None or not self.is_busy:
            runtime.visibility.held, compiler.postponed_passes = None, frozenset()

    def before_passes(self, frame: Frame) -> None:
        compiler = self._compiler
        if not self._rehearsals:
            compiler.skips.clear()
            self._find_games_passes()
            self._rehearsals = self._rehearsals_for(frame)
        compiler.may_skip = True
        compiler.may_substitute = not (self._shown is None or frame.settles or self._rehearsals)
        compiler.rehearse(self._rehearsals > 0)

    def after_passes(self, frame: Frame) -> bool:
        """Return whether the scene must be drawn again, from the new frame that this extracts."""
        runtime, compiler = self._runtime, self._compiler
        compiler.may_skip = compiler.may_substitute = False
        compiler.rehearse(False)
        if is_rehearsal := self._rehearsals > 0:
            self._rehearsals -= 1
            if self._rehearsals:
                runtime.visibility.redraw(shadows=True, history=False)
                return self._extract_again()
        main, shown = runtime.renderer.main, self._shown
        look = Look.of(frame, main.view if main else frame.main, self._post_effects())
        asked = [it for it in compiler.pending.values() if not it.is_submitted]
        if asked:
            compiler.submit()
        if shown is None:  # a mistake in a game's shader must fail the load
            runtime.renderer.shaders.need_games_programs()
        self._spoiled |= {system for system, _ in compiler.skips}
        is_drawn = True
        if shown is None or frame.settles:
            if compiler.skips or (shown is None and self.is_busy):
                is_drawn = self._wait({it for it in compiler.pending.values() if it.is_needed})
        elif compiler.skips:
            is_drawn = self._make_up_for_skips(look, shown, asked)
        if is_rehearsal:
            self._spoiled |= {"shadows", *_CONVERGING}
            if not (runtime.visibility.held or compiler.postponed_passes):
                self._rehearsed.add(self._subject)
        elif is_drawn:
            self.before_panels()
            self._shown = shown if compiler.skips else look
            self._prepare_editor(frame)
            return False
        self._redraw_spoiled()
        return self._extract_again()

    def before_panels(self) -> None:
        """Let the HUD and the editor skip draws too, except in a level's first frame."""
        self._compiler.may_skip, self._compiler.skippable_passes = self._shown is not None, ()

    def end_frame(self) -> None:
        if self._compiler.pending:
            self._compiler.submit()
        self._compiler.may_skip = self._compiler.may_substitute = False
        self._compiler.rehearse(False)
        self._rehearsals = 0

    @property
    def is_busy(self) -> bool:
        """Whether the scene lacks something that is still being compiled."""
        pending = self._compiler.pending.values()
        return any(it.is_needed and it.system not in _PANELS for it in pending)

    def _make_up_for_skips(self, look: Look, shown: Look, asked: list[PendingProgram]) -> bool:
        """Return whether the picture will do as it is. If not, see that the next one will."""
        runtime, compiler = self._runtime, self._compiler
        is_same = look.has_programs_of(shown)
        if not (is_same or runtime.visibility.held):
            runtime.visibility.held = shown
            for program in asked:  # also for the meshes that are out of view
                program.is_needed = True
            return False
        missed = [
            (system, programs)
            for (system, is_mesh), programs in compiler.skips.items()
            if not (is_same and (is_mesh or system in _OPTIONAL))
        ]
        if games := {system for system, _ in missed if system in compiler.skippable_passes}:
            compiler.postponed_passes |= games
            return False
        # It waits for no others, since those of a look that was put off may take far longer.
        return not missed or self._wait({it for _, programs in missed for it in programs})

    def _find_games_passes(self) -> None:
        """Tell the compiler which of them a frame can be drawn without."""
        runtime, systems = self._runtime, journal.processors()
        own = runtime.schedule.systems
        passes = (it for it in systems if isinstance(it, RenderPass))
        self._games_passes = [it for it in passes if not type(it).__module__.startswith("engine.")]
        self._compiler.skippable_passes = ()
        if not (self._games_passes and self._shown) or runtime.device.is_shared:
            return  # with GL calls of its own, a pass may keep anything
        if {id(own["lit"]), id(own["post"])} <= set(map(id, systems)):  # or one takes their place
            names = {type(it).__name__ for it in self._games_passes}
            needed = {type(it).__name__ for it in self._games_passes if _is_relied_on(it)}
            self._compiler.skippable_passes = names - needed

    def _rehearsals_for(self, frame: Frame) -> int:
        runtime, effects = self._runtime, frame.main.effects
        can_gain = self._compiler.linker and runtime.device.driver.tuning.compiler_threads
        is_put_off = runtime.visibility.held or self._compiler.postponed_passes
        if not (can_gain and self.may_put_off) or is_put_off or frame.settles:
            return 0
        look = Look.of(frame, frame.main, self._post_effects())
        self._subject = look.choices, *map(id, self._games_passes)
        if self._subject in self._rehearsed:
            return 0
        return 2 if effects.bounce or effects.reflections else 1  # the first has no history to read

    def _prepare_editor(self, frame: Frame) -> None:
        runtime = self._runtime
        if runtime.overlay.sandbox and self._compiler.linker and self._compiler.may_skip:
            runtime.device.labels.system = "sandbox"
            precompile_picking(runtime.renderer, frame)

    def _post_effects(self) -> tuple[int, ...]:
        return tuple(id(it) for it in self._runtime.current.level.post_effects if it.enabled)

    def _extract_again(self) -> bool:
        self._runtime.visibility.process(0)
        return self._runtime.frame_state.frame is not None

    def _wait(self, programs: Container[PendingProgram]) -> bool:
        """Wait for what the picture lacks, and return False, since it must be drawn again."""
        self._runtime.device.labels.system, self.has_waited = "", True
        self._compiler.wait(programs=programs)
        return False

    def _redraw_spoiled(self) -> None:
        spoiled, self._spoiled = self._spoiled, set()
        self._runtime.visibility.redraw(
            shadows="shadows" in spoiled, history=bool(spoiled & {*_CONVERGING, "prepass"})
        )


def _is_relied_on(render_pass: RenderPass) -> bool:
    """Return whether later frames or the engine's shaders read what a pass draws."""
    return any(slot.persistent or slot.name in _READ_BY_ENGINE for slot in render_pass.writes)
