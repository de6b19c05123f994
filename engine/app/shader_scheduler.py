"""Decides what a window shows while the programs that a frame needs are being compiled."""

from engine.app.loading_screen import LoadingScreen
from engine.app.runtime import Runtime
from engine.extract.frame import Frame
from engine.extract.look import Look

_CONVERGING = frozenset(["bounce", "reflections"])  # a skipped draw spoils only their history
_OPTIONAL = _CONVERGING | {"shadows", "Grid"}  # a picture can do without a draw of these
_PANELS = frozenset(["hud", "overlay", "sandbox"])  # each frame draws these anew


class ShaderScheduler:
    """Lets the passes skip the draws whose programs are not ready, and then makes up for that.

    A new kind of mesh appears once its program is ready. A change to the whole picture, such as
    another quality or one more light, is put off: the frame is drawn again with the last `Look`.
    Where neither will do, as in a level's first frame, it waits and answers the window.
    """

    def __init__(self, runtime: Runtime, loading_screen: LoadingScreen) -> None:
        self._runtime = runtime
        self._compiler = runtime.renderer.shaders.compiler
        self._compiler.on_wait = loading_screen.report_compiling
        self._shown: Look | None = None  # of the level's last picture
        self._level = ""
        self._spoiled: set[str] = set()  # the systems that hold something drawn with a skip
        self.may_put_off = False  # otherwise every frame is complete
        self.has_waited = False  # since someone cleared it

    def begin_frame(self) -> None:
        """Take a program that is ready. Call it before the frame is extracted."""
        runtime, compiler = self._runtime, self._compiler
        if self._level != runtime.current.level.world or not self.may_put_off:
            self._level, self._shown = runtime.current.level.world, None
            runtime.visibility.held = None
        has_taken = compiler.pending and compiler.take_one()
        # A program may also have been finished by a wait for it, or be wanted in this frame.
        if self._spoiled and (has_taken or self._shown is None or not self.is_busy):
            self._redraw_spoiled()
        # The editor undoes an edit that fails, but only in the frame that follows it.
        runtime.renderer.shaders.checks_games_code = runtime.sandbox.editor is not None
        if runtime.visibility.held and not self.is_busy:
            runtime.visibility.held = None

    def before_passes(self, frame: Frame) -> None:
        compiler = self._compiler
        compiler.skips.clear()
        compiler.may_skip = True
        compiler.may_substitute = self._shown is not None and not frame.settles

    def after_passes(self, frame: Frame) -> bool:
        """Return whether the scene must be drawn again, from the new frame that this extracts."""
        runtime, compiler = self._runtime, self._compiler
        compiler.may_skip = compiler.may_substitute = False
        main = runtime.renderer.main
        enabled = tuple(id(it) for it in runtime.current.level.post_effects if it.enabled)
        look, shown = Look.of(frame, main.view if main else frame.main, enabled), self._shown
        if compiler.pending:
            compiler.submit()
        if shown is None:  # a mistake in a game's shader must fail the load
            runtime.renderer.shaders.need_games_programs()
        if not (compiler.skips or (shown is None and self.is_busy)):
            self.before_panels()
            self._shown = look
            return False
        self._spoiled |= {system for system, _ in compiler.skips}
        if shown is None or frame.settles:
            self._wait()
        elif not (look.has_programs_of(shown) or runtime.visibility.held):
            runtime.visibility.held = shown
            for program in compiler.pending.values():  # also for the meshes that are out of view
                program.is_needed = True
        elif look.has_programs_of(shown) and all(
            is_mesh or system in _OPTIONAL for system, is_mesh in compiler.skips
        ):
            self.before_panels()
            return False
        else:
            self._wait()
        self._redraw_spoiled()
        runtime.visibility.process(0)
        return runtime.frame_state.frame is not None

    def before_panels(self) -> None:
        """Let the HUD and the editor skip draws too, except in a level's first frame."""
        self._compiler.may_skip = self._shown is not None

    def end_frame(self) -> None:
        if self._compiler.pending:
            self._compiler.submit()
        self._compiler.may_skip = self._compiler.may_substitute = False

    @property
    def is_busy(self) -> bool:
        """Whether the scene lacks something that is still being compiled."""
        pending = self._compiler.pending.values()
        return any(it.is_needed and it.system not in _PANELS for it in pending)

    def _wait(self) -> None:
        self._runtime.device.labels.system, self.has_waited = "", True
        self._compiler.wait()

    def _redraw_spoiled(self) -> None:
        spoiled, self._spoiled = self._spoiled, set()
        self._runtime.visibility.redraw(
            shadows="shadows" in spoiled, history=bool(spoiled & {*_CONVERGING, "prepass"})
        )
