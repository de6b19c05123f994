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

    def own(self, entity, name):
        """Return the component of the class of this name."""
        return next(it for kind, it in components_of(entity).items() if kind.__name__ == name)

    def saved(self):
        self.press("lctrl", "s")
        return json.loads(self.file.read_text()).get("entities", [])
