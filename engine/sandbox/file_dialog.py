"""A dialog for choosing a file.

It checks the typed path with `os.path`, because pathlib raises for some invalid names.
"""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path

import platformdirs
from slimgui import imgui

from engine.sandbox import theme
from engine.sandbox.gui import printable

_MAX_LISTED = 500


def begin_dialog(title: str, *, is_wanted: bool) -> bool:
    """Begin a modal popup in the middle of the window. If this returns True, call `end_popup`."""
    if is_wanted and not imgui.is_popup_open(title):
        imgui.open_popup(title)
    width, height = imgui.get_io().display_size
    imgui.set_next_window_pos((width / 2, height / 2), pivot=(0.5, 0.5))
    return imgui.begin_popup_modal(title, flags=imgui.WindowFlags.ALWAYS_AUTO_RESIZE)[0]


class FileDialog:
    """A modal dialog with a path to type and a listing of that path's folder."""

    def __init__(self) -> None:
        self.is_open = False

    def open(
        self,
        verb: str,
        start: Path,
        suffixes: tuple[str, ...],
        on_chosen: Callable[[Path], object],
        *,
        is_for_writing: bool = False,
    ) -> None:
        """Open the dialog at `start`, listing the files that have one of `suffixes`.

        `verb` labels the confirm button, and `on_chosen` is called with the chosen path.
        """
        self._verb, self._suffixes, self._on_chosen = verb, suffixes, on_chosen
        self._text = os.path.join(start, "") if start.is_dir() else str(start)
        self._is_for_writing, self.is_open, self._wants_focus = is_for_writing, True, True
        places = {
            "Level": start if start.is_dir() else start.parent,
            "Downloads": platformdirs.user_downloads_path(),
            "Desktop": platformdirs.user_desktop_path(),
            "Home": Path(os.path.expanduser("~")),
        }
        self._places = {label: it for label, it in places.items() if os.path.isdir(it)}
        self._listed: tuple[Path, list[Path]] | None = None

    def show(self) -> None:
        """Draw the dialog if it is open."""
        if not (self.is_open and begin_dialog(f"{self._verb} a file", is_wanted=True)):
            return
        width = min(520, imgui.get_io().display_size[0] - 40)
        if self._wants_focus:
            imgui.set_keyboard_focus_here()
        self._wants_focus = False
        imgui.set_next_item_width(width)
        _, self._text = imgui.input_text("##path", self._text, imgui.InputTextFlags.AUTO_SELECT_ALL)
        is_entered = imgui.is_item_deactivated() and imgui.is_key_pressed(imgui.Key.KEY_ENTER)
        for label, folder in self._places.items():
            if imgui.button(f"{label}##place"):
                self._text = os.path.join(folder, "")
            imgui.same_line()
        imgui.new_line()
        path = self._path()
        is_folder = os.path.isdir(path)
        if self._show_folder(path if is_folder else path.parent, width):
            is_entered = not self._is_for_writing  # a slip of the hand must replace no file
        replaces = self._is_for_writing and os.path.isfile(path)
        is_entered |= imgui.button("Replace" if replaces else self._verb, (90, 0))
        imgui.same_line()
        is_cancelled = imgui.button("Cancel", (90, 0)) or imgui.is_key_pressed(imgui.Key.KEY_ESCAPE)
        if replaces:
            imgui.same_line()
            imgui.text_colored(theme.ERROR, "That file is there already.")
        if is_cancelled or (is_entered and not is_folder):
            self.is_open = False
            imgui.close_current_popup()
        imgui.end_popup()
        if is_entered and not is_folder:
            self._on_chosen(path)

    def _path(self) -> Path:
        """Return the typed path, made absolute. When saving, a missing suffix is added."""
        path = Path(os.path.expanduser(self._text.strip())).absolute()
        lacks_suffix = self._is_for_writing and not path.suffix and not os.path.isdir(path)
        return Path(os.path.normpath(f"{path}{self._suffixes[0] * lacks_suffix}"))

    def _show_folder(self, folder: Path, width: float) -> bool:
        """List a folder, and return whether a file in it was double-clicked."""
        is_chosen = False
        if not self._listed or self._listed[0] != folder:
            entries: list[Path] = []
            with contextlib.suppress(OSError):  # the folder's name may be half typed
                entries = [it for it in folder.iterdir() if not it.name.startswith(".")]
                entries = [
                    it for it in entries if it.is_dir() or it.suffix.lower() in self._suffixes
                ]
                entries.sort(key=lambda it: (not it.is_dir(), it.name.casefold()))
            self._listed = folder, [folder / "..", *entries[:_MAX_LISTED]]
        if imgui.begin_child("entries", (width, 190), imgui.ChildFlags.BORDERS):
            for index, entry in enumerate(self._listed[1]):
                separator = "" if entry.suffix.lower() in self._suffixes else os.sep
                if imgui.selectable(f"##entry {index}")[0]:
                    self._text = printable(os.path.normpath(entry)).rstrip(os.sep) + separator
                if imgui.is_item_hovered() and imgui.is_mouse_double_clicked(
                    imgui.MouseButton.LEFT
                ):
                    is_chosen = self._path() == Path(os.path.normpath(entry))
                imgui.same_line(10)
                imgui.text(printable(entry.name) + separator)
        imgui.end_child()
        return is_chosen
