"""Finds the textures behind the slots of one view, for drawing into and for sampling."""

import contextlib
from collections.abc import Iterator, Sequence

from engine.extract.frame import Rect, View, is_repeat
from engine.gpu.state import State
from engine.gpu.targets import WINDOW_COLORS, Attachment, Framebuffer, Layer
from engine.gpu.textures import DEPTH, RGBA8, RGBA16F, Format, Texture
from engine.render.binding_cache import BindingCache
from engine.render.bundle_cache import BundleCache
from engine.render.fullscreen import FullscreenDrawer
from engine.render.slots import (
    FORMATS,
    INDIRECT_LIGHT,
    OUTPUT,
    REFLECTED_LIGHT,
    SCENE_COLOR,
    SCENE_DEPTH,
    Size,
    TextureSlot,
    size_in,
)
from engine.render.texture_pool import Image, Key, TexturePool

SCENE = frozenset([SCENE_COLOR.name, SCENE_DEPTH.name])
_MULTISAMPLED = frozenset(["MULTISAMPLED"])
_PLAIN = State()
_NO_NAMES = frozenset[str]()


class ViewTargets:
    """Holds what each slot stands for while one view of one frame is drawn.

    `SCENE_COLOR` is `OUTPUT` itself, unless MSAA, the render scale or `separate` keeps them apart.
    With MSAA, passes draw into multisampled images and sample copies of them that are resolved on
    demand. Once a pass has replaced every pixel from such a copy, the view goes on without MSAA.
    """

    def __init__(
        self,
        pool: TexturePool,
        fullscreen: FullscreenDrawer,
        view: View,
        output: Texture,
        samples: int,
        cache: BindingCache,
        bundles: BundleCache,
        *,
        separate: bool,
    ) -> None:
        self._pool, self._fullscreen, self._view, self.cache = pool, fullscreen, view, cache
        self.bundles = bundles
        self.output, self.samples, self._is_repeat = output, samples, is_repeat(view)
        # Of the slots that it has filled. A persistent one may have contents and not be named.
        self.written = _NO_NAMES
        self.unresolved = _NO_NAMES  # the multisampled ones whose samples have changed
        self.cleared: list[Framebuffer] = []
        self.layer_counts: dict[str, int] = {}  # by the name of an array
        self.scene_is_output = not (separate or samples) and view.size == output.size
        plain = WINDOW_COLORS if output.format.is_flipped else RGBA8
        self._scene_format = RGBA16F if separate else plain
        self.has_rebound = False  # it has bound a framebuffer, to resolve, copy or make a slot
        self.shares_depth = True  # whether any but the lit pass may use the scene's depths
        self._msaa = samples
        self._layouts: dict[str, tuple[Key, Size, Format]] = {}  # by the slot's name
        self._mipmapped: set[str] = set()  # those whose mip levels are up to date

    def state_of(self, names: frozenset[str]) -> object:
        """Return all that changes, within a frame, how these slots are drawn into and sampled."""
        return self.written & names, self.unresolved & names, self.samples, self.output

    def key(self, slot: TextureSlot) -> Key:
        # These two took many frames to converge.
        if self._is_repeat and (slot is INDIRECT_LIGHT or slot is REFLECTED_LIGHT):
            return ~self._view.key, slot.name
        return None if slot.shared else self._view.key, slot.layer[0] if slot.layer else slot.name

    def samples_key(self, slot: TextureSlot) -> Key:
        return self._view.key, f"{slot.name} samples"

    def resize(self, slot: TextureSlot, size: Size | None) -> None:
        """Give a persistent slot this size from now on. None frees it, and restores its own."""
        pool, key = self._pool, self.key(slot)
        if not size:
            pool.drop(key)
            self.written -= {slot.name}
        elif size != pool.chosen_sizes.get(key):
            pool.chosen_sizes[key] = size
            if key in pool.images:
                self._find(slot)

    def framebuffer(self, slots: Sequence[TextureSlot], *, spare: bool = False) -> Framebuffer:
        """Return the framebuffer that draws into these slots, or into their spare textures."""
        colors: list[Attachment] = []
        depth: Image | None = None
        for slot in slots:
            image: Image
            if slot.filter == "mipmaps":
                self._mipmapped.discard(slot.name)
            if spare:
                image = self._spare(slot)
            elif self.samples and slot.multisampled:
                image = self.multisampled(slot)
                self.unresolved |= {slot.name}
            else:
                image = self.texture(slot)
            if slot.format == "depth":
                depth = image
            else:
                assert isinstance(image, Texture)
                colors += [Layer(image, slot.layer[1]) if slot.layer and not spare else image]
        return self._pool.framebuffer(tuple(colors), depth)

    def clear(self, slot: TextureSlot) -> None:
        """Fill a slot with zeros, or with the far depth."""
        self.cleared.append(target := self.framebuffer((slot,)))
        target.wipe()

    def multisampled(self, slot: TextureSlot) -> Image:
        """Return the image that holds the samples of a multisampled slot."""
        _, size, form = self._layout(slot)
        return self._pool.image(self.samples_key(slot), size, form, self._msaa)

    def has_contents(self, slot: TextureSlot) -> bool:
        """Return whether a slot was drawn into, in this view or, if it is persistent, ever."""
        return slot.name in self.written or (
            slot.persistent and self.key(slot) in self._pool.images
        )

    def texture(self, slot: TextureSlot) -> Texture:
        """Return a slot's texture, which for a layer is the whole array."""
        if slot is OUTPUT or (slot is SCENE_COLOR and self.scene_is_output):
            return self.output
        texture = self._find(slot)
        if slot.name in self.unresolved:
            self._resolve(slot, texture)
        return texture

    @contextlib.contextmanager
    def resolving_again(self) -> Iterator[None]:
        """Return a context that the GPU may skip, so that what it resolves must be again."""
        unresolved = self.unresolved
        try:
            yield
        finally:
            self.unresolved |= unresolved
            self._mipmapped -= unresolved

    def mipmapped(self, slot: TextureSlot) -> Texture:
        """Return a slot's texture, with its mip levels up to date."""
        texture = self.texture(slot)
        if slot.name not in self._mipmapped:
            self._mipmapped.add(slot.name)
            texture.mipmapped()
        return texture

    def copy_of(self, slot: TextureSlot, *, whole_array: bool = False) -> Texture:
        """Return a copy of a slot, for a shader that cannot sample the slot's own texture."""
        source, self.has_rebound = self.texture(slot), True
        if not whole_array:
            self._holding(slot, source).copy_to(self.framebuffer((slot,), spare=True))
            return self._spare(slot)
        owner, name = self.key(slot)
        copy = self._pool.texture((owner, f"{name} spare"), source.size, source.format)
        for index in range(source.size[2]):
            self._pool.framebuffer((Layer(source, index),)).copy_to(
                self._pool.framebuffer((Layer(copy, index),))
            )
        return copy

    def take_spare(self, slot: TextureSlot, area: Rect | None) -> None:
        """Give a slot what was drawn into its spare texture, in an area or all over."""
        if area:
            drawn = self.framebuffer((slot,), spare=True)
            drawn.copy_to(self.framebuffer((slot,)), area, source=area)
            return
        owner, name = key = self.key(slot)
        self._pool.swap(key, (owner, f"{name} spare"))
        if slot is SCENE_COLOR:
            self.samples = 0

    def copy(self, source: TextureSlot, into: TextureSlot) -> None:
        """Copy one slot over another, resolving and stretching as needed."""
        if source is SCENE_COLOR and into is OUTPUT and self.scene_is_output:
            return
        target = self.framebuffer((into,))
        if self.samples and source is SCENE_COLOR:
            samples = self.multisampled(source)
            assert isinstance(samples, Texture)
            # A blit that resolves can neither convert nor stretch.
            if (target.size, target.color_formats) == (samples.size, (samples.format,)):
                self._pool.framebuffer((samples,)).copy_to(target)
                return
        drawn = self._holding(source, self.texture(source))
        if source is SCENE_COLOR and into is OUTPUT and self._fullscreen.enlarges(drawn, target):
            target.begin(_PLAIN)
            if self._fullscreen.enlarge(self.texture(source)):
                return
        drawn.copy_to(target)

    def readable(self, slot: TextureSlot) -> Framebuffer:
        """Return a framebuffer that holds a slot with one sample in each texel."""
        return self._holding(slot, self.texture(slot))

    def _layout(self, slot: TextureSlot) -> tuple[Key, Size, Format]:
        if (layout := self._layouts.get(slot.name)) is None:
            form = self._scene_format if slot is SCENE_COLOR else FORMATS[slot.format]
            layout = self._layouts[slot.name] = self.key(slot), size_in(self._view, slot), form
        return layout

    def _find(self, slot: TextureSlot) -> Texture:
        pool, (key, own_size, form) = self._pool, self._layout(slot)
        size: tuple[int, ...] = pool.chosen_sizes.get(key, own_size)
        if slot.layer:
            size = *size, self.layer_counts[slot.layer[0]]
        old, texture = pool.images.get(key), pool.image(key, size, form)
        assert isinstance(texture, Texture)
        # Depths are left as they come: clearing a whole shadow atlas would commit all its memory.
        if texture is not old and slot.persistent and form is not DEPTH:
            self.has_rebound = True
            pool.framebuffer((texture,)).wipe()
        return texture

    def _holding(self, slot: TextureSlot, texture: Texture) -> Framebuffer:
        if slot.format == "depth":
            return self._pool.framebuffer((), texture)
        return self._pool.framebuffer((Layer(texture, slot.layer[1]) if slot.layer else texture,))

    def _spare(self, slot: TextureSlot) -> Texture:
        texture = self.texture(slot)
        form = RGBA8 if texture is self.output else texture.format
        return self._pool.texture((self.key(slot)[0], f"{slot.name} spare"), texture.size[:2], form)

    def _resolve(self, slot: TextureSlot, texture: Texture) -> None:
        self.unresolved -= {slot.name}
        self.has_rebound = True
        samples, target = self.multisampled(slot), self._holding(slot, texture)
        if not isinstance(samples, Texture):
            self._pool.framebuffer((), samples).copy_to(target)
        elif slot is SCENE_COLOR and self._view.effects.hdr_target:
            target.begin(_PLAIN)
            uniforms = {"scene": None, "scene_samples": samples, "sample_count": samples.samples}
            self._fullscreen.draw("resolve.frag", uniforms, _MULTISAMPLED)
        else:
            self._pool.framebuffer((samples,)).copy_to(target)
