"""Refers to the parts of a model in a scene file, and applies the changes that it lists."""

import bisect
import collections
from dataclasses import dataclass, field

import esper

from engine.components import Name, Record, Transform
from engine.components.model import TOP, Model, Prefab
from engine.components.record import changed_values, clones, fields_of
from engine.core.errors import unknown
from engine.loaders.scene.format import Fields
from engine.loaders.scene.missing_files import MissingLabels, MissingModel
from engine.loaders.scene.prefab_labels import PrefabLabels
from engine.resources.texture_map import TextureMap, state_of
from engine.world.instances import INHERITED, FromPrefab, Instance
from engine.world.journal import component_of


class MissingPartError(ValueError):
    """A scene names a part that the model does not have."""


class Labels:
    """Names a model's parts in a way that outlasts a new export of the model.

    A label is a part's name, if no other part has it. Otherwise it is a list: the nearest ancestor
    that has such a name, if any, and then which child to take at each step down.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        names = [name.text if (name := part.get(Name)) else "" for part in model.parts]
        counts = collections.Counter(names)
        self._names = {at: name for at, name in enumerate(names) if name and counts[name] == 1}
        self._numbers = {name: at for at, name in self._names.items()}
        self._children: dict[int, list[int]] = {}
        for number, part in enumerate(model.parts):
            self._children.setdefault(part.parent, []).append(number)

    def of(self, number: int) -> str | list[str | int]:
        """Return the label of the part with this number."""
        if number in self._names:
            return self._names[number]
        steps: list[str | int] = []
        while number != TOP and number not in self._names:
            parent = self._model.parts[number].parent
            steps.append(bisect.bisect_left(self._children[parent], number))
            number = parent
        return [*steps, *([] if number == TOP else [self._names[number]])][::-1]

    def number(self, label: object) -> int:
        """Return the number of the part that a label refers to."""
        steps = label if isinstance(label, list) else [label] * isinstance(label, str)
        if not steps:
            raise ValueError(f"part must be a part's name, or a list of steps, not {label!r}")
        number, file = TOP, self._model.path
        if isinstance(name := steps[0], str):
            if name not in self._numbers:
                known = list(self._numbers)[:1000]
                cause = unknown("part", name, known) if known else f"no part {name!r}"
                raise MissingPartError(f"in {file.name}, {cause}")
            number, steps = self._numbers[name], steps[1:]
        for step in steps:
            children = self._children.get(number, [])
            if type(step) is not int or not 0 <= step < len(children):
                break
            number = children[step]
        else:
            return number
        raise MissingPartError(f"in {file.name}, no part {label!r}")


def labels_of(model: Model) -> Labels | PrefabLabels | MissingLabels:
    if isinstance(model, MissingModel):
        return MissingLabels(model)
    return PrefabLabels(model) if isinstance(model, Prefab) else Labels(model)


@dataclass
class Patch:
    """The changes that a scene file makes to one part of a model."""

    model: Model
    number: int
    # Each component as it will be and the fields that were set; or None, to remove it.
    changes: dict[type[Record], tuple[Record, list[str]] | None] = field(default_factory=dict)

    def change(self, kind: type[Record], checked: Record, values: Fields) -> Record:
        """Note new values for some of a component's fields, and return it as it will be."""
        pattern = self.model.parts[self.number].get(kind)
        [draft] = clones([pattern or checked])
        for name, value in values.items():
            setattr(draft, name, value)
        self.changes[kind] = draft, list(values)
        return draft

    def apply(self, entity: int) -> None:
        """Make the changes to the part's entity."""
        for kind, change in self.changes.items():
            present = component_of(entity, kind)
            if change is None:
                if present:
                    esper.remove_component(entity, kind)
            elif present is None or kind in INHERITED:  # which other parts may share
                esper.add_component(entity, change[0])
            else:
                for name in change[1]:
                    setattr(present, name, fields_of(kind)[name].exact(change[0]))


def changed_fields(
    instance: Instance, root: int, number: int, component: Record, kind: type[Record]
) -> list[str]:
    """Return the names of a part's fields that differ from the model's, or from the defaults."""
    if (expected := modelled_values(instance, root, number, kind)) is None:
        return list(changed_values(component))
    values = {name: field.exact(component) for name, field in fields_of(kind).items()}
    return [
        name
        for name, value in values.items()
        if value != expected[name] or (isinstance(value, TextureMap) and state_of(value).is_edited)
    ]


def modelled_values(
    instance: Instance, root: int, number: int, kind: type[Record]
) -> Fields | None:
    """Return the fields that the model gives a part's component, or None if it gives it none."""
    part = instance.model.parts[number]
    if (pattern := part.get(kind)) is None:
        return None
    values = {name: field.exact(pattern) for name, field in fields_of(kind).items()}
    if kind is Transform:
        values["parent"] = root if part.parent == TOP else int(instance.entities[part.parent])
    if given := component_of(int(instance.entities[number]), FromPrefab):
        values |= {name: it for (linking, name), it in given.links.items() if linking is kind}
    return values
