"""A number for each mesh and picture, so that arrays can refer to them."""

import itertools
from typing import Self
from weakref import WeakValueDictionary

_serials = itertools.count(1)  # 0 stands for "none"
_alive: "WeakValueDictionary[int, Resource]" = WeakValueDictionary()


class Resource:
    """Immutable, so that it is uploaded once and lives as long as something uses it."""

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
        # Another process's number means nothing here.
        self.__dict__.update(state)
        Resource.__init__(self)
