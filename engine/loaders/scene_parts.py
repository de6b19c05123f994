"""In a scene file, a model is its path, and how the game has changed its parts."""

from dataclasses import dataclass, field

import esper

from engine.components import Record, Transform
from engine.components.record import clones
from engine.errors import unknown
from engine.loaders.scene_format import Fields, part_labels
from engine.resources.model import TOP, Model
from engine.world.instances import INHERITED, Instance
from engine.world.journal import component_of


def part_number(model: Model, label: object) -> int:
    labels = part_labels(model)
    if type(label) is int and 0 <= label < len(labels):
        return label
    if isinstance(label, str) and label in labels:
        return labels.index(label)
    names = [name for name in labels if isinstance(name, str)][:1000]
    fault = (
        unknown("part", label, names) if isinstance(label, str) and names else f"no part {label!r}"
    )
    raise ValueError(f"in {model.path.name}, {fault}")


@dataclass
class Patch:
    """Changes to one part, checked and ready."""

    model: Model
    number: int
    deleted: bool = False
    # Each component as it will be and the fields that were set; or None, to remove it.
    changes: dict[type[Record], tuple[Record, list[str]] | None] = field(default_factory=dict)

    def change(self, kind: type[Record], checked: Record, values: Fields) -> Record:
        pattern = self.model.parts[self.number].get(kind)
        [draft] = clones([pattern or checked])
        for name, value in values.items():
            setattr(draft, name, value)
        self.changes[kind] = draft, list(values)
        return draft

    def apply(self, entity: int) -> None:
        for kind, change in self.changes.items():
            present = component_of(entity, kind)
            if change is None:
                if present:
                    esper.remove_component(entity, kind)
            elif present is None or kind in INHERITED:  # which other parts may share
                esper.add_component(entity, change[0])
            else:
                for name in change[1]:
                    setattr(present, name, kind._fields[name].exact(change[0]))


def modelled_parent(instance: Instance, root: int, number: int) -> int:
    above = instance.model.parts[number].parent
    return root if above == TOP else int(instance.entities[above])


def changed_fields(
    instance: Instance, root: int, number: int, component: Record, kind: type[Record]
) -> list[str] | None:
    """Those that differ from the model's. None if loading the model gives this very component."""
    part = instance.model.parts[number]
    given, pattern = instance.given(part, kind), part.get(kind)
    is_inherited = given is not None and given is instance.inherited.get(kind)
    if is_inherited and component is given:
        return None
    if pattern is None:
        return list(component._changed())
    expected = {name: field.exact(pattern) for name, field in kind._fields.items()}
    if kind is Transform:
        expected["parent"] = modelled_parent(instance, root, number)
    names = [
        name for name, field in kind._fields.items() if field.exact(component) != expected[name]
    ]
    return names if names or is_inherited else None
