"""The base class that gives each mesh, image or sound a number that arrays can hold."""

import itertools
from typing import Self, TypeVar
from weakref import WeakValueDictionary

_Kind = TypeVar("_Kind", bound="Resource")

_serials = itertools.count(1)  # 0 stands for "none"
_alive: "WeakValueDictionary[int, Resource]" = WeakValueDictionary()


class Resource:
    """An asset with a unique serial number. It lives as long as something refers to it.

    The GPU's copy is cached by that number, so a resource that is uploaded must never change.
    """

    def __init__(self) -> None:
        self._serial = next(_serials)
        _alive[self._serial] = self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __setstate__(self, state: dict[str, object]) -> None:
        # An unpickled resource needs a new serial number: its old one may be taken.
        self.__dict__.update(state)
        Resource.__init__(self)


def serial_of(resource: Resource) -> int:
    """Return a resource's number. It is not an attribute, so that games do not see it on a Mesh."""
    return resource._serial  # noqa: SLF001


def resource_numbered(kind: type[_Kind], serial: int) -> _Kind:
    """Return the living resource that has this number."""
    resource = _alive[serial]
    assert isinstance(resource, kind)
    return resource


def living_resources(kind: type[_Kind]) -> list[_Kind]:
    """Return every resource of this class that something still refers to."""
    return [resource for resource in list(_alive.values()) if isinstance(resource, kind)]
