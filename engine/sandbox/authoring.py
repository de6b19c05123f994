"""Keeps the level's scene documents in step with the author's edits. Play never changes them.

Saving writes a document, and not the world. So a file gets the edits, and nothing that physics,
clips or scripts did meanwhile.
"""

from collections.abc import Callable
from pathlib import Path

from engine.components.settings_sources import SettingsSources
from engine.loaders.scene.capture import Capture
from engine.loaders.scene.document import SceneDocument
from engine.loaders.scene.entity_fields import remapped_copy
from engine.sandbox.document_edit import DocumentEdit
from engine.scripting.level import Level

# Makes a document follow something that has just been done to the world.
Change = Callable[[DocumentEdit], object]


class Authoring:
    """The documents of one level. `new_capture` makes something that describes the world now."""

    def __init__(self, level: Level, new_capture: Callable[[], Capture]) -> None:
        self._level, self._new_capture = level, new_capture
        first = level.file
        is_alone = first and first.suffix.lower() == ".json" and len(level.load_steps) == 1
        self.level_file = first if is_alone else None  # the scene that is the whole level, if any
        # The document that stands for the whole level. Others hold only what a script loaded.
        self._whole = level.documents.get(first.resolve()) if first and is_alone else None
        self._expanded: set[SceneDocument] = set()
        self.omitted: dict[str, str] = {}  # what a scene cannot hold, and why

    def documents(self) -> list[SceneDocument]:
        documents = [*self._level.documents.values(), *filter(None, [self._whole])]
        return list(dict.fromkeys(documents))

    def edit(self, document: SceneDocument) -> DocumentEdit:
        """Start an edit to a document."""
        if document not in self._expanded:
            self._expanded.add(document)
            document.add_missing_parts(list(document.entries))
        return DocumentEdit(document, self._capture, adopts=document is self._whole)

    def document_for(self, path: Path, settings: SettingsSources) -> SceneDocument:
        """Return what to write to a file: what was read from it, or else the whole level.

        A level that a script built has no document, so its first is a snapshot of the world.
        """
        if document := self._level.documents.get(path.resolve()) or self._whole:
            return document
        document = self._capture().world(settings, systems={})
        own = remapped_copy([entry.own for entry in document.entries.values()], {})
        for entry, components in zip(document.entries.values(), own, strict=True):
            entry.own = components
        return document

    def note_saved(self, document: SceneDocument) -> None:
        """Make a newly saved snapshot of the world the document of the whole level."""
        if document not in self.documents():
            self._whole = document

    def _capture(self) -> Capture:
        capture = self._new_capture()
        capture.omitted = self.omitted
        return capture


class StepChanges:
    """What one step of the history did to the documents."""

    def __init__(self, authoring: Authoring) -> None:
        self._authoring = authoring
        self._edits: dict[SceneDocument, list[DocumentEdit]] = {}
        self._changes: dict[object, Change] = {}

    def add(self, subject: object, change: Change) -> Callable[[], None]:
        """Make a change in every document. Returns a function that takes it back."""
        self._changes[subject], made = change, []
        for document in self._authoring.documents():
            edits = self._edits.setdefault(document, [])
            edits.append(self._authoring.edit(document))
            made.append(edits)
            change(edits[-1])
            edits[-1].finish()

        def take_back() -> None:
            for edits in made:
                edits.pop().swap()

        return take_back

    def swap(self) -> None:
        """Apply an undo to the documents, or the redo after it."""
        for document in self._authoring.documents():
            if edits := self._edits.get(document):
                edits.reverse()
                for edit in edits:
                    edit.swap()
            else:  # it was made after this step, so it can only copy the world
                for change in self._changes.values():
                    edit = self._authoring.edit(document)
                    edit.copies_whole_vectors = True
                    change(edit)
                    edit.finish()

    def is_left_out_of(self, document: SceneDocument) -> bool:
        return any(edit.is_left_out for edit in self._edits.get(document, ()))
