"""Notes the author's edits as values, so that they can be made again in another world."""

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import esper
import numpy as np

from engine.components import Record
from engine.components.fields import LiveVector
from engine.components.record import clones, fields_of
from engine.components.settings import Settings
from engine.loaders.scene.document import SceneDocument
from engine.loaders.scene.entity_fields import remapped_copy
from engine.maths.arrays import Ints
from engine.sandbox.document_edit import Cells, DocumentEdit
from engine.world import instances
from engine.world.journal import components_of

if TYPE_CHECKING:
    from engine.sandbox.document.replay import Replay

Note = Callable[["Replay"], object]


class EditLog(DocumentEdit):
    """Takes the calls of one step of the history, as a document does, and keeps `notes` of them."""

    def __init__(self) -> None:
        super().__init__(SceneDocument(), NotImplemented, adopts=False)
        self.notes: dict[object, Note] = {}  # by what each changes
        self._first: dict[object, Any] = {}  # a vector's value before the gesture

    def set_setting(self, settings: Settings, name: str) -> None:
        value = fields_of(settings)[name].exact(settings)
        self.notes[name] = lambda replay: replay.set_setting(name, value)

    def set_field(
        self, entity: int, kind: type, component: Any, name: str, old: Any = None
    ) -> None:
        if component is None:
            return
        field = fields_of(component).get(name) if isinstance(component, Record) else None
        value = field.exact(component) if field else _copied(getattr(component, name))
        old = self._first.setdefault((entity, kind, name), old)
        was = old if isinstance(field, LiveVector) else None
        self.notes[entity, kind, name] = lambda it: it.set_field(entity, kind, name, value, was)

    def set_cells(self, kind: type[Record], name: str, cells: Cells) -> None:
        self.notes[object()] = lambda replay: replay.set_cells(kind, name, cells)

    def set_component(self, entity: int, kind: type) -> None:
        component = _copied(components_of(entity).get(kind))
        self.notes[object()] = lambda replay: replay.put(entity, kind, component)

    def reparent(self, entity: int, parent: int | None) -> None:
        self.notes[object()] = lambda replay: replay.reparent(entity, parent)

    def follow_existence(self, tops: list[int], family_of: Callable[[Ints], Ints]) -> None:
        made = [top for top in tops if esper.entity_exists(top)]
        if not made:
            self.notes[object()] = lambda replay: replay.delete(tops)
            return
        family = family_of(np.array(made)).tolist()
        parts = {root: found for root in family if (found := instances.parts_of(root))}
        copy = functools.cache(_copied)  # of the engine's, so that what is shared stays shared
        components = {
            member: {
                kind: copy(it) if isinstance(it, Record) else _copied(it)
                for kind, it in components_of(member).items()
                if kind not in instances.BOOKKEEPING
            }
            for member in family
        }
        self.notes[object()] = lambda replay: replay.create(components, parts)

    def add(self, entities: Iterable[int]) -> None:
        """Do nothing, since `follow_existence` follows."""

    def duplicate(self, tops: list[int], twins: Mapping[int, int], shared: type | None) -> None:
        """Do nothing, since `follow_existence` follows."""


def _copied(value: Any) -> Any:
    if isinstance(value, Record):
        return clones([value])[0]
    try:
        return remapped_copy(value, {})
    except TypeError:  # it holds what cannot be copied, such as a lock
        return value
