"""The base class that gives each mesh, picture or sound a number that arrays can hold."""

import itertools
from typing import Self
from weakref import WeakValueDictionary

_serials = itertools.count(1)  # 0 stands for "none"
_alive: "WeakValueDictionary[int, Resource]" = WeakValueDictionary()


class Resource:
    """An asset with a unique serial number. It lives as long as something refers to it.

    The GPU's copy is cached by that number, so a resource that is uploaded must never change.
    """

    def __init__(self) -> None:
        self._serial = next(_serials)
        _alive[self._serial] = self

    @classmethod
    def _numbered(cls, serial: int) -> Self:
        resource = _alive[serial]
        assert isinstance(resource, cls)
        return resource

    @classmethod
    def _all_alive(cls) -> list[Self]:
        return [resource for resource in list(_alive.values()) if isinstance(resource, cls)]

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __setstate__(self, state: dict[str, object]) -> None:
        # An unpickled resource needs a new serial number: its old one may be taken.
        self.__dict__.update(state)
        Resource.__init__(self)


def serial_of(resource: Resource) -> int:
    return resource._serial
