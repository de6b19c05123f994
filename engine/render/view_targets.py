"""Finds the textures behind the slots of one view, for drawing into and for sampling."""

import contextlib
from collections.abc import Iterator, Sequence

from engine.extract.frame import Rect, View, is_repeat
from engine.gpu.device import State
from engine.gpu.samplers import Sampled
from engine.gpu.targets import WINDOW_COLORS, Attachment, Framebuffer, Layer
from engine.gpu.textures import DEPTH, RGBA8, RGBA16F, Format, Texture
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
        *,
        separate: bool,
    ) -> None:
        self._pool, self._fullscreen, self._view = pool, fullscreen, view
        self.output, self.samples, self._is_repeat = output, samples, is_repeat(view)
        self.written: set[str] = set()  # the names of the slots that this view has drawn into
        self.layer_counts: dict[str, int] = {}  # by the name of an array
        self.scene_is_output = not (separate or samples) and view.size == output.size
        plain = WINDOW_COLORS if output.format.is_flipped else RGBA8
        self._scene_format = RGBA16F if separate else plain
        self.has_rebound = False  # it has bound a framebuffer, to resolve, copy or clear a slot
        self.shares_depth = True  # whether any but the lit pass may use the scene's depths
        self._msaa = samples
        self._found: dict[str, Texture] = {}  # by the slot's name
        self._samples: dict[str, Image] = {}
        self._spares: dict[str, Texture] = {}
        self._sizes: dict[int, tuple[object, Size]] = {}  # by the id of a `size` or a `scale`
        self.sampled: dict[str, Sampled] = {}  # some of those, each with its slot's own sampler
        self._unresolved: set[str] = set()  # the multisampled ones whose samples have changed
        self._mipmapped: set[str] = set()  # those whose mip levels are up to date

    def key(self, slot: TextureSlot) -> Key:
        # These two took many frames to converge.
        if self._is_repeat and (slot is INDIRECT_LIGHT or slot is REFLECTED_LIGHT):
            return ~self._view.key, slot.name
        return None if slot.shared else self._view.key, slot.layer[0] if slot.layer else slot.name

    def samples_key(self, slot: TextureSlot) -> Key:
        return self._view.key, f"{slot.name} samples"

    def resize(self, slot: TextureSlot, size: Size | None) -> None:
        """Give a persistent slot this size from now on. None frees it, and restores its own."""
        if size and size == self._pool.chosen_sizes.get(self.key(slot)):
            return
        self._forget(slot)
        if size:
            self._pool.chosen_sizes[self.key(slot)] = size
        else:
            self._pool.drop(self.key(slot))
            self.written.discard(slot.name)

    def framebuffer(self, slots: Sequence[TextureSlot], *, spare: bool = False) -> Framebuffer:
        """Return the framebuffer that draws into these slots, or into their spare textures."""
        colors: list[Attachment] = []
        depth: Image | None = None
        for slot in slots:
            name = slot.name
            image: Image
            if slot.filter == "mipmaps":
                self._mipmapped.discard(name)
            if spare:
                image = self._spare(slot)
            elif self.samples and slot.multisampled:
                image = self.multisampled(slot)
                self._unresolved.add(name)
            elif name in self._found and name not in self._unresolved:
                image = self._found[name]
            else:
                image = self.texture(slot)
            if slot.format == "depth":
                depth = image
            else:
                assert isinstance(image, Texture)
                colors += [Layer(image, slot.layer[1]) if slot.layer and not spare else image]
        return self._pool.framebuffer(tuple(colors), depth)

    def multisampled(self, slot: TextureSlot) -> Image:
        """Return the image that holds the samples of a multisampled slot."""
        if (image := self._samples.get(slot.name)) is None:
            layout = size_in(self._view, slot), self._format(slot), self._msaa
            image = self._samples[slot.name] = self._pool.image(self.samples_key(slot), *layout)
        return image

    def has_contents(self, slot: TextureSlot) -> bool:
        """Return whether a slot was drawn into, in this view or, if it is persistent, ever."""
        return slot.name in self.written or (
            slot.persistent and self.key(slot) in self._pool.images
        )

    def texture(self, slot: TextureSlot) -> Texture:
        """Return a slot's texture, which for a layer is the whole array."""
        if slot is OUTPUT or (slot is SCENE_COLOR and self.scene_is_output):
            return self.output
        texture = self._found.get(slot.name) or self._find(slot)
        if slot.name in self._unresolved:
            self._resolve(slot, texture)
        return texture

    @contextlib.contextmanager
    def resolving_again(self) -> Iterator[None]:
        """Return a context that the GPU may skip, so that what it resolves must be again."""
        unresolved = set(self._unresolved)
        try:
            yield
        finally:
            self._unresolved |= unresolved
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
        texture, spare = self._found[slot.name], self._spares[slot.name]
        self._forget(slot)
        self._pool.swap(key, (owner, f"{name} spare"))
        self._found[slot.name], self._spares[slot.name] = spare, texture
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

    def _forget(self, slot: TextureSlot) -> None:
        self._found.pop(slot.name, None)
        self._spares.pop(slot.name, None)
        self.sampled.pop(slot.name, None)

    def _format(self, slot: TextureSlot) -> Format:
        return self._scene_format if slot is SCENE_COLOR else FORMATS[slot.format]

    def _find(self, slot: TextureSlot) -> Texture:
        pool, key = self._pool, self.key(slot)
        rule, form = slot.size or slot.scale, self._format(slot)
        size: tuple[int, ...] | None = pool.chosen_sizes.get(key)
        if size is None and (known := self._sizes.get(id(rule))):
            size = known[1]
        elif size is None:
            _, size = self._sizes[id(rule)] = rule, size_in(self._view, slot)
        if slot.layer:
            size = *size, self.layer_counts[slot.layer[0]]
        old, texture = pool.images.get(key), pool.image(key, size, form)
        assert isinstance(texture, Texture)
        self._found[slot.name] = texture
        # Depths are left as they come: clearing a whole shadow atlas would commit all its memory.
        if slot.persistent and texture is not old and form is not DEPTH:
            target, self.has_rebound = pool.framebuffer((texture,)), True
            target.begin(_PLAIN)
            target.clear((0, 0, 0, 0))
        return texture

    def _holding(self, slot: TextureSlot, texture: Texture) -> Framebuffer:
        if slot.format == "depth":
            return self._pool.framebuffer((), texture)
        return self._pool.framebuffer((Layer(texture, slot.layer[1]) if slot.layer else texture,))

    def _spare(self, slot: TextureSlot) -> Texture:
        texture = self.texture(slot)
        if slot.name not in self._spares:
            key = self.key(slot)[0], f"{slot.name} spare"
            form = RGBA8 if texture is self.output else texture.format
            self._spares[slot.name] = self._pool.texture(key, texture.size[:2], form)
        return self._spares[slot.name]

    def _resolve(self, slot: TextureSlot, texture: Texture) -> None:
        self._unresolved.remove(slot.name)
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
