"""Makes a game's own components from the JSON that the encoder, or a person, wrote."""

import collections
import contextlib
import copy
import dataclasses
import enum
import json
import random
import re
import reprlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from engine.components.fields import point
from engine.components.vector import Vector
from engine.core.errors import unknown
from engine.loaders.scene import hints
from engine.loaders.scene.encoder import ARRAY_KINDS, DEFAULT_FACTORIES
from engine.loaders.scene.hints import Option
from engine.loaders.scene.registry import Registry, name_of, value_classes

Tags = dict[str, Any]
_TAGS = (
    *("$type", "$value", "$id", "$ref", "$gone", "$entity", "$text", "$keys"),
    *("$attributes", "$post_init", "$default", "$maxlen", "$relative", "$path"),
)


class Decoder:
    """Decodes the components of one file, in the order in which they were encoded.

    `entity` turns an id, or the object that stands for an entity that is gone, into a number.
    """

    def __init__(
        self,
        registry: Registry,
        entity: Callable[[object], int],
        path: Callable[[str], Path],
        version: int,
    ) -> None:
        self._classes, self._entity, self._path = value_classes(registry), entity, path
        # Version 1 has no tags, so "$" means nothing in it, and its numbers follow their hints.
        self._has_tags = version >= 2
        self._shared: dict[object, object] = {}  # by "$id"

    def decode(self, data: Any, hint: Any, place: str) -> Any:
        """Decode a value. `place` names it in an error, such as "Bag.items[2]"."""
        if type(data) is hint and hint in hints.JSON_SCALARS:
            return data
        tags, payload = self._split(data)
        if "$path" in tags and _reads_text_as_path(hint):
            return self.decode(tags["$path"], hint, place)
        if "$text" in tags and not _is_entity(hint):  # see unknown.py
            return self.decode(tags["$text"], hint, place)
        if "$gone" in tags or "$entity" in tags:
            return self._entity(tags.get("$entity", data))
        if "$ref" in tags:
            if tags["$ref"] not in self._shared:
                raise ValueError(f'{place}: no earlier value has the "$id" {tags["$ref"]!r}')
            return self._shared[tags["$ref"]]
        options = hints.options_of(hint)
        if "$type" not in tags and sum(issubclass(it.cls, msgspec.Struct) for it in options) > 1:
            with _naming(place):  # msgspec tells its own classes apart by their tags
                return self._leaf_by_msgspec(hint, payload, place)
        if "$type" in tags:
            cls = self._class_named(tags["$type"], options, place)
            option = hints.option_for_class(options, cls)
            options = [Option(cls)]
        if not (read := hints.option_for_json(options, payload)):
            wanted = " or ".join(map(_described, options))
            raise ValueError(f"{place} must be {wanted}, not {reprlib.repr(payload)}")
        if "$type" not in tags:
            cls, option = hints.class_read(read, payload), read
        if option.cls is float and not self._has_tags:
            return float(payload)
        return self._share(tags, self._build(cls, option, payload, tags, place))

    def decode_fields(self, data: dict[str, Any], cls: type) -> dict[str, Any]:
        """Decode some of a dataclass's fields."""
        names, payload = [field.name for field in dataclasses.fields(cls)], self._split(data)[1]
        if strays := [name for name in payload if name not in names]:
            raise ValueError(unknown(f"{cls.__name__} field", strays[0], names))
        with _naming(cls.__name__):
            field_hints = hints.field_hints(cls, ())
        return {
            name: self.decode(item, field_hints[name], f"{cls.__name__}.{name}")
            for name, item in payload.items()
        }

    def _split(self, data: Any) -> tuple[Tags, Any]:
        if not (self._has_tags and isinstance(data, dict)):
            return {}, data
        tags = {key: data[key] for key in _TAGS if key in data}
        rest = {key: value for key, value in data.items() if key not in tags}
        return tags, tags["$value"] if "$value" in tags and not rest else rest

    def _class_named(self, name: object, options: list[Option], place: str) -> type:
        classes = self._classes | {name_of(it.cls): it.cls for it in options}
        if not isinstance(name, str) or name not in classes:
            raise ValueError(f"{place} is a {name}, which needs app.register first")
        return classes[name]

    def _share(self, tags: Tags, value: Any) -> Any:
        """Note a value under its "$id". One that may hold itself is noted while it is empty."""
        if "$id" in tags:
            self._shared[tags["$id"]] = value
        return value

    def _build(self, cls: Any, option: Option, payload: Any, tags: Tags, place: str) -> object:
        if cls in hints.JSON_SCALARS:
            return payload
        if dataclasses.is_dataclass(cls):
            return self._dataclass(cls, option, payload, tags, place)
        if cls in hints.SEQUENCES or hints.is_named_tuple(cls):
            return self._sequence(cls, option, payload, tags, place)
        if cls in hints.MAPPINGS:
            return self._mapping(cls, option, payload, tags, place)
        with _naming(place):
            if cls is hints.EntityNumber:
                return self._entity(payload)
            if issubclass(cls, Path):
                return Path(payload) if tags.get("$relative") else self._path(payload)
            return self._leaf(cls, payload, place)

    def _leaf(self, cls: Any, payload: Any, place: str) -> object:
        if issubclass(cls, enum.Enum):
            return cls(payload) if hints.plain_value_type(cls) else cls[payload]
        if cls is Vector:
            return Vector(point(payload, "a Vector"))
        if hints.is_glm(cls):
            return cls(*payload)
        if cls is np.ndarray:
            return _array(**payload) if isinstance(payload, dict) else np.array(payload)
        if cls is random.Random:
            version, words, spare = payload
            (generator := random.Random()).setstate((version, tuple(words), spare))
            return generator
        if cls is np.random.Generator:
            (bits := np.random.PCG64()).state = payload
            return np.random.Generator(bits)
        return self._leaf_by_msgspec(cls, payload, place)

    def _leaf_by_msgspec(self, wanted: Any, payload: Any, place: str) -> object:
        return msgspec.convert(
            payload, wanted, str_keys=True, dec_hook=lambda hint, it: self._inner(hint, it, place)
        )

    def _inner(self, hint: Any, data: Any, place: str) -> object:
        """Decode a field of a class that msgspec builds, where msgspec lacks the field's type."""
        cls = hints.options_of(hint)[0].cls
        if not (cls in (Path, Vector, np.ndarray) or hints.is_glm(cls)):
            raise TypeError(f"a scene cannot hold a {cls.__name__}")
        return self.decode(data, hint, place)

    def _sequence(self, cls: Any, option: Option, payload: Any, tags: Tags, place: str) -> object:
        pairs = enumerate(zip(payload, hints.item_hints(option, cls, len(payload)), strict=True))
        items = (self.decode(item, hint, f"{place}[{at}]") for at, (item, hint) in pairs)
        if cls in (list, set, collections.deque):
            with _naming(place):
                empty = cls(maxlen=tags["$maxlen"]) if "$maxlen" in tags else cls()
            self._share(tags, empty)
            for item in items:
                with _naming(place):
                    (empty.add if cls is set else empty.append)(item)
            return empty
        values = list(items)
        with _naming(place):
            return cls(*values) if hints.is_named_tuple(cls) else cls(values)

    def _mapping(self, cls: Any, option: Option, payload: Any, tags: Tags, place: str) -> object:
        mapping, key_hint = self._share(tags, cls()), hints.key_hint(option)
        with _naming(place):
            if "$default" in tags:
                mapping.default_factory = DEFAULT_FACTORIES[tags["$default"]]
            if self._has_tags and payload.keys() == {"$pairs"}:
                pairs = [(key, item) for key, item in payload["$pairs"]]
            else:
                moved = dict(tags.get("$keys", {})) if _is_entity(key_hint) else {}
                pairs = [
                    (moved.get(key) or _unquoted(key, key_hint), item)
                    for key, item in payload.items()
                ]
        for written, item in pairs:
            key = self.decode(written, key_hint, f"a key of {place}")
            value = self.decode(item, hints.value_hint(option, key), f"{place}[{written!r}]")
            with _naming(place):
                mapping[key] = value
        return mapping

    def _dataclass(self, cls: Any, option: Option, payload: Any, tags: Tags, place: str) -> object:
        if not self._has_tags and place != cls.__name__:
            cls, payload = _version_1_subclass(cls, payload)
        fields = {field.name: field for field in dataclasses.fields(cls)}
        if strays := [name for name in payload if name not in fields]:
            raise ValueError(unknown(f"{cls.__name__} field", strays[0], fields))
        instance = self._share(tags, object.__new__(cls))
        with _naming(place):
            field_hints = hints.field_hints(cls, option.args)
        # It may be put in a set, and so be hashed, while its other fields are still being decoded.
        _assign(
            instance, {name: it for name, it in payload.items() if type(it) in hints.JSON_SCALARS}
        )
        given = {
            name: self.decode(item, field_hints[name], f"{place}.{name}")
            for name, item in payload.items()
        }
        with _naming(place):
            written = dict(tags.get("$attributes", {}))
        attributes = {name: self.decode(it, Any, f"{place}.{name}") for name, it in written.items()}
        missing = [field for name, field in fields.items() if name not in given]
        _assign(instance, given | _defaults(missing, place))
        if hasattr(cls, "__post_init__") and (missing or tags.get("$post_init", True)):
            # A save's values are final. An author's are arguments, which __post_init__ may change.
            is_final = not missing or "$post_init" in tags
            kept = {name: it for name, it in given.items() if is_final or not fields[name].init}
            _assign(instance, {name: _scratch_copy(it) for name, it in kept.items()})
            with _naming(place):
                instance.__post_init__(*(getattr(cls, it) for it in hints.init_variables(cls)))
            _assign(instance, kept)
        with _naming(place):
            if attributes:
                vars(instance).update(attributes)
        return instance


@contextlib.contextmanager
def _naming(place: str) -> Iterator[None]:
    """Turn what a damaged value makes a constructor raise into an error that names the place."""
    try:
        yield
    except (ValueError, TypeError, LookupError, OverflowError, AttributeError, NameError) as error:
        raise ValueError(f"{place}: {error}") from None


def required_fields(cls: type) -> set[str]:
    """Return the names of the fields that a file must give a component of this class."""
    fields = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()
    return {it.name for it in fields if it.init and it.default is it.default_factory}


def _reads_text_as_path(hint: Any) -> bool:
    option = hints.option_for_json(hints.options_of(hint), "")
    return option is not None and issubclass(option.cls, Path)


def _is_entity(hint: Any) -> bool:
    return Option(hints.EntityNumber) in hints.options_of(hint)


def _described(option: Option) -> str:
    if option.is_literal:
        return " or ".join(repr(value) for value in option.args if type(value) is option.cls)
    if hints.is_fixed_tuple(option):
        return f"a list of {len(option.args)}"
    words = {hints.EntityNumber: "an entity, named by its id in quotes", type(None): "null"}
    return words.get(option.cls, option.cls.__name__)


def _unquoted(key: str, hint: Any) -> object:
    """Return the number that a key stands for, if its hint wants one. JSON's keys are all text."""
    if not hints.option_for_json(hints.options_of(hint), key):
        with contextlib.suppress(ValueError):
            return json.loads(key)
    return key


def _version_1_subclass(base: type, payload: dict[str, Any]) -> tuple[type, dict[str, Any]]:
    """Return the class that has these fields, since version 1 wrote no "$type".

    If there is none, return `base` and only its fields, which is how version 1 read the value.
    """
    classes = [base]
    for cls in classes:  # which grows
        if payload.keys() <= {field.name for field in dataclasses.fields(cls)}:
            return cls, payload
        classes += reversed(cls.__subclasses__())
    known = {field.name for field in dataclasses.fields(base)}
    return base, {name: value for name, value in payload.items() if name in known}


def _defaults(missing: list[dataclasses.Field[Any]], place: str) -> dict[str, object]:
    values = {}
    for field in missing:
        if field.default is not dataclasses.MISSING:
            values[field.name] = field.default
        elif field.default_factory is not dataclasses.MISSING:
            values[field.name] = field.default_factory()
        elif field.init:
            raise ValueError(f"{place} lacks the field {field.name!r}, which has no default")
    return values


def _assign(instance: object, values: dict[str, Any]) -> None:
    for name, value in values.items():
        object.__setattr__(instance, name, value)  # the class may be frozen


def _scratch_copy(value: object) -> object:
    """Copy a container, so that `__post_init__` cannot add to the saved one a second time."""
    is_container = isinstance(value, list | set | dict | collections.deque | np.ndarray)
    return copy.copy(value) if is_container else value


def _array(dtype: str, shape: list[int], data: list[Any]) -> object:
    if not re.fullmatch(rf"[{ARRAY_KINDS}]\d+", dtype):
        raise ValueError(f"{dtype!r} is no dtype of numbers or text")
    with contextlib.suppress(OverflowError):
        return np.array(data, "U" if dtype[0] == "U" else dtype).reshape(shape)
    raise ValueError(f"its numbers do not fit {dtype!r}")
