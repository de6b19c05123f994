"""Runs one frame of the sandbox: its camera, viewport, menu bar and panels."""

import functools
from pathlib import Path

from slimgui import imgui
from slimgui.imgui import WindowFlags

from engine.core.errors import GloamError
from engine.extract.frame import Frame
from engine.hud.tree import KINDS
from engine.sandbox import theme
from engine.sandbox.bottom_panel import BUTTONS_WIDTH, BottomPanel
from engine.sandbox.document import play_bar
from engine.sandbox.document.overrides import OverridePanel
from engine.sandbox.document.play_mode import PlayMode
from engine.sandbox.document.preview_environment import PreviewEnvironment
from engine.sandbox.document.view_memory import ViewMemory
from engine.sandbox.editor_state import EditorState
from engine.sandbox.file_commands import FileCommands
from engine.sandbox.files.drops import Drops
from engine.sandbox.files.offer import Offer, offering
from engine.sandbox.files.panel import FilesPanel
from engine.sandbox.frame_view import FrameView
from engine.sandbox.gui import Gui, printable
from engine.sandbox.host import EditorHost
from engine.sandbox.inspector import Inspector
from engine.sandbox.light_debugger import LightDebugger
from engine.sandbox.menu_bar import MenuBar
from engine.sandbox.outliner import Outliner
from engine.sandbox.progress import LIGHT, Cancelled
from engine.sandbox.viewport.projection import Area
from engine.sandbox.viewport.viewport import Viewport
from engine.scripting import error_reports
from engine.world.journal import component_of

_OUTLINER_WIDTH, _INSPECTOR_WIDTH = 210, 330  # points
_LEAST_STATUS_WIDTH = 220  # points beside the file's name; with fewer, a message goes under it
_MAX_PANEL_FRACTION = 0.36  # of the window's width
_FIXED = WindowFlags.NO_TITLE_BAR | WindowFlags.NO_RESIZE | WindowFlags.NO_MOVE
_HINT = "{} fly, the right button looks, and the middle one or Alt+drag orbits."
_PLAY_HINT = "F2 takes the controls. F8 stops, and puts everything back."


class Editor:
    """Owns the sandbox's panels, and takes the game's input while the sandbox is open."""

    def __init__(self, host: EditorHost) -> None:
        self._host = host
        self._gui = Gui(host.renderer, host.display, host.clock, host.controls, host.window)
        self._is_open = False
        self.play = PlayMode(host)
        self.files, self._environment = FileCommands(self.play), PreviewEnvironment(self.play)
        self._view_memory = ViewMemory(self.play, self.files.stored)
        self.bottom = BottomPanel()
        self.files_panel = FilesPanel(host, self.files, self._gui.painter)
        self._frame_view = FrameView(host, self._gui.painter)
        self._dropped: list[Path] = []
        self._status_height = 0.0  # in the last frame; a long message takes several lines
        self._attach_to(self.play.shown)

    def run(self, dropped: list[Path]) -> None:
        """Follow a change of level or of the open state, then draw the sandbox if it is open.

        `dropped` lists the files that were dropped on the window since the last frame.
        """
        progress = self.state.progress
        progress.resume_collecting()
        if not self.state.is_current:
            progress.end()
            progress.resume_collecting()
        try:
            self._run(dropped)
        finally:
            self.state.progress.end()

    def _run(self, dropped: list[Path]) -> None:
        host = self._host
        if self.play.stop_if_world_left():
            return
        if not self.state.is_current:
            self._attach_to(self.play.follow_level(is_opened=self.files.is_opening))
        self.state.edits.history.confirm()
        self._drop_old_errors()
        self.files.update()
        if host.overlay.sandbox != self._is_open:
            self._set_open(is_open=host.overlay.sandbox)
        if self.play.is_playing and host.controls.pressed("f8"):  # also with the sandbox closed
            self.play.stop()
        host.overrides.can_stop = self.play.is_playing
        self.play.place_camera()
        self._view_memory.update()
        if (faults := self.files.stored.faults) and self._is_open:
            self._show_faults(faults)
        self._environment.update()
        self._frame_view.set_shown(is_shown=self._is_open and self.bottom.page == "Frame")
        self._dropped += dropped
        frame, reports = host.frame_state.frame, host.controls.diverted
        if reports is None or frame is None:
            return
        host.controls.diverted = []
        host.renderer.load(frame)
        self._gui.begin(reports)
        self.state.pointer = self._gui.pointer
        self._lay_out(frame)
        if not (imgui.is_mouse_down(imgui.MouseButton.LEFT) or imgui.is_any_item_active()):
            self._end_gesture()
        self._gui.end()

    def _end_gesture(self) -> None:
        state, history = self.state, self.state.edits.history
        if not history.is_sealed:  # the documents get a drag only now
            count = len(state.selection)
            state.progress.run("Changing", count, history.seal, weight=LIGHT, can_cancel=False)

    def handle_error(self, error: Exception) -> bool:
        """Show an error in the status bar if the sandbox caused it, and return whether it did.

        The cause is either a file that is being opened or the last edit, which is then undone.
        """
        self.state.progress.end()
        if isinstance(error, Cancelled):
            self.files.is_opening = False
            self.state.set_status("Cancelled")
            return True
        if not isinstance(error, GloamError):
            return False
        is_from_sandbox = self.files.is_opening or self.state.edits.history.take_back()
        if is_from_sandbox:
            self.files.is_opening = False
            self.state.set_status(str(error), is_error=True)
        elif self.play.is_trying:  # the editor outlives a game that cannot go on
            message = f"Stopped: {error_reports.summary(error)}"
            self.play.stop(lambda: self.play.edited.set_status(message, is_error=True))
            return True
        return is_from_sandbox

    def close(self) -> None:
        self.state.progress.end()
        self.state.progress.resume_collecting()
        self.files.close()
        self._view_memory.store()
        self.files_panel.close()
        self._frame_view.set_shown(is_shown=False)
        self._gui.close()

    def _attach_to(self, state: EditorState) -> None:
        """Create the panels for a level's state."""
        self.state, self._revision = state, state.authoring.revision
        self._host.overrides.hidden = self._host.overrides.preview = None
        self.light_debugger = LightDebugger(state)
        self._overrides = OverridePanel(state, self.files.open)
        self.viewport, self.outliner = Viewport(state, self.light_debugger), Outliner(state)
        self.fly_camera = self.viewport.camera
        self._inspector, self._shown = Inspector(state), object()
        self._menu_bar = MenuBar(
            state, self.files, self.viewport, self.play, self._environment, self.bottom
        )
        self._drops = Drops(state, self.files, self.viewport)
        self.fly_camera.return_to_game_camera()
        if self._is_open:
            self._environment.choose_first_view()

    def _drop_old_errors(self) -> None:
        """Clear what was said before the last edit. An error that still holds comes again."""
        self.state.drop_old_status()
        if self._revision != self.state.authoring.revision:
            self._revision = self.state.authoring.revision
            self._host.requests.append(lambda levels: levels.forget_play_error())

    def _show_faults(self, faults: list[str]) -> None:
        """Show what is wrong with the editor's own files, once no other error is shown."""
        if not self.state.status_is_error:
            self.state.set_status(faults.pop(0), is_error=True)

    def _set_open(self, *, is_open: bool) -> None:
        """Pause the game and divert its input to the sandbox, or give both back."""
        overrides, controls = self._host.overrides, self._host.controls
        self._is_open, overrides.speed, overrides.hides_hud = is_open, 0, is_open
        if not is_open:
            self.play.hand_over()
            self.files_panel.stop_sound()
        overrides.hidden = overrides.preview = None
        controls.release_held()
        start = [("release_all",), ("point_mouse", *controls.mouse_position)]
        controls.diverted = list(start) if is_open else None
        self.fly_camera.return_to_game_camera()
        if is_open:
            self._environment.choose_first_view()

    def _lay_out(self, frame: Frame) -> None:
        state, (width, height) = self.state, imgui.get_io().display_size
        bar, max_width = imgui.get_frame_height(), _MAX_PANEL_FRACTION * width
        left, right = min(_OUTLINER_WIDTH, max_width), min(_INSPECTOR_WIDTH, max_width)
        floor = height - self.bottom.height
        area = Area(left, bar, width - right, floor - self._status_height)
        self._host.overrides.covered = left, height - area.bottom, right, bar
        steady = area._replace(bottom=floor - bar)
        self.viewport.update(frame, area, steady, self._gui.painter)
        play_bar.frame_the_view(self.play, (left, bar), (width - right, floor))
        self._menu_bar.show()
        self._show_bottom_panel(area)
        offer = self._next_offer()

        if _begin_panel("entities", (0, bar), (left, height - bar)):
            self.outliner.show()
        imgui.end()
        if _begin_panel("details", (width - right, bar), (right, height - bar)):
            with offering(offer):
                self._show_details()
        imgui.end()
        if offer:
            is_dragged = offer.path == self.files_panel.dragged
            self.files_panel.show_drag(self._drops.finish(offer, area, is_dragged=is_dragged))
        self._show_status(left, width - right, floor)
        self.files.show()
        is_widget = (component_of(state.selected or 0, it) for it in KINDS)
        self._host.overrides.hides_hud = not any(is_widget)
        self._host.overrides.hidden = state.hidden.entities if len(state.hidden) else None

    def _show_bottom_panel(self, area: Area) -> None:
        show_files = functools.partial(self.files_panel.show, self.state, self._drops)
        self.files_panel.update(self.state, self._drops, is_shown=self.bottom.page == "Files")
        self.bottom.show(
            area.left, area.right, {"Files": show_files, "Frame": self._frame_view.show}
        )
        self._frame_view.show_enlarged(area)

    def _next_offer(self) -> Offer | None:
        """Return the file that is being dragged or dropped in this frame, if there is one."""
        if self._dropped and not (self.files.is_asking or self._gui.has_waiting_input):
            dropped, self._dropped = self._dropped, []
            x, y = self._gui.pointer
            folder = self.files_panel.folder if self.bottom.page == "Files" else None
            self._drops.take_from_desktop(dropped, (x, imgui.get_io().display_size[1] - y), folder)
        return self._drops.next_offer(self.files_panel.dragged)

    def _show_details(self) -> None:
        state = self.state
        pages = {
            "Entity": self._show_entity,
            "Settings": self._inspector.show_settings,
            "Why dark?": self.light_debugger.show,
        }
        subject = ("Why dark?", None) if state.tool == "why_dark" else ("Entity", state.selected)
        wanted, self._shown = subject[0] if subject != self._shown else None, subject
        if not imgui.begin_tab_bar("pages"):
            return
        for title, show in pages.items():
            flags = imgui.TabItemFlags.SET_SELECTED if title == wanted else imgui.TabItemFlags.NONE
            is_open, _ = imgui.begin_tab_item(title, flags=flags)
            if imgui.is_item_clicked() and (title == "Why dark?") != (state.tool == "why_dark"):
                state.tool = "why_dark" if title == "Why dark?" else "move"
                self._shown = (
                    ("Why dark?", None) if state.tool == "why_dark" else ("Entity", state.selected)
                )
            if is_open:
                if imgui.begin_child("page"):
                    show()
                imgui.end_child()
                imgui.end_tab_item()
        imgui.end_tab_bar()

    def _show_entity(self) -> None:
        self._overrides.show()
        self._inspector.show_selection()

    def _show_status(self, left: float, right: float, bottom: float) -> None:
        state, error = self.state, self._host.overlay.fault
        imgui.set_next_window_pos((left + BUTTONS_WIDTH, bottom), pivot=(0, 1))
        imgui.set_next_window_size((max(right - left - BUTTONS_WIDTH, 40), 0))
        flags = _FIXED | WindowFlags.NO_SCROLLBAR | WindowFlags.NO_INPUTS
        if imgui.begin("status", flags=flags)[0]:
            imgui.push_text_wrap_pos(0)
            name = self.files.path.name if self.files.path else "Not in a file"
            mode, mode_color = play_bar.mode_of(self.play, self._host.overrides)
            imgui.text_colored(mode_color, mode)
            imgui.same_line()
            imgui.text_colored(theme.ACCENT, printable(name) + " *" * (not self.files.is_saved))
            imgui.same_line()
            color = theme.ERROR if state.status_is_error or error else theme.DISABLED
            hint = _HINT.format(" ".join(map(self._host.controls.label, "wasdqe")))
            hint = _PLAY_HINT if self.play.is_trying else hint
            if imgui.get_content_region_avail()[0] < _LEAST_STATUS_WIDTH:
                hint = ""  # it would wrap into a column that hides the view
                imgui.new_line()
            if words := error or state.status or hint:
                imgui.text_colored(color, printable(words))
            imgui.pop_text_wrap_pos()
        self._status_height = height = imgui.get_window_height()
        imgui.end()
        self.bottom.show_buttons((left, bottom - height), height)


def _begin_panel(name: str, corner: tuple[float, float], size: tuple[float, float]) -> bool:
    imgui.set_next_window_pos(corner)
    imgui.set_next_window_size(size)
    return imgui.begin(name, flags=_FIXED)[0]
