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
from engine.loaders.scene.format import UNTITLED
from engine.sandbox.document.edit_log import EditLog, Note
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
        files = list(level.documents)
        if len(files) == 1 and files[0].name == UNTITLED:
            self._whole = level.documents[files[0]]
        elif len(files) == 1 and not (self.level_file or level.has_run):
            self.level_file = files[0]  # the one scene that the script loads
        self._spare: SceneDocument | None = None  # a snapshot that only recovery writes
        self.revision = 0  # grows with each change to the documents
        self.keeps_notes = False  # whether each step has an `EditLog`
        self._expanded: set[SceneDocument] = set()
        self.omitted: dict[str, str] = {}  # what a scene cannot hold, and why
        for document in level.documents.values():
            self._expand(document)

    def documents(self) -> list[SceneDocument]:
        documents = [*self._level.documents.values(), *filter(None, [self._whole, self._spare])]
        return list(dict.fromkeys(documents))

    def edit(self, document: SceneDocument) -> DocumentEdit:
        """Start an edit to a document."""
        self._expand(document)
        return DocumentEdit(document, self._capture, adopts=document in (self._whole, self._spare))

    def document_for(self, path: Path, settings: SettingsSources) -> SceneDocument:
        """Return what to write to a file: what was read from it, or else the whole level.

        A level that a script built has no document, so its first is a snapshot of the world.
        """
        if document := self._level.documents.get(path.resolve()) or self._whole:
            self._expand(document)
            return document
        return self._snapshot(settings)

    def has_document_for(self, path: Path) -> bool:
        """Return whether `document_for` would leave the world out of it."""
        return bool(self._whole) or path.resolve() in self._level.documents

    def whole_level(self, settings: SettingsSources, *, may_capture: bool) -> SceneDocument | None:
        """Return a document of the whole level, which follows the edits from now on."""
        if may_capture and not (self._whole or self._spare):
            self._spare = self._snapshot(settings)
        return self._whole or self._spare

    def _expand(self, document: SceneDocument) -> None:
        """Give every part an entry. A part under one that has none would be written as deleted."""
        if document not in self._expanded:
            self._expanded.add(document)
            document.add_missing_parts(
                [it for it, entry in document.entries.items() if entry.parts]
            )

    def _snapshot(self, settings: SettingsSources) -> SceneDocument:
        document = self._capture().world(settings, systems={})
        own = remapped_copy([entry.own for entry in document.entries.values()], {})
        for entry, components in zip(document.entries.values(), own, strict=True):
            entry.own = components
        return document

    def note_saved(self, document: SceneDocument, path: Path) -> bool:
        """Make `path` the level's file, and a newly saved snapshot the document of the whole level.

        Returns whether a scene that the sandbox opened has thereby got another name.
        """
        self.level_file, read = path, self._level.documents
        if document not in self.documents():
            self._whole, self._spare = document, None
        is_scene = document is self._whole and list(read.values()) == [document]
        if is_renamed := is_scene and self._level.registry.keeps_unknown:
            is_renamed = path.resolve() not in read
            read.clear()
            read[path.resolve()] = document
        return is_renamed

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
        self._logs: dict[object, EditLog] = {}  # by subject

    def notes(self) -> list[Note]:
        return [note for log in self._logs.values() for note in log.notes.values()]

    def add(self, subject: object, change: Change) -> Callable[[], None]:
        """Make a change in every document. Returns a function that takes it back."""
        self._changes[subject], made = change, list[list[DocumentEdit]]()
        self._authoring.revision += 1
        log = self._logs.setdefault(subject, EditLog()) if self._authoring.keeps_notes else None
        earlier = dict(log.notes) if log else {}

        def take_back() -> None:
            self._authoring.revision += 1
            if log:
                log.notes = earlier
            for edits in made:
                edits.pop().swap()

        try:
            if log:
                change(log)
            for document in self._authoring.documents():
                edits = self._edits.setdefault(document, [])
                edits.append(self._authoring.edit(document))
                made.append(edits)
                change(edits[-1])
                edits[-1].finish()
        except BaseException:  # no file may get half of a change
            take_back()
            raise
        return take_back

    def swap(self) -> None:
        """Apply an undo to the documents, or the redo after it."""
        self._authoring.revision += 1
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
