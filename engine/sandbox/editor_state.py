"""The state that the sandbox's panels share."""

import contextlib
from collections.abc import Iterator

import esper
import numpy as np
from numpy.typing import ArrayLike

from engine.core.errors import GloamError
from engine.loaders.scene.capture import Capture
from engine.sandbox.authoring import Authoring
from engine.sandbox.edits import Edits
from engine.sandbox.host import EditorHost
from engine.sandbox.progress import Progress
from engine.sandbox.selection import EntitySet, Selection


class EditorState:
    """The selection, the tool, the status line and the edits. A change of level replaces it."""

    def __init__(self, host: EditorHost) -> None:
        self.host = host
        self.level, self.world = self.host.current.level, esper.current_world
        self.scene = self.host.scene
        self.authoring = Authoring(self.level, self.capture)
        self.edits = Edits(self.scene, self.authoring)
        self.progress = Progress(self)
        self.status, self.status_is_error = "", False
        self._status_for: object = None
        self.tool = "move"  # or "turn", "scale" or "why_dark"
        self.pointer = (0.0, 0.0)  # in points from the bottom left
        self.snaps = self.uses_own_axes = False
        self.steps = {"move": 0.25, "turn": 15.0, "scale": 0.1}
        self.selection = Selection(self.scene)
        # Neither changes the game or its file. Each holds for what is under its members too.
        self.hidden, self.locked = EntitySet(self.scene), EntitySet(self.scene)
        self.renamed: int | None = None  # the entity whose name is being typed in the tree
        self.context_menu_in: str | None = None  # "viewport" or "tree", until the menu has opened

    @property
    def selected(self) -> int | None:
        """The active entity of the selection, if any. Assigning it selects that alone."""
        return self.selection.active

    @selected.setter
    def selected(self, entity: int | None) -> None:
        self.selection.set([entity] if entity else [], active=entity)

    @property
    def is_current(self) -> bool:
        """Whether the level and the esper world that this state was made for are still running."""
        return self.host.current.level is self.level and esper.current_world == self.world

    def switch(self, members: EntitySet, entities: ArrayLike, *, is_on: bool) -> None:
        """Put entities into `hidden` or `locked`, or take them out, as one undo step."""
        before = members.members
        after = np.union1d(before, entities) if is_on else np.setdiff1d(before, entities)
        label = (("unlock", "lock"), ("show", "hide"))[members is self.hidden][is_on]
        self.edits.history.do_to_view(
            label, lambda: members.set(after), lambda: members.set(before)
        )

    def set_status(self, status: str, *, is_error: bool = False) -> None:
        """Show a message in the status bar."""
        self.status, self.status_is_error, self._status_for = status, is_error, None

    def drop_old_status(self) -> None:
        """Clear the status bar if the level or the selection has changed since its frame."""
        now = self.authoring.revision, self.selected
        if self._status_for not in (None, now):
            self.set_status("")
        self._status_for = now

    @contextlib.contextmanager
    def showing_errors(self) -> Iterator[None]:
        """Catch the error from a refused value or file, and show it in the status bar."""
        try:
            yield
        except (GloamError, ValueError, TypeError) as error:
            self.set_status(str(error), is_error=True)

    def capture(self) -> Capture:
        """Return something that describes the world's entities as they are now."""
        self.scene.sync()
        return Capture(self.level.registry, self.host.posed_fields())
