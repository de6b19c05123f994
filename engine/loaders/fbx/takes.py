"""Reads an FBX file's takes: which curves animate which properties, and over what time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from engine.core import limits
from engine.loaders.fbx.curves import Curve, read_curve, read_old_curve
from engine.loaders.fbx.document import Document, Object
from engine.loaders.fbx.records import Record
from engine.loaders.load_context import error_context, printable
from engine.maths.arrays import Floats

_TICKS_A_SECOND, _NEWER_TICKS_A_SECOND = 46_186_158_000, 141_120_000
_OLDER_TICKS = 127  # the TCDefinition of the former
_LONGEST = 1e7  # seconds
_AXES = ("d|X", "d|Y", "d|Z")
_OLD_CHANNELS = {"T": "Lcl Translation", "R": "Lcl Rotation", "S": "Lcl Scaling"}


class Channel(NamedTuple):
    """What one layer does to one property. Each number has a curve, a fixed value or neither."""

    numbers: Sequence[Curve | float | None]
    weight: float = 1
    is_additive: bool = False


@dataclass
class Take:
    """One clip. `channels` holds each animated object's properties, each with its layers."""

    document: Document
    name: str
    start: float = 0  # in seconds
    stop: float = 0
    channels: dict[Object, dict[str, list[Channel]]] = field(default_factory=dict)

    def add(self, owner: Object, name: str, channel: Channel) -> None:
        self.channels.setdefault(owner, {}).setdefault(name, []).append(channel)

    def curves(self, owner: Object, name: str) -> list[Curve]:
        channels = self.channels.get(owner, {}).get(name, ())
        return [it for channel in channels for it in channel.numbers if isinstance(it, Curve)]

    def times(self, wanted: Sequence[tuple[Object, str]], also: Sequence[Floats] = ()) -> Floats:
        """Return the times at which to sample these properties together."""
        found = [np.array([self.start, self.stop]), *also]
        self.document.count(limits.KEYS, sum(map(len, found)))
        for owner, name in wanted:
            for curve in self.curves(owner, name):
                found.append(curve.sample_times(is_angle=name.endswith("Rotation")))
                self.document.count(limits.KEYS, len(found[-1]))
        return np.unique(np.concatenate(found).clip(self.start, self.stop))

    def values(self, owner: Object, name: str, rest: Sequence[float], times: Floats) -> Floats:
        """Return a row of a property's numbers for each time, with all the layers applied."""
        rows = np.tile(np.array(rest, np.float64), (len(times), 1))
        for numbers, weight, is_additive in self.channels.get(owner, {}).get(name, ()):
            self.document.count(limits.KEYS, len(times))
            for column, source in zip(rows.T, numbers, strict=False):
                if source is None:
                    continue
                own = source.at(times) if isinstance(source, Curve) else source
                if not is_additive:
                    column[:] = (1 - weight) * column + weight * own
                elif name.endswith("Scaling"):
                    column *= 1 + weight * (own - 1)
                else:
                    column += weight * own
        return rows


def read_takes(document: Document) -> list[Take]:
    """Return the takes that have keys."""
    flags = document.root["FBXHeaderExtension"]["OtherFlags"]
    is_older = flags["TCDefinition"].number(_OLDER_TICKS) == _OLDER_TICKS
    ticks = _TICKS_A_SECOND if is_older else _NEWER_TICKS_A_SECOND
    listed = {printable(it.text()): it for it in document.root["Takes"].all("Take")}
    ranges = {name: record["LocalTime"].values for name, record in listed.items()}
    found = []
    if document.has_ids:
        curve_of = cache(partial(read_curve, ticks_a_second=ticks))
        for stack in document.all("AnimationStack"):
            own = [*(stack.value("LocalStart") or [0])[:1], *stack.value("LocalStop")[:1]]
            span = own if any(own) else ranges.get(stack.name, [])
            found.append((stack.name, span, _channels(stack, curve_of)))
    else:
        for name, record in listed.items():
            found.append((name, ranges[name], _old_channels(record, document, ticks)))
    takes = []
    for name, span, channels in found:
        take = Take(document, name)
        with error_context(f"take {name[:60]!r}"):
            for owner, slot, channel in channels:
                document.count(limits.FBX_VALUES, 1)  # takes may share layers many times over
                take.add(owner, slot, channel)
            if _set_range(take, Record("its range", span, []).array() / ticks):
                takes.append(take)
    return takes


def _set_range(take: Take, declared: Floats) -> bool:
    """Give a take its declared range, or else that of its keys. Return whether it has keys."""
    curves = [
        curve
        for owner, names in take.channels.items()
        for name in names
        for curve in take.curves(owner, name)
    ]
    if len(declared) == 2 and declared[0] < declared[1]:
        take.start, take.stop = declared.tolist()
    elif curves:
        take.start = min(float(it.times[0]) for it in curves)
        take.stop = max(float(it.times[-1]) for it in curves)
    if curves and not take.stop - take.start < _LONGEST:
        raise ValueError(f"it lasts {take.stop - take.start:g} seconds")
    return bool(curves)


def _channels(
    stack: Object, curve_of: Callable[[Record], Curve | None]
) -> Iterator[tuple[Object, str, Channel]]:
    layers = [it for it in stack.connected("AnimationLayer") if not it.number("Mute")]
    for index, layer in enumerate(layers):
        weight = min(max(layer.number("Weight", 100) / 100, 0), 1) if index else 1
        is_additive = index > 0 and layer.number("BlendMode") == 0
        for node in layer.connected("AnimationCurveNode"):
            curves = {
                slot: curve_of(source.record)
                for source, slot in node.sources
                if source.kind == "AnimationCurve"
            }
            for owner, name in node.destinations:
                if name:
                    slots = _AXES if {*curves, *node.properties} & {*_AXES} else [*curves][:1]
                    numbers = [curves.get(slot) or _fixed(node, slot) for slot in slots]
                    yield owner, name, Channel(numbers, weight, is_additive)


def _fixed(node: Object, slot: str) -> float | None:
    return node.number(slot) if node.properties.get(slot) else None


def _old_channels(
    take: Record, document: Document, ticks: float
) -> Iterator[tuple[Object, str, Channel]]:
    def number(channel: Record) -> Curve | float | None:
        default = channel["Default"]
        return read_old_curve(channel, ticks) or (default.number() if default else None)

    for entry in take.all("Model"):
        if owner := document.objects.get(entry.text()):
            for outer in entry.all("Channel"):
                for channel in outer.all("Channel") if outer.text() == "Transform" else [outer]:
                    name = _OLD_CHANNELS.get(channel.text(), channel.text())
                    parts = list(channel.all("Channel")) or [channel]
                    yield owner, name, Channel([number(part) for part in parts])
