"""Decides what a window shows while the programs that a frame needs are being compiled."""

from engine.app.loading_screen import LoadingScreen
from engine.app.runtime import Runtime
from engine.extract.frame import Frame
from engine.extract.look import Look

_CONVERGING = frozenset(["bounce", "reflections"])  # a skipped draw spoils only their history
# What the HUD, the overlay and the editor draw with, which no first view may have needed.
_LATER_PROGRAMS = (
    *(("screen.vert", it) for it in ("panel.frag", "hud_shape.frag", "hud_kept.frag")),
    ("lines.vert", "lines.frag"),
    ("widgets.vert", "widgets.frag"),
)


class ShaderScheduler:
    """Lets the passes skip the draws whose programs are not ready, and then makes up for that.

    A new kind of mesh appears once its program is ready. A change to the whole picture, such as
    another quality or one more light, is put off: the frame is drawn again with the last `Look`.
    Where neither will do, as in a level's first frame, it waits and answers the window.
    """

    def __init__(self, runtime: Runtime, loading_screen: LoadingScreen) -> None:
        self._runtime, self._loading_screen = runtime, loading_screen
        self._compiler = runtime.renderer.shaders.compiler
        self._compiler.on_wait = self._show_wait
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
        if compiler.pending and compiler.take_one():
            self._redraw_spoiled()
        if runtime.visibility.held and not any(it.is_needed for it in compiler.pending.values()):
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
        look, shown = Look.of(frame, main.view if main else frame.main), self._shown
        if compiler.pending:
            compiler.submit()
        if not compiler.skips:
            if shown is None:
                self._request_later_programs()
            self._shown = look
            return False
        self._spoiled |= {system for system, _ in compiler.skips}
        if shown is None or frame.settles:
            self._wait(for_level=True)
        elif not (look.has_programs_of(shown) or runtime.visibility.held):
            runtime.visibility.held = shown
            for program in compiler.pending.values():  # also for the meshes that are out of view
                program.is_needed = True
        elif look.has_programs_of(shown) and all(
            is_mesh or system in _CONVERGING or system == "shadows"
            for system, is_mesh in compiler.skips
        ):
            return False
        else:
            self._wait(for_level=False)
        self._redraw_spoiled()
        runtime.visibility.process(0)
        return runtime.frame_state.frame is not None

    def end_frame(self) -> None:
        self._compiler.may_skip = self._compiler.may_substitute = False

    @property
    def is_busy(self) -> bool:
        """Whether the picture lacks something that is still being compiled."""
        return any(it.is_needed for it in self._compiler.pending.values())

    def _wait(self, *, for_level: bool) -> None:
        shaders, device = self._runtime.renderer.shaders, self._runtime.device
        if for_level:  # a mistake in a game's shader must fail the load
            shaders.need_games_programs()
        device.labels.system, self.has_waited = "", True
        self._compiler.wait()

    def _show_wait(self, fraction: float) -> None:
        self._loading_screen.report_compiling(fraction)

    def _redraw_spoiled(self) -> None:
        spoiled, self._spoiled = self._spoiled, set()
        self._runtime.visibility.redraw(
            shadows="shadows" in spoiled, history=bool(spoiled & {*_CONVERGING, "prepass"})
        )

    def _request_later_programs(self) -> None:
        if self._compiler.linker and self.may_put_off:
            for vertex, fragment in _LATER_PROGRAMS:
                self._runtime.renderer.shaders.request(vertex, fragment)
