"""Keeps a view's bundles, and decides when some draws are replayed, recorded or just made."""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from engine.extract.frame import DrawList
from engine.gpu.bundles import Bundle, Uniforms, recording
from engine.gpu.compiler import Compiler
from engine.gpu.device import Device
from engine.render.texture_pool import Key, TexturePool

if TYPE_CHECKING:
    from engine.render.view_targets import ViewTargets

_Result = TypeVar("_Result")
_REPEATS_BEFORE_RECORDING = 2  # draws that come less often would not repay it
_REPEATS_AFTER_FAILING = 30
_MOST_ENTRIES, _MOST_FOR_MESHES = 512, 24  # a bundle of meshes is as large as their list


class _Recorded(NamedTuple):
    """Holds a bundle, and all else that its draws did."""

    bundle: Bundle
    result: Any
    used: set[Key]  # in the pool
    written: frozenset[str]  # as the view's targets were left, like the next two
    unresolved: frozenset[str]
    samples: int


_Entries = dict[Hashable, _Recorded | int]  # a number is of the repeats left before recording


class BundleCache:
    """Holds the bundles of one view. `made_for` is all that they depend on, beyond their keys.

    A key has the state of the device and of the view's slots, so a replay makes the very calls
    that its draws would.
    """

    def __init__(
        self, device: Device, pool: TexturePool, compiler: Compiler[Any], made_for: object
    ) -> None:
        self._device, self._pool, self._compiler, self.made_for = device, pool, compiler, made_for
        self._entries: _Entries = {}
        self._of_meshes = WeakKeyDictionary[DrawList, _Entries]()  # so that meshes can be freed

    def draw(
        self,
        name: Hashable,
        meshes: DrawList | None,
        targets: "ViewTargets",
        uniforms: Uniforms,
        draw: Callable[[], _Result],
    ) -> _Result:
        """Return what `draw` does, or replay its calls with these values of the shared uniforms.

        Those calls must follow from `name` and `meshes`.
        """
        pool = self._pool
        entries = self._entries if meshes is None else self._of_meshes.setdefault(meshes, {})
        slots = targets.written, targets.unresolved, targets.samples
        key = name, slots, pool.arrangement, self._device.known_state()
        found = entries.get(key, _REPEATS_BEFORE_RECORDING)
        if isinstance(found, int):
            return self._draw_afresh(entries, key, found, targets, draw)
        bundle, result, used, targets.written, targets.unresolved, targets.samples = found
        pool.used |= used
        bundle.replay(uniforms)
        return result  # type: ignore[no-any-return]

    def _draw_afresh(
        self,
        entries: _Entries,
        key: Hashable,
        repeats: int,
        targets: "ViewTargets",
        draw: Callable[[], _Result],
    ) -> _Result:
        if len(entries) > (_MOST_ENTRIES if entries is self._entries else _MOST_FOR_MESHES):
            del entries[next(iter(entries))]  # the oldest
        if repeats or not self._may_record():
            entries[key] = max(repeats - 1, 0)
            return draw()
        pool, arrangement = self._pool, self._pool.arrangement
        with recording(self._device) as recorder, pool.noting_use() as used:
            result = draw()
        if (bundle := recorder.bundle()) and pool.arrangement is arrangement and self._may_record():
            slots = targets.written, targets.unresolved, targets.samples
            entries[key] = _Recorded(bundle, result, used, *slots)
        else:
            entries[key] = _REPEATS_AFTER_FAILING
        return result

    def _may_record(self) -> bool:
        """Return whether every draw is made, by the engine alone, and as it will be later."""
        device = self._device
        is_rehearsing = device.skip_any_draw or device.is_warming_up or self._compiler.pending
        return not (is_rehearsing or device.bundle_recorder or device.is_in_games_pass)
