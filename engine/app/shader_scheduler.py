"""Decides what a window shows while the programs that a frame needs are being compiled."""

import time
from collections.abc import Container

from engine.app.games_passes import GamesPasses
from engine.app.late_textures import LateTextures
from engine.app.loading_screen import LoadingScreen
from engine.app.runtime import Runtime
from engine.extract.frame import Frame, View
from engine.extract.look import Look
from engine.gpu.linkers import PendingProgram, Skips
from engine.render.picking import precompile_picking
from engine.render.slots import SHADOW_ATLAS
from engine.render.small_programs import precompile_small_programs

_CONVERGING = frozenset(["bounce", "reflections"])  # a skipped draw spoils only their history
_OPTIONAL = _CONVERGING | {"shadows", "Grid"}  # a picture can do without a draw of these
_PANELS = frozenset(["hud", "overlay", "sandbox", "refining"])  # each frame draws these anew


class ShaderScheduler:
    """Lets the passes skip the draws whose programs are not ready, and then makes up for that.

    A new kind of mesh appears once its program is ready, and so does a game's pass. A change to the
    whole picture, such as another quality, light or projection, is put off: the frame is drawn
    again with the last `Look`. A camera that begins on a texture leaves that as it was. Where none
    of that will do, as in a level's first frame or a photograph, it waits and answers the window.

    In software a new look is first rehearsed, with every draw skipped, since it may also draw with
    finished programs in ways that Mesa must compile them again for.
    """

    def __init__(self, runtime: Runtime, loading_screen: LoadingScreen) -> None:
        self._runtime = runtime
        self._compiler = runtime.renderer.shaders.compiler
        self._compiler.on_wait = loading_screen.report_compiling
        self._compiler.is_discarding = self._is_discarding
        self._shown: Look | None = None  # of the level's last picture
        self._level = ""
        self._spoiled: set[str] = set()  # the systems that hold something drawn with a skip
        self._games = GamesPasses(runtime)
        self._textures = LateTextures(runtime)
        self._has_small_programs = False
        self._rehearsed: set[object] = set()  # the level's looks that need no further rehearsal
        self._subject: object = None  # of the rehearsal
        self._rehearsals = 0  # that are left in this frame
        self.main_view: View | None = None  # while the passes draw the scene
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

    def before_extraction(self) -> list[tuple[Frame, View]]:
        """Return the last frame's photographs that are still to be drawn, once they can be."""
        if photographs := self._textures.take_stopped():
            self._wait(self._textures.programs)
        return photographs

    def before_passes(self, frame: Frame) -> None:
        compiler = self._compiler
        if not self._rehearsals:
            compiler.skips.clear()
            self._choose_how_to_draw(frame)
        compiler.may_skip = True
        compiler.may_substitute = not (self._shown is None or frame.settles or self._rehearsals)
        self._rehearse(self._rehearsals > 0)

    def before_texture(self, frame: Frame, view: View) -> bool:
        """Return whether the view of a camera with a `target` is drawn now."""
        if self._shown is None or frame.settles:
            self._textures.forget()
        return self._textures.begin_view(frame, view, is_rehearsal=self._rehearsals > 0)

    def after_texture(self, frame: Frame, view: View) -> bool:
        """Return whether what such a view has drawn may go into its texture."""
        skips = self._textures.end_view(frame, view)
        self._note_spoiled(skips)
        return not skips

    def after_passes(self, frame: Frame) -> bool:
        """Return whether the scene must be drawn again, from the new frame that this extracts."""
        runtime, compiler = self._runtime, self._compiler
        compiler.may_skip = compiler.may_substitute = False
        self._rehearse(False)
        if is_rehearsal := self._rehearsals > 0:
            self._rehearsals -= 1
            if self._rehearsals:
                runtime.visibility.redraw(shadows=True, history=False)
                return self._extract_again()
        shown = self._shown
        asked = [it for it in compiler.pending.values() if not it.is_submitted]
        if asked:
            compiler.submit()
        if shown is None:  # a mistake in a game's shader must fail the load
            runtime.renderer.shaders.need_games_programs()
        self._note_spoiled(compiler.skips)
        is_drawn = True
        if shown is None or frame.settles:
            if compiler.skips or (shown is None and self.is_busy):
                is_drawn = self._wait({it for it in compiler.pending.values() if it.is_needed})
        elif compiler.skips:
            is_drawn = self._make_up_for_skips(frame, shown, asked)
        if is_rehearsal:
            self._spoiled |= {"shadows", *_CONVERGING}
            if not (runtime.visibility.held or compiler.postponed_passes):
                self._rehearsed.add(self._subject)
        elif is_drawn:
            self.before_panels()
            self._shown, self.main_view = self._look_of(frame).after(shown), None
            self._prepare_ahead(frame)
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
        self._rehearse(False)
        self._rehearsals, self.main_view = 0, None
        self._textures.end_frame()

    @property
    def is_busy(self) -> bool:
        """Whether the scene lacks something that is still being compiled."""
        pending = self._compiler.pending.values()
        return any(it.is_needed and it.system not in _PANELS for it in pending)

    def _rehearse(self, is_on: bool) -> None:
        self._compiler.rehearse(is_on)
        # Mesa fills a new texture with zeros, and high quality's atlas may take 256 MB.
        self._runtime.renderer.pool.stand_ins = (SHADOW_ATLAS.name,) if is_on else ()

    def _is_discarding(self) -> bool:
        """Return whether what the passes have drawn so far is certain to be drawn again."""
        frame, shown = self._runtime.frame_state.frame, self._shown
        if not (frame and self.main_view and (self._rehearsals or self._compiler.skips)):
            return False
        is_certain = self._rehearsals or frame.settles or self._textures.is_lacking
        if not (is_certain or shown is None or self._missed(frame, shown)):
            return False
        self._spoiled.add("shadows")  # the pass that asks may be the one that draws them
        return True

    def _missed(self, frame: Frame, shown: Look) -> list[tuple[str, set[PendingProgram]]]:
        """Return the skips that a picture cannot do without, each with its system."""
        is_same = self._look_of(frame).has_programs_of(shown)
        return [
            (system, programs)
            for (system, is_mesh), programs in self._compiler.skips.items()
            if not (is_same and (is_mesh or system in _OPTIONAL))
        ]

    def _make_up_for_skips(self, frame: Frame, shown: Look, asked: list[PendingProgram]) -> bool:
        """Return whether the picture will do as it is. If not, see that the next one will."""
        runtime, compiler = self._runtime, self._compiler
        if not (runtime.visibility.held or self._look_of(frame).has_programs_of(shown)):
            runtime.visibility.held = shown
            for program in asked:  # also for the meshes that are out of view
                program.is_needed = True
            return False
        missed = self._missed(frame, shown)
        causes = {system for system, _ in missed}
        if missed:  # a starting pass may be why the engine's have new programs, and not have run
            causes |= self._games.starting() - compiler.postponed_passes
        if games := {it for it in causes if it in compiler.skippable_passes}:
            compiler.postponed_passes |= self._games.with_readers(games)
            return False
        # It waits for no others, since those of a look that was put off may take far longer.
        return not missed or self._wait({it for _, programs in missed for it in programs})

    def _choose_how_to_draw(self, frame: Frame) -> None:
        runtime, compiler = self._runtime, self._compiler
        last, self._games = self._games, GamesPasses(runtime)
        self._textures.note(frame, self._shown)
        is_put_off = runtime.visibility.held or compiler.postponed_passes
        # A late photograph could not make up for an old look, or for a cached shadow map.
        is_kept = self._textures.has_begun and (is_put_off or "shadows" in self._spoiled)
        is_kept = is_kept or (self._textures.may_be_late and not self._games.allow_late_textures())
        is_kept = is_kept or self._games.has_keeper_not_in(last)
        if is_kept:  # so it must be as complete as a level's first frame
            self._shown = None
        compiler.skippable_passes = self._games.skippable() if self._shown else ()
        if is_kept and (is_put_off or self._spoiled):
            # It was extracted with what could be shown, and a rehearsal ends in another extraction.
            runtime.visibility.held, compiler.postponed_passes = None, frozenset()
            self._subject, self._rehearsals = None, 1
        else:
            self._rehearsals = self._rehearsals_for(frame)

    def _rehearsals_for(self, frame: Frame) -> int:
        runtime, effects = self._runtime, frame.main.effects
        can_gain = self._compiler.linker and runtime.device.driver.tuning.compiler_threads
        is_put_off = runtime.visibility.held or self._compiler.postponed_passes
        if not (can_gain and self.may_put_off) or is_put_off or frame.settles:
            return 0
        look = Look.of(frame, frame.main, self._post_effects())
        self._subject = look.choices, look.cameras, *map(id, self._games.passes)
        if self._subject in self._rehearsed:
            return 0
        return 2 if effects.bounce or effects.reflections else 1  # the first has no history to read

    def _prepare_ahead(self, frame: Frame) -> None:
        """Ask for programs that a later frame or a click could not do without."""
        runtime, compiler, renderer = self._runtime, self._compiler, self._runtime.renderer
        if not (compiler.linker and compiler.may_skip):
            return
        if not (self._has_small_programs or compiler.pending):
            runtime.device.labels.system, self._has_small_programs = "post", True
            precompile_small_programs(renderer, renderer.canvas.samples_of(frame.main))
        if runtime.overlay.sandbox:
            runtime.device.labels.system = "sandbox"
            precompile_picking(renderer, frame)

    def _look_of(self, frame: Frame) -> Look:
        return Look.of(frame, self.main_view or frame.main, self._post_effects())

    def _post_effects(self) -> tuple[int, ...]:
        return tuple(id(it) for it in self._runtime.current.level.post_effects if it.enabled)

    def _extract_again(self) -> bool:
        self._runtime.visibility.process(0)
        return self._runtime.frame_state.frame is not None

    def _wait(self, programs: Container[PendingProgram]) -> bool:
        """Wait for what the picture lacks, and return False, since it must be drawn again."""
        self._runtime.device.labels.system, self.has_waited = "", True
        began = time.monotonic()
        self._compiler.wait(programs=programs)
        self._textures.note_wait(time.monotonic() - began)
        return False

    def _note_spoiled(self, skips: Skips) -> None:
        if systems := {system for system, _ in skips}:
            self._spoiled |= systems
            self._games.restart({it for it in systems if it in self._compiler.skippable_passes})

    def _redraw_spoiled(self) -> None:
        spoiled, self._spoiled = self._spoiled, set()
        self._runtime.visibility.redraw(
            shadows="shadows" in spoiled, history=bool(spoiled & {*_CONVERGING, "prepass"})
        )
