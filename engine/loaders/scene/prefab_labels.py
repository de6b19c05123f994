"""Names a prefab's parts in a way that outlasts changes to the prefab's file."""

import collections

from engine.components.model import Prefab


class PrefabLabels:
    """A label is a part's id or, failing that, its name if no other part has it.

    A part with neither is known by a digest of its row, which outlasts a change of order, and by
    its place among such parts, which outlasts a change to its fields.
    """

    def __init__(self, prefab: Prefab) -> None:
        self._labels = labels = prefab.labels
        self._numbers = {id_: at for at, (id_, _, _) in enumerate(labels) if id_ is not None}
        counts = collections.Counter(name for _, name, _ in labels)
        self._texts: dict[int, str] = {}
        for at, (id_, name, digest) in enumerate(labels):
            if digest and name and counts[name] == 1 and name not in self._numbers:
                self._texts[at] = name
            elif id_ is not None:
                self._texts[at] = id_
        # A name that has come to be shared stays with the part that has no id of its own.
        for at, (_, name, _) in sorted(enumerate(labels), key=lambda it: not it[1][2]):
            self._numbers.setdefault(name, at)
        self._nameless = [at for at in range(len(labels)) if at not in self._texts]
        self._places = {number: place for place, number in enumerate(self._nameless)}
        self._by_digest: dict[str, list[int]] = {}
        for at, (_, _, digest) in enumerate(labels):
            self._by_digest.setdefault(digest, []).append(at)

    def of(self, number: int) -> str | dict[str, object]:
        """Return the label of the part with this number."""
        if number in self._texts:
            return self._texts[number]
        digest, place = self._labels[number][2], self._places[number]
        return {"digest": digest, "place": place, "of": len(self._nameless)}

    def find(self, label: object) -> int | None:
        """Return the number of the part that a label refers to, or None if that is gone."""
        match label:
            case str() if label:
                return self._numbers.get(label)
            case {"digest": str(digest), "place": int(place), "of": int(count)} if digest:
                is_there = 0 <= place < len(self._nameless)
                there = self._nameless[place] if is_there else None
                if there is not None and self._labels[there][2] == digest:
                    return there
                if alike := self._by_digest.get(digest):
                    return alike[0]
                return there if count == len(self._nameless) else None
        raise ValueError(f"part must be the id or the name of a prefab's entity, not {label!r}")
