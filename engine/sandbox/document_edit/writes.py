"""Writes to dicts so that the writes can be undone and redone."""

from collections.abc import Callable, MutableMapping
from typing import Any

ABSENT = object()  # as a value, it removes the key

Put = Callable[[Any], object]  # puts a value in its place, and returns the one that was there


class Writes:
    """The writes of one edit, with the values that they replaced."""

    def __init__(self) -> None:
        self._replaced: list[tuple[object, Put]] = []

    def swap(self) -> None:
        """Undo the writes, or redo them if they are undone."""
        self._replaced = [(put(value), put) for value, put in reversed(self._replaced)]

    def make(self, put: Put, value: object) -> None:
        """Write a value by calling `put`."""
        self._replaced.append((put(value), put))

    def set(self, mapping: MutableMapping[Any, Any], key: object, value: object) -> None:
        # A key that is put back takes its old place, since files are written in this order.
        keys = list(mapping) if value is ABSENT and key in mapping else [key]
        later = keys[keys.index(key) + 1 :]

        def put(new: object) -> object:
            old = mapping.get(key, ABSENT)
            if new is ABSENT:
                mapping.pop(key, None)
            else:
                mapping[key] = new
                mapping.update({it: mapping.pop(it) for it in later if it in mapping})
            return old

        self.make(put, value)

    def set_in_each(self, mappings: list[dict[str, Any]], key: str, values: list[Any]) -> None:
        """Set one key of many dicts."""
        self._set_many(mappings, [key] * len(mappings), values)

    def update(self, mapping: dict[Any, Any], items: dict[Any, Any]) -> None:
        """Set many keys of one dict."""
        self._set_many([mapping] * len(items), list(items), list(items.values()))

    def _set_many(self, mappings: list[dict[Any, Any]], keys: list[Any], values: list[Any]) -> None:
        def put(new: list[Any]) -> object:
            old = [mapping.get(key, ABSENT) for mapping, key in zip(mappings, keys, strict=True)]
            for mapping, key, value in zip(mappings, keys, new, strict=True):
                if value is ABSENT:
                    mapping.pop(key, None)
                else:
                    mapping[key] = value
            return old

        self.make(put, values)
