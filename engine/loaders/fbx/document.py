"""Turns an FBX file's records into objects that have properties and are connected."""

import collections
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from engine.core.limits import LARGEST, Limit
from engine.loaders.fbx.binary import MAGIC, parse_binary
from engine.loaders.fbx.records import Record
from engine.loaders.fbx.text import parse_text
from engine.loaders.load_context import LoadContext, printable

Properties = dict[str, list[Any]]
Vector = tuple[float, float, float]

_OLDEST, _FIRST_WITH_IDS = 6000, 7000  # versions
_PARSING_PROGRESS = 0.4  # the fraction of the progress bar that parsing takes


@dataclass(eq=False)
class Object:
    """A model, a geometry, a material or another of the things that a file connects."""

    record: Record
    name: str = ""
    subtype: str = ""  # such as "Mesh", "Skin" or "Cluster"
    defaults: Properties = field(default_factory=dict)
    # What is connected into it, and what it is connected into. Each has the property, or "".
    sources: "list[tuple[Object, str]]" = field(default_factory=list)
    destinations: "list[tuple[Object, str]]" = field(default_factory=list)

    def __str__(self) -> str:
        return f"{self.kind} {self.name[:60]!r}"

    @property
    def kind(self) -> str:
        return self.record.name

    @cached_property
    def properties(self) -> Properties:
        """The values of the properties that it sets itself, by name."""
        return _properties_of(self.record)

    def value(self, name: str) -> list[Any]:
        """Return a property's values, or the file's default for them, or none."""
        return self.properties.get(name) or self.defaults.get(name, [])

    def number(self, name: str, default: float = 0) -> float:
        values = self.value(name)
        return self._checked(name, values[:1])[0] if values else default

    def vector(self, name: str, default: float = 0) -> Vector:
        """Return a property's three numbers. A single number stands for all three."""
        values = self.value(name)[:3] or [default]
        x, y, z = self._checked(name, values if len(values) == 3 else values[:1] * 3)
        return x, y, z

    def text(self, name: str) -> str:
        return next((it for it in self.value(name) if isinstance(it, str)), "")

    def connected(self, kind: str, subtype: str | None = None) -> "list[Object]":
        """Return its sources of one kind, in the order that the file connects them."""
        return [it for it, _ in self.sources if it.kind == kind and subtype in (None, it.subtype)]

    def _checked(self, name: str, values: list[Any]) -> list[float]:
        for value in values:
            if not (isinstance(value, int | float) and math.fabs(value) < LARGEST):
                raise ValueError(f"the {name} of {self} is {value!a:.40}, not a number under 1e12")
        return values


class Document:
    """An FBX file's objects. FBX 7 refers to each by a number, and FBX 6 by its name."""

    def __init__(self, context: LoadContext) -> None:
        self.context = context
        data = context.path.read_bytes()
        parse = parse_binary if data.startswith(MAGIC) else parse_text
        self.root, version = parse(data, lambda done: context.report(_PARSING_PROGRESS * done))
        if version < _OLDEST:
            raise ValueError(f"it is FBX {version / 1000:g}, from before 2006: export it again")
        if not self.root["Objects"]:
            raise ValueError("it has no Objects section")
        self.has_ids = version >= _FIRST_WITH_IDS
        creator = self.root["Creator"].text() + self.root["FBXHeaderExtension"]["Creator"].text()
        self.is_from_blender = "Blender" in creator
        self.settings = Object(
            self.root["GlobalSettings"] or self.root["Objects"]["GlobalSettings"]
        )
        self.objects = self._read_objects()
        self._connect()
        self._totals = collections.Counter[Limit]()

    def all(self, kind: str) -> list[Object]:
        return [it for it in self.objects.values() if it.kind == kind]

    def count(self, limit: Limit, amount: int) -> None:
        """Add to the file's total of something, and check its limit. Call it before allocating."""
        self._totals[limit] += amount
        limit.check(self._totals[limit])

    def warn_of(self, message: str, names: Iterable[str]) -> None:
        """Give one warning that ends with the first few names, if there are any."""
        if listed := sorted(set(names)):
            self.context.warn(f"{message} {', '.join(listed[:8])[:200]}")

    def _read_objects(self) -> dict[int | str, Object]:
        templates = {
            (kind.text(), template.text()): _properties_of(template)
            for kind in self.root["Definitions"].all("ObjectType")
            for template in kind.all("PropertyTemplate")
        }
        defaults = {kind: found for (kind, _), found in reversed(templates.items())}
        objects: dict[int | str, Object] = {}
        for record in self.root["Objects"].children:
            if record.values and isinstance(key := record.values[0], int | str):
                first = int(self.has_ids)
                kind, separator, name = printable(record.text(first)).partition("::")
                subtype, own = record.text(first + 1), defaults.get(record.name, {})
                if record.name == "NodeAttribute":  # a camera's defaults must not serve a light
                    own = templates.get((record.name, f"Fbx{subtype}"), {})
                objects[key] = Object(record, name if separator else kind, subtype, own)
        return objects

    def _connect(self) -> None:
        if self.has_ids and self.objects and not self.root["Connections"]:
            raise ValueError("it has no Connections section, so it may be cut short")
        for connection in self.root["Connections"].children:
            keys = [it for it in connection.values[1:3] if isinstance(it, int | str)]
            if connection.text() in ("OO", "OP") and len(keys) == 2:
                source, destination = map(self.objects.get, keys)
                if source and destination:
                    source.destinations.append((destination, connection.text(3)))
                    destination.sources.append((source, connection.text(3)))


def _properties_of(record: Record) -> Properties:
    if newer := record["Properties70"]:
        return {it.text(): it.values[4:] for it in newer.children}
    return {it.text(): it.values[3:] for it in record["Properties60"].children}
