"""Holds the components of a game whose classes are not registered, so that an editor keeps them.

With no type hints, text that equals an id of the file may be a reference or may be only text. It
follows its entity. If that changes what is written, the file gets both, and the decoder picks one
by the field's hint. The same goes for text that may be a path, when the scene's folder changes.
"""

import functools
import re
from collections.abc import Callable, Container
from pathlib import Path
from typing import Any, Self

from engine.loaders.scene.format import Fields

_FILE_NAME = re.compile(r"[^\0\n]{1,4000}\.[A-Za-z]\w{0,9}")


class UnknownComponent:
    """The base of the stand-ins for a game's classes. An instance's attributes are its JSON."""

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    __hash__ = None  # type: ignore[assignment]


class Reference(str):
    """Text that was an entity's id in the file, or "" for the marker of one that is gone."""

    entity: int

    def __new__(cls, text: str, entity: int = 0) -> Self:
        reference = super().__new__(cls, text)
        reference.entity = entity
        return reference


class FileText(str):
    """Text that looks like a file's name, with the `path` that it stood for where it was read."""

    path: Path

    def __new__(cls, text: str, path: Path = Path()) -> Self:
        made = super().__new__(cls, text)
        made.path = path
        return made


class Shared(dict[str, Any]):
    """A JSON object that had an "$id", because the file holds it in several places."""


@functools.cache
def unknown_class(name: str) -> type[UnknownComponent]:
    """Return the stand-in for the class of this name."""
    return type(name, (UnknownComponent,), {"__module__": __name__})


class UnknownReader:
    """Builds the unknown components of one file, in the file's order."""

    def __init__(
        self, ids: Container[str], entity: Callable[[object], int], path: Callable[[str], Path]
    ) -> None:
        self._ids, self._entity, self._path = ids, entity, path
        self._shared: dict[str, Shared] = {}

    def component(self, kind: type[UnknownComponent], fields: Fields) -> UnknownComponent:
        if strays := [name for name in fields if name.startswith("__")]:
            raise ValueError(f"{kind.__name__} cannot have a field called {strays[0]!r}")
        component, value = kind(), self.value(fields)
        if isinstance(value, Shared):
            component.__dict__ = value
        elif isinstance(value, dict):
            vars(component).update((str(name), item) for name, item in value.items())
        else:
            raise ValueError(f"{kind.__name__} must have fields, and not be an entity")
        return component

    def value(self, data: Any) -> Any:
        if isinstance(data, str):
            if data in self._ids:
                return Reference(data, self._entity(data))
            return FileText(data, self._path(data)) if _FILE_NAME.fullmatch(data) else data
        if isinstance(data, list):
            return [self.value(item) for item in data]
        if not isinstance(data, dict):
            return data
        if "$gone" in data or "$entity" in data:
            return Reference(str(data.get("$text", "")), self._entity(data.get("$entity", data)))
        if "$path" in data:
            return FileText(str(data.get("$text", data["$path"])), self._path(str(data["$path"])))
        if "$ref" in data:
            if repr(data["$ref"]) not in self._shared:
                raise ValueError(f'no earlier value has the "$id" {data["$ref"]!r}')
            return self._shared[repr(data["$ref"])]
        built: dict[str, Any] = {}
        if "$id" in data:
            built = self._shared[repr(data["$id"])] = Shared()
        keys = data.get("$keys", {})
        if not isinstance(keys, dict):
            raise ValueError(f'"$keys" must be an object, not {keys!r}')
        for key, item in data.items():
            if key not in ("$id", "$keys"):
                name = Reference(key, self._entity(keys[key])) if key in keys else self.value(key)
                built[name] = item if key == "$type" else self.value(item)
        return built


class UnknownWriter:
    """Turns the unknown components of one file back into JSON. `new_id` numbers what is shared."""

    def __init__(
        self,
        entity: Callable[[int], object],
        new_id: Callable[[], int],
        renamed: Callable[[str, Path], str | None],
    ) -> None:
        self._entity, self._new_id, self._renamed = entity, new_id, renamed
        self._written: dict[int, tuple[Shared, Fields]] = {}  # by address

    def value(self, value: Any) -> Any:
        if isinstance(value, UnknownComponent):
            value = vars(value)
        if isinstance(value, Reference):
            target = self._entity(value.entity)
            if not value or target == value:
                return target
            return (target if isinstance(target, dict) else {"$entity": target}) | {"$text": value}
        if isinstance(value, FileText):
            name = self._renamed(value, value.path)
            return {"$path": name, "$text": value} if name else value
        if isinstance(value, list | tuple):
            return [self.value(item) for item in value]
        if not isinstance(value, dict):
            if isinstance(value, str | int | float | None):
                return value
            raise TypeError(f"holds a {type(value).__name__}, which is not JSON")
        if id(value) in self._written:
            return {"$ref": self._written[id(value)][1]["$id"]}
        written: Fields = {}
        if isinstance(value, Shared):
            written["$id"] = self._new_id()
            self._written[id(value)] = value, written
        for key, item in value.items():
            written[str(key)] = self.value(item)
            if key == "$value" and isinstance(item, FileText):  # whose "$type" says what it is
                is_path = value.get("$type") == "Path" and not value.get("$relative")
                written[key] = (is_path and self._renamed(item, item.path)) or item
            if isinstance(key, Reference) and (target := self._entity(key.entity)) != key:
                written.setdefault("$keys", {})[str(key)] = target
        return written


def remap_references(value: Any, remap: Callable[[int], int], seen: set[int]) -> Any:
    """Make the references within some JSON follow `remap`. Containers are changed in place."""
    if isinstance(value, Reference):
        return Reference(value, remap(value.entity))
    if isinstance(value, list | dict) and id(value) not in seen:
        seen.add(id(value))
        if isinstance(value, list):
            value[:] = [remap_references(item, remap, seen) for item in value]
        else:
            remapped = functools.partial(remap_references, remap=remap, seen=seen)
            pairs = [(remapped(key), remapped(item)) for key, item in value.items()]
            value.clear()
            value.update(pairs)
    return value
