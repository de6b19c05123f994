"""A modal dialog that asks one question."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from slimgui import imgui

from engine.sandbox.file_dialog import begin_dialog
from engine.sandbox.gui import printable

Answer = Callable[[], object]
_WIDTH = 420  # points, at which the text wraps


class Question(NamedTuple):
    """Escape gives the last of its `answers`, which must lose nothing."""

    title: str
    text: str
    answers: Mapping[str, Answer]  # by their buttons' labels

    def show(self) -> Answer | None:
        """Draw the dialog, and return the answer once one is given."""
        if not begin_dialog(self.title, is_wanted=True):
            return None
        imgui.push_text_wrap_pos(min(_WIDTH, imgui.get_io().display_size[0] - 40))
        imgui.text(printable(self.text))
        imgui.pop_text_wrap_pos()
        imgui.spacing()
        given = None
        for label, answer in self.answers.items():
            given = answer if imgui.button(label, (90, 0)) else given
            imgui.same_line()
        if imgui.is_key_pressed(imgui.Key.KEY_ESCAPE):
            given = [*self.answers.values()][-1]
        if given:
            imgui.close_current_popup()
        imgui.end_popup()
        return given
