"""Keeps the framebuffers and textures that a view's draws found, for the frames that follow."""

from collections.abc import Callable, Collection, Hashable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from engine.gpu.targets import Framebuffer
from engine.render.slots import TextureSlot
from engine.render.texture_pool import Image, Key, TexturePool

if TYPE_CHECKING:
    from engine.render.view_targets import ViewTargets

_Found = TypeVar("_Found")
_MOST_VARIANTS = 4  # of one key: a draw may come twice in a frame, and two textures may take turns


class _Entry(NamedTuple):
    """Holds what one draw found, when that is right, and what finding it did."""

    found: Any
    keys: tuple[Key, ...]  # in the pool
    images: tuple[Image | None, ...]  # which those must have
    names: frozenset[str]  # of the slots whose state matters
    state: object  # which they must be in
    used: set[Key]
    drawn: frozenset[str]
    unresolved: frozenset[str]
    cleared: list[Framebuffer]


class BindingCache:
    """Saves working out the slots of the same draw in every frame of a view.

    An entry is used only while its slots have the same images, and are as written and as resolved
    as they were. `layout` is all else that their textures depend on: another needs a new cache.
    """

    def __init__(self, pool: TexturePool, layout: object) -> None:
        self._pool, self.layout = pool, layout
        self._entries: dict[Hashable, list[_Entry]] = {}

    def recall(self, key: Hashable, targets: "ViewTargets") -> Any:
        """Return what `remember` found for a key, and do what finding it did; or return None."""
        pool = self._pool
        for entry in self._entries.get(key, ()):
            found, keys, images, names, state, used, drawn, unresolved, cleared = entry
            if state == targets.state_of(names) and images == (*map(pool.images.get, keys),):
                pool.used |= used
                targets.written |= drawn
                targets.unresolved |= unresolved
                for target in cleared:
                    target.wipe()
                return found
        return None

    def remember(
        self,
        key: Hashable,
        targets: "ViewTargets",
        find: Callable[[], _Found],
        *,
        drawn: Collection[TextureSlot] = (),
        sampled: Collection[TextureSlot] = (),
    ) -> _Found:
        """Return what `find` does, which may touch only the slots that are `drawn` and `sampled`.

        That is not kept if `key` is None, if it involves mip levels, or if it had to resolve, copy
        or make a texture.
        """
        touched = *drawn, *filter(targets.has_contents, sampled)
        if key is None or any(slot.filter == "mipmaps" for slot in touched):
            return find()
        pool, before = self._pool, self._pool.images.copy()
        persistent = {it.name: targets.key(it) for it in (*drawn, *sampled) if it.persistent}
        # A persistent slot that has an image has contents, whether this view drew them or not.
        filled = (name for name, it in persistent.items() if it in before)
        names = frozenset(it.name for it in (*drawn, *sampled)).difference(filled)
        state, has_rebound = targets.state_of(names), targets.has_rebound
        targets.has_rebound, targets.cleared = False, []
        with pool.noting_use() as used:
            found = find()
        if not targets.has_rebound and before == pool.images:
            keys, written = (*used.union(persistent.values()),), names & {it.name for it in drawn}
            needs = keys, (*map(before.get, keys),), names, state
            does = used, written, written & targets.unresolved, targets.cleared[:]
            older = self._entries.get(key, [])[: _MOST_VARIANTS - 1]
            self._entries[key] = [_Entry(found, *needs, *does), *older]
        targets.has_rebound |= has_rebound
        return found
