"""Writes a scene document as a file, one entity a line."""

import collections
import functools
import itertools
import json
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Self

import msgspec

from engine.components import COMPONENTS, Record, Transform, Transient
from engine.components.settings import Settings
from engine.core.counting import counted
from engine.core.errors import BadFileError
from engine.core.paths import record_write
from engine.core.writing import replace_file
from engine.loaders.scene.document import Entry, SceneDocument
from engine.loaders.scene.encoder import Encoder, Node, UnwritableError
from engine.loaders.scene.entity_fields import links_in
from engine.loaders.scene.file_names import FileNames
from engine.loaders.scene.format import ENGINE_PREFIX, SAME_AS, VERSION, Fields, Fingerprint
from engine.loaders.scene.hints import room_to_recurse
from engine.loaders.scene.parsing import digest_of
from engine.loaders.scene.parts import labels_of
from engine.loaders.scene.registry import Registry, component_classes
from engine.loaders.scene.values import ValueWriter
from engine.resources.deforming import DeformingMesh

_dumps = json.JSONEncoder(ensure_ascii=False, default=Node.as_json).encode


def write_scene(path: Path, document: SceneDocument, registry: Registry) -> dict[str, str]:
    """Replace a file in one step. Returns what the file could not hold, with the reasons."""
    if path.suffix.lower() != ".json":
        raise BadFileError(f"{path} cannot hold a scene: give the name the ending .json")
    writer = SceneWriter(path, document, registry).finished()
    replace_file(path, writer.text)
    record_write(path)
    document.digests[path.resolve()] = digest_of(writer.data)
    return writer.omitted()


def describe_omissions(omitted: dict[str, str]) -> str:
    """Word what a file could not hold, such as "Health, Armour (not given to app.register)"."""
    by_reason: dict[str, list[str]] = {}
    for what, reason in sorted(omitted.items()):
        by_reason.setdefault(reason, []).append(what)
    return "; ".join(f"{', '.join(whats)} ({reason})" for reason, whats in by_reason.items())


class SceneWriter:
    """Works out the `text` that a document has as the file at `path`, at once or a step at a time.

    The document must not change between two steps.
    """

    def __init__(
        self,
        path: Path,
        document: SceneDocument,
        registry: Registry,
        *,
        names_in_full: bool = False,
    ) -> None:
        self._path, self._document = path, document
        own = component_classes(registry)
        self._keys = {it: ENGINE_PREFIX * (it.__name__ in own) + it.__name__ for it in COMPONENTS}
        self._external: dict[str, Fingerprint] = {}
        names = FileNames(path, self._external, in_full=names_in_full)
        self._values = ValueWriter(names)
        self._encoder = Encoder(registry, self._reference, names)
        self._labels = functools.cache(labels_of)
        self._owners: dict[int, int] = {}  # by the address of a component's dict: its first entity
        self.gone: dict[int, int] = {}  # the marker of each entity that the text lacks
        self._living: set[int] = set()
        self._ids: dict[int, str] = {}
        self._taken = taken = set[str]()
        self._new_ids = (name for n in itertools.count(1) if (name := f"entity-{n}") not in taken)
        self.entities: list[int] = []  # one for each of the file's rows
        self.text = ""

    @property
    def data(self) -> bytes:
        """The text as the file holds it."""
        return self.text.encode(errors="backslashreplace")

    def finished(self) -> Self:
        collections.deque(counted(self.steps()), maxlen=0)
        return self

    def steps(self) -> Iterator[None]:
        """Work out `text`, and yield after each short step."""
        try:
            yield from self._steps()
        except UnwritableError as error:
            raise BadFileError(f"{self._path} is not saved: {error}") from None
        except RecursionError:
            cause = "a component is nested too deeply"
            raise BadFileError(f"{self._path} is not saved: {cause}") from None

    def _steps(self) -> Iterator[None]:
        for entity, is_living in self._document.liveness(without=Transient):
            if is_living:
                self._living.add(entity)
                name = self._document.entries[entity].id
                if name is not None and name not in self._taken:  # it may have been loaded twice
                    self._ids[entity] = name
                    self._taken.add(name)
            yield
        settings = self._values.write(Settings, self._document.settings)
        state = msgspec.to_builtins(
            self._document.state, enc_hook=lambda it: self._reference(it.entity)
        )
        rows = yield from self._rows()
        tables: dict[str, list[object] | Fields] = {
            "state": state,
            "external": msgspec.to_builtins(self._external),
            **self._values.embedded(),
        }
        lines = [f'  "version": {VERSION}', f'  "settings": {_dumps(settings)}']
        lines += [f'  "entities": {_one_a_line(rows, "[]")}'] if rows else []
        lines += [f'  "{key}": {_table(items)}' for key, items in tables.items() if items]
        self.text = "{\n" + ",\n".join(lines) + "\n}\n"

    def omitted(self) -> dict[str, str]:
        omitted = dict.fromkeys(self._encoder.left_out, "no field, and not of a type that is saved")
        omitted |= dict.fromkeys(self._values.functions, "a scene holds no code: name an event")
        if any(isinstance(mesh, DeformingMesh) for mesh in self._values.meshes):
            omitted["the joints and morphs of a mesh"] = "it was taken out of its model"
        return omitted

    def _rows(self) -> Generator[None, None, list[str]]:
        entries, rows = dict[int, Entry](), dict[int, Fields]()
        for entity, entry in self._in_order():
            entries[entity] = entry
            if not entry.is_optional:
                rows[entity] = self._engine_components(entity, entry)
            yield
        for entity, row in rows.items():
            if entity in self._living:
                row |= self._own_components(entity, entries[entity])
            yield
        # From the end, since a part that is written needs an id on its root.
        written: list[str] = []
        for entity, entry in reversed(entries.items()):
            if entry.is_optional and entity in self._ids:
                rows[entity] = self._engine_components(entity, entry)
            row = ({"id": self._ids[entity]} if entity in self._ids else {}) | rows.pop(entity, {})
            if row and entry.part_of:
                root, (model, _), number = entry.part_of
                label = self._labels(model).of(number)
                row = {"part_of": self._reference(root), "part": label} | row
            if row:
                written.append(_dumps(row))
                self.entities.append(entity)
            yield
        self.entities.reverse()
        return written[::-1]

    def _in_order(self) -> Iterator[tuple[int, Entry]]:
        """Yield the living entities, each followed by the parts of its model, deleted or not."""
        entries = self._document.entries

        def with_parts(entity: int) -> Iterator[tuple[int, Entry]]:
            yield entity, (entry := entries[entity])
            if entry.parts and entity in self._living:
                for part in filter(entries.__contains__, entry.parts.entities.tolist()):
                    yield from with_parts(part)

        for entity, entry in entries.items():
            if not entry.part_of and entity in self._living:
                yield from with_parts(entity)

    def _engine_components(self, entity: int, entry: Entry) -> Fields:
        if entity not in self._living:
            return {"deleted": True}
        for fields in entry.unchanged.values():
            self._owners.setdefault(id(fields), entity)
        return {
            self._keys[kind]: self._component(entity, kind, entry.components[kind])
            for kind in _in_file_order(tuple[type, ...](entry.components))
        }

    def _component(self, entity: int, kind: type[Record], fields: Fields | None) -> Fields | None:
        if fields is None:
            return None
        if (owner := self._owners.setdefault(id(fields), entity)) != entity:
            return {SAME_AS: self._reference(owner)}
        written = self._values.write(kind, fields)
        if kind is Transform and written.get("parent") is not None:
            written["parent"] = self._reference(written["parent"])
        for name, target in links_in(kind, written).items():
            written[name] = self._reference(target)
        return written

    def _own_components(self, entity: int, entry: Entry) -> Fields:
        written: Fields = {
            it.__name__: None for it, names in entry.overridden.items() if names is None
        }
        for kind, component in entry.own.items():
            name = kind.__name__
            try:
                with room_to_recurse():
                    if kind not in entry.overridden:
                        written[name] = self._encoder.encode(component, kind, name)
                    elif names := entry.overridden[kind]:
                        written[name] = self._encoder.encode_fields(component, names)
            except UnwritableError as error:
                raise UnwritableError(f"on entity {entity}, {error}") from None
            except RecursionError:
                raise UnwritableError(f"on entity {entity}, {name} is nested too deeply") from None
        return written

    def _reference(self, entity: int) -> object:
        """Return an entity's id, which it gets now if it had none, or a marker if it is gone."""
        if entity not in self._living:
            return {"$gone": self.gone.setdefault(entity, len(self.gone) + 1)}
        if entity not in self._ids:
            self._ids[entity] = next(self._new_ids)
        return self._ids[entity]


@functools.lru_cache(maxsize=256)
def _in_file_order(kinds: tuple[type, ...]) -> list[type[Record]]:
    return [kind for kind in COMPONENTS if kind in kinds]


def _table(items: list[object] | Fields) -> str:
    if isinstance(items, dict):
        return _one_a_line([f"{_dumps(key)}: {_dumps(it)}" for key, it in items.items()], "{}")
    return _one_a_line([_dumps(item) for item in items], "[]")


def _one_a_line(rows: list[str], brackets: str) -> str:
    return f"{brackets[0]}\n    " + ",\n    ".join(rows) + f"\n  {brackets[1]}"
