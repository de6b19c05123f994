"""Writes a scene document as a file, one entity a line."""

import functools
import itertools
import json
from collections.abc import Iterator
from pathlib import Path

import msgspec

from engine.components import COMPONENTS, Record, Transform, Transient
from engine.components.settings import Settings
from engine.core.errors import BadFileError
from engine.core.paths import record_write
from engine.core.writing import replace_file
from engine.loaders.scene.document import Entry, SceneDocument
from engine.loaders.scene.encoder import Encoder, Node, UnwritableError
from engine.loaders.scene.file_names import FileNames
from engine.loaders.scene.format import ENGINE_PREFIX, SAME_AS, VERSION, Fields, Fingerprint
from engine.loaders.scene.hints import room_to_recurse
from engine.loaders.scene.parts import Labels
from engine.loaders.scene.registry import Registry, component_classes
from engine.loaders.scene.values import ValueWriter
from engine.resources.deforming import DeformingMesh

_dumps = functools.partial(json.dumps, ensure_ascii=False, default=Node.as_json)


def write_scene(path: Path, document: SceneDocument, registry: Registry) -> dict[str, str]:
    """Replace a file in one step. Returns what the file could not hold, with the reasons."""
    if path.suffix.lower() != ".json":
        raise BadFileError(f"{path} cannot hold a scene: give the name the ending .json")
    writer = _Writer(path, document, registry)
    try:
        text = writer.text()
    except UnwritableError as error:
        raise BadFileError(f"{path} is not saved: {error}") from None
    except RecursionError:
        raise BadFileError(f"{path} is not saved: a component is nested too deeply") from None
    replace_file(path, text)
    record_write(path)
    return writer.omitted()


def describe_omissions(omitted: dict[str, str]) -> str:
    """Word what a file could not hold, such as "Health, Armour (not given to app.register)"."""
    by_reason: dict[str, list[str]] = {}
    for what, reason in sorted(omitted.items()):
        by_reason.setdefault(reason, []).append(what)
    return "; ".join(f"{', '.join(whats)} ({reason})" for reason, whats in by_reason.items())


class _Writer:
    def __init__(self, path: Path, document: SceneDocument, registry: Registry) -> None:
        self._document, self._living = document, document.living(without=Transient)
        own = component_classes(registry)
        self._keys = {it: ENGINE_PREFIX * (it.__name__ in own) + it.__name__ for it in COMPONENTS}
        self._external: dict[str, Fingerprint] = {}
        names = FileNames(path, self._external)
        self._values = ValueWriter(names)
        self._encoder = Encoder(registry, self._reference, names.name_of)
        self._labels = functools.cache(Labels)
        self._owners: dict[int, int] = {}  # by the address of a component's dict: its first entity
        self._gone: dict[int, int] = {}
        taken: dict[str, int] = {}  # a scene may have been loaded twice
        for entity, entry in document.entries.items():
            if entry.id is not None and entity in self._living:
                taken.setdefault(entry.id, entity)
        self._ids = {entity: name for name, entity in taken.items()}
        self._new_ids = (name for n in itertools.count(1) if (name := f"entity-{n}") not in taken)

    def text(self) -> str:
        settings = self._values.write(Settings, self._document.settings)
        state = msgspec.to_builtins(
            self._document.state, enc_hook=lambda it: self._reference(it.entity)
        )
        entities = self._rows()
        tables: dict[str, list[object] | Fields] = {
            "entities": entities,
            "state": state,
            "external": msgspec.to_builtins(self._external),
            **self._values.embedded(),
        }
        lines = [f'  "version": {VERSION}', f'  "settings": {_dumps(settings)}']
        lines += [f'  "{key}": {_one_a_line(items)}' for key, items in tables.items() if items]
        return "{\n" + ",\n".join(lines) + "\n}\n"

    def omitted(self) -> dict[str, str]:
        omitted = dict.fromkeys(self._encoder.left_out, "no field, and not of a type that is saved")
        if any(isinstance(mesh, DeformingMesh) for mesh in self._values.meshes):
            omitted["the joints and morphs of a mesh"] = "it was taken out of its model"
        return omitted

    def _rows(self) -> list[object]:
        entries = dict(self._in_order())
        rows = {
            entity: self._engine_components(entity, entry)
            for entity, entry in entries.items()
            if not entry.is_optional
        }
        for entity, row in rows.items():
            if entity in self._living:
                row |= self._own_components(entity, entries[entity])
        # From the end, since a part that is written needs an id on its root.
        written: list[object] = []
        for entity, entry in reversed(entries.items()):
            if entry.is_optional and entity in self._ids:
                rows[entity] = self._engine_components(entity, entry)
            row = ({"id": self._ids[entity]} if entity in self._ids else {}) | rows.get(entity, {})
            if row and entry.part_of:
                root, (model, _), number = entry.part_of
                label = self._labels(model).of(number)
                row = {"part_of": self._reference(root), "part": label} | row
            written += [row] if row else []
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
            for kind in COMPONENTS
            if kind in entry.components
        }

    def _component(self, entity: int, kind: type[Record], fields: Fields | None) -> Fields | None:
        if fields is None:
            return None
        if (owner := self._owners.setdefault(id(fields), entity)) != entity:
            return {SAME_AS: self._reference(owner)}
        written = self._values.write(kind, fields)
        if kind is Transform and written.get("parent") is not None:
            written["parent"] = self._reference(written["parent"])
        return written

    def _own_components(self, entity: int, entry: Entry) -> Fields:
        written = {}
        for kind, component in entry.own.items():
            name = kind.__name__
            try:
                with room_to_recurse():
                    written[name] = self._encoder.encode(component, kind, name)
            except UnwritableError as error:
                raise UnwritableError(f"on entity {entity}, {error}") from None
            except RecursionError:
                raise UnwritableError(f"on entity {entity}, {name} is nested too deeply") from None
        return written

    def _reference(self, entity: int) -> object:
        """Return an entity's id, which it gets now if it had none, or a marker if it is gone."""
        if entity not in self._living:
            return {"$gone": self._gone.setdefault(entity, len(self._gone) + 1)}
        if entity not in self._ids:
            self._ids[entity] = next(self._new_ids)
        return self._ids[entity]


def _one_a_line(items: list[object] | Fields) -> str:
    if isinstance(items, dict):
        rows, brackets = [f"{_dumps(key)}: {_dumps(it)}" for key, it in items.items()], "{}"
    else:
        rows, brackets = [_dumps(item) for item in items], "[]"
    return f"{brackets[0]}\n    " + ",\n    ".join(rows) + f"\n  {brackets[1]}"
