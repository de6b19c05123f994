"""Drives a level that was opened as `gloam edit` opens it."""

import json

from engine.app.app import open_in_editor
from engine.world.journal import components_of
from sandbox_driver import SandboxDriver


class EditorDriver(SandboxDriver):
    """Opens `opened` in an App's editor. `file` is the scene that is saved."""

    def __init__(self, app, places, opened, file):
        self.app, self.places, self.file = app, places, file
        open_in_editor(app, opened)
        self.settle()

    def assign(self, component, field, value):
        self.editor.state.edits.assign(component, field, value)
        self.settle()

    def choose(self, *labels):
        """Click through a menu, in fewer frames than `click` takes."""
        for label in labels:
            self.move(label)
            self.app.tap("mouse_left")
            self.settle(2)

    def add_here(self, point, label):
        """Add something from the context menu of a point of the world."""
        self.move(point)
        self.app.tap("mouse_right")
        self.settle()
        self.choose("Add here", label)

    def own(self, entity, name):
        """Return the component of the class of this name."""
        return next(it for kind, it in components_of(entity).items() if kind.__name__ == name)

    def saved(self):
        self.press("lctrl", "s")
        return json.loads(self.file.read_text()).get("entities", [])
