"""Owns every texture that the passes draw into, and the framebuffers over them."""

import contextlib
from collections.abc import Container, Hashable, Iterator
from typing import NamedTuple

from engine.gpu.device import Device
from engine.gpu.readback import Readback
from engine.gpu.targets import Attachment, Framebuffer, Layer, Renderbuffer, make_image
from engine.gpu.textures import Format, Texture, TextureShape

Key = tuple[Hashable, str]  # the key of the view that owns an image, or None; and its name
Image = Texture | Renderbuffer


class Arrangement(NamedTuple):
    """Stands for which key has which image. It is equal again after two swaps of a pair."""

    revision: int  # grows when an image is made or freed
    swapped: frozenset[Key]


class TexturePool:
    """Makes an image when it is first asked for, and frees it after a frame that did not use it."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self.images: dict[Key, Image] = {}
        self.chosen_sizes: dict[Key, tuple[int, int]] = {}  # by passes, for persistent slots
        self.stand_ins: Container[str] = ()  # the names that get a tiny image, and keep their own
        self.used: set[Key] = set()  # in this frame
        self.arrangement = Arrangement(0, frozenset())
        self._keeping: object = None  # as `free_unused` was last given
        self._kept_keys: set[Key] = set()  # that it has found to be kept
        self._readbacks: dict[Key, Readback] = {}
        self._framebuffers: dict[tuple[tuple[Attachment, ...], Image | None], Framebuffer] = {}

    def image(self, key: Key, size: tuple[int, ...], form: Format, samples: int = 0) -> Image:
        """Return the image of this key. It is a new one if the size or the format has changed."""
        self.used.add(key)
        if key[1] in self.stand_ins:
            return self.image(
                (key[0], f"{key[1]} stand-in"), TextureShape.of(size, form).size, form
            )
        image = self.images.get(key)
        if image and image.size == size and image.format is form and image.samples == samples:
            return image
        fresh = make_image(self._device, size, form, samples)
        self._free(key)
        self.images[key] = fresh
        self._note_revision()
        return fresh

    def texture(self, key: Key, size: tuple[int, ...], form: Format) -> Texture:
        """Return the image of this key, as a texture with one sample."""
        texture = self.image(key, size, form)
        assert isinstance(texture, Texture)
        return texture

    def framebuffer(
        self, colors: tuple[Attachment, ...], depth: Image | None = None
    ) -> Framebuffer:
        """Return the framebuffer of these images. It is freed with the first of them to go."""
        framebuffer = self._framebuffers.get((colors, depth))
        if framebuffer is None:
            framebuffer = Framebuffer(self._device, colors, depth)
            self._framebuffers[colors, depth] = framebuffer
        return framebuffer

    def readback(self, key: Key) -> Readback:
        """Return the queue of copies of a key's image. It is freed with that image."""
        return self._readbacks.setdefault(key, Readback(self._device))

    def swap(self, key: Key, other: Key) -> None:
        """Give each of two keys the other's image."""
        self.images[key], self.images[other] = self.images[other], self.images[key]
        revision, swapped = self.arrangement
        self.arrangement = Arrangement(revision, swapped ^ {key})

    def drop(self, key: Key) -> None:
        """Delete the image of a key, if it has one, and forget the size that was chosen for it."""
        self.chosen_sizes.pop(key, None)
        self._free(key)

    @contextlib.contextmanager
    def noting_use(self) -> Iterator[set[Key]]:
        """Return a context whose value collects the keys that are asked for inside it."""
        earlier, self.used = self.used, set()
        try:
            yield self.used
        finally:
            earlier |= self.used  # in place, since another of these contexts may hold it
            self.used = earlier

    def free_unused(self, owners: frozenset[Hashable], kept: frozenset[str]) -> None:
        """Free what was not asked for since the last call, but for the `kept` names of `owners`."""
        if (owners, kept) != self._keeping:
            self._keeping, self._kept_keys = (owners, kept), set()
        for key in self.images.keys() - self.used - self._kept_keys:
            if key[0] in owners and key[1] in kept:
                self._kept_keys.add(key)
            else:
                self.drop(key)
        self.used = set()

    def _note_revision(self) -> None:
        self.arrangement = Arrangement(self.arrangement.revision + 1, frozenset())

    def _free(self, key: Key) -> None:
        if (image := self.images.pop(key, None)) is None:
            return
        self._note_revision()
        if readback := self._readbacks.pop(key, None):
            readback.delete()
        for colors, depth in list(self._framebuffers):
            if image in (depth, *(it.texture if isinstance(it, Layer) else it for it in colors)):
                self._framebuffers.pop((colors, depth)).delete()
        image.delete()
