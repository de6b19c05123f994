"""Defines `TextureMap`, an image together with its sampler settings and UV transform."""

import math
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from engine.core.errors import unknown
from engine.core.limits import LARGEST
from engine.core.paths import PathLike, from_caller
from engine.resources.image_data import ImageData
from engine.resources.image_source import ImageSource, Paintable
from engine.resources.render_texture import RenderTexture
from engine.resources.resource import Resource, resource_numbered

WRAPS = ("repeat", "clamp", "mirror")
FILTERS = ("linear", "nearest")

Picture = ImageData | RenderTexture  # what is drawn from: pixels, or a texture that a camera draws

# Each is called with a TextureMap's serial number when its image or an option has changed.
change_listeners: list[Callable[[int], None]] = []


class Sampling(NamedTuple):
    """Says how a texture wraps and is filtered."""

    wrap: tuple[str, str] = ("repeat", "repeat")
    magnify: str = "linear"
    minify: str = "linear"
    mipmaps: str | None = "linear"


class UvTransform(NamedTuple):
    """Transforms UVs as KHR_texture_transform does, but with `rotation` in degrees."""

    uv_set: int = 0
    offset: tuple[float, float] = (0, 0)
    rotation: float = 0
    scale: tuple[float, float] = (1, 1)

    def rows(self) -> tuple[float, ...]:
        """Return the two rows of the 2x3 UV matrix, each followed by the UV set to read."""
        angle, (across, down) = math.radians(self.rotation), self.scale
        cosine, sine = math.cos(angle), math.sin(angle)
        return (
            *(cosine * across, sine * down, self.offset[0], self.uv_set),
            *(-sine * across, cosine * down, self.offset[1], self.uv_set),
        )


_Options = tuple[Sampling, UvTransform]


class TextureBinding(NamedTuple):
    """Holds all that drawing needs to know of a map. Equal bindings can share a draw call."""

    picture: Picture
    sampling: Sampling = Sampling()
    uv_transform: UvTransform = UvTransform()

    def options(self) -> dict[str, Any]:
        """Return a TextureMap's arguments, apart from its image."""
        return self.uv_transform._asdict() | self.sampling._asdict()

    def changed_options(self) -> dict[str, Any]:
        """Return the options that differ from their defaults."""
        defaults = UvTransform._field_defaults | Sampling._field_defaults
        return {name: it for name, it in self.options().items() if it != defaults[name]}

    def texel(self, u: float, v: float) -> list[float]:
        """Return the RGBA, from 0 to 1, at a mesh's UV, after the transform and wrapping.

        A RenderTexture counts as opaque white: its pixels are on the GPU.
        """
        if isinstance(self.picture, RenderTexture):
            return [1, 1, 1, 1]
        rows, place = self.uv_transform.rows(), []
        for (across, down, shift, _), wrap in zip(
            (rows[:4], rows[4:]), self.sampling.wrap, strict=True
        ):
            at = across * u + down * v + shift
            place.append({"repeat": at % 1, "clamp": at, "mirror": 1 - abs(at % 2 - 1)}[wrap])
        return self.picture.texel(*place)


class MapState:
    """Holds the engine's side of a TextureMap: where its image came from, and how it is drawn."""

    def __init__(
        self, serial: int, image: PathLike | Paintable | Picture, options: _Options
    ) -> None:
        self._serial = serial
        self.path: Path | None = None
        self.source: ImageSource | None = None
        self.binding = TextureBinding(self._take(image), *options)
        self.is_edited = False  # so that a save can tell a model's map from the file's

    def set_image(self, image: PathLike | Paintable | RenderTexture) -> None:
        if self.source and image is self.source.image:
            self.source.refresh()  # other maps of this image go on sharing the source
        self._rebind(self.binding._replace(picture=self._take(image)))

    def set_option(self, name: str, value: Any) -> None:
        options = _checked(**self.binding.options() | {name: value})
        self._rebind(TextureBinding(self.binding.picture, *options))

    def refresh(self) -> None:
        """Read the image again, in case it has been painted on."""
        if self.source:
            self.source.refresh()
            self._rebind(self.binding._replace(picture=self.source.picture))

    def _take(self, image: PathLike | Paintable | Picture) -> Picture:
        """Remember where `image` comes from, and return its pixels. An error changes nothing."""
        path, source = None, None
        picture: Picture
        if isinstance(image, str | os.PathLike):
            picture = ImageData.of(path := from_caller(image))
        elif isinstance(image, Image.Image | np.ndarray):
            picture = (source := ImageSource.of(image)).picture
        elif isinstance(image, ImageData | RenderTexture):
            picture = image
        else:
            raise TypeError(
                "a TextureMap needs a path, a Pillow image, an array or a RenderTexture, "
                f"not {image!r}"
            )
        self.path, self.source = path, source
        return picture

    def _rebind(self, binding: TextureBinding) -> None:
        if binding != self.binding:
            self.binding, self.is_edited = binding, True
            for listener in change_listeners:
                listener(self._serial)


class _Option:
    """Stands for one option of a TextureMap, and checks it when it is assigned."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, texture: "TextureMap | None", owner: type | None = None) -> Any:
        return self if texture is None else state_of(texture).binding.options()[self._name]

    def __set__(self, texture: "TextureMap", value: Any) -> None:
        state_of(texture).set_option(self._name, value)


class TextureMap(Resource):
    """A TextureMap is an image with options for its placement and sampling.

    It serves as any map of a `Material`. Assigning its `image` or an option shows in the next
    frame, in every Material that has it. UVs are scaled, then rotated, then offset.
    """

    uv_set = _Option()
    """Which UVs it uses: 0 for a mesh's `uvs`, or 1 for its `second_uvs`."""
    offset = _Option()
    """The (u, v) that is added to the UVs. 1 is the image's width or height."""
    rotation = _Option()
    """The angle by which the UVs are rotated, in degrees."""
    scale = _Option()
    """The (u, v) that multiplies the UVs. At (4, 4) the image repeats four times each way."""
    wrap = _Option()
    """What lies outside 0 to 1: "repeat", "clamp" or "mirror", or a pair, for u and for v.

    It always reads as a pair.
    """
    magnify = _Option()
    """The filter where a texel is larger than a pixel: "linear", or "nearest" for pixel art."""
    minify = _Option()
    """The filter where a texel is smaller than a pixel: "linear" or "nearest"."""
    mipmaps = _Option()
    """The filter between mipmap levels: "linear", "nearest", or None for no mipmaps."""

    def __init__(
        self,
        image: PathLike | Paintable | Picture,
        *,
        uv_set: int = 0,
        offset: Sequence[float] = (0, 0),
        rotation: float = 0,
        scale: Sequence[float] = (1, 1),
        wrap: str | Sequence[str] = "repeat",
        magnify: str = "linear",
        minify: str = "linear",
        mipmaps: str | None = "linear",
    ) -> None:
        super().__init__()
        options = _checked(uv_set, offset, rotation, scale, wrap, magnify, minify, mipmaps)
        self._state = MapState(self._serial, image, options)

    def __repr__(self) -> str:
        changed, path = self._state.binding.changed_options(), self._state.path
        options = "".join(f", {name}={value!r}" for name, value in changed.items())
        return f"TextureMap({repr(str(path)) if path else '<image>'}{options})"

    def __setattr__(self, name: str, value: object) -> None:
        if type(self) is TextureMap and not name.startswith("_") and not hasattr(TextureMap, name):
            raise AttributeError(
                unknown("TextureMap field", name, ["image", *self._state.binding.options()])
            )
        super().__setattr__(name, value)

    @property
    def image(self) -> Path | Paintable | RenderTexture:
        """The path, Pillow image, numpy array or `RenderTexture` that it shows.

        An array is (height, width, 1 to 4 channels), top row first, of integers to 255 or floats to
        1. After painting on an image or an array, assign it again.
        """
        state = self._state
        if state.path:
            return state.path
        if isinstance(state.binding.picture, RenderTexture):
            return state.binding.picture
        if state.source is None:  # a model's texture
            state.source = ImageSource.of(Image.fromarray(state.binding.picture.pixels).copy())
        return state.source.image

    @image.setter
    def image(self, image: PathLike | Paintable | RenderTexture) -> None:
        self._state.set_image(image)


def state_of(texture: TextureMap) -> MapState:
    """Return the engine's side of a map. It is no attribute, so that games do not see it."""
    return texture._state  # noqa: SLF001


def binding_numbered(serial: int) -> TextureBinding:
    """Return the binding for the serial number that a Material's table holds for a map."""
    resource = resource_numbered(Resource, serial)
    if isinstance(resource, TextureMap):
        return state_of(resource).binding
    if isinstance(resource, RenderTexture):  # or a monitor's top edge would show its bottom row
        return TextureBinding(resource, Sampling(("clamp", "clamp")))
    assert isinstance(resource, ImageData)
    return TextureBinding(resource)


def _checked(
    uv_set: int,
    offset: Sequence[float],
    rotation: float,
    scale: Sequence[float],
    wrap: str | Sequence[str],
    magnify: str,
    minify: str,
    mipmaps: str | None,
) -> tuple[Sampling, UvTransform]:
    across, down = _pair("wrap", (wrap, wrap) if isinstance(wrap, str) else wrap)
    sampling = Sampling(
        (_one_of("wrap", across, WRAPS), _one_of("wrap", down, WRAPS)),
        _one_of("magnify", magnify, FILTERS),
        _one_of("minify", minify, FILTERS),
        _one_of("mipmaps", mipmaps, (*FILTERS, None)),
    )
    uv_transform = UvTransform(
        _one_of("uv_set", uv_set, (0, 1)),
        _two_numbers("offset", offset),
        _finite("rotation", rotation),
        _two_numbers("scale", scale),
    )
    return sampling, uv_transform


def _one_of(name: str, value: Any, options: tuple[Any, ...]) -> Any:
    if value not in options:
        choices = ", ".join(map(repr, options))
        raise ValueError(f"a TextureMap's {name} must be one of {choices}, not {value!r}")
    return value


def _pair(name: str, value: Any) -> tuple[Any, Any]:
    try:
        first, second = value
    except (TypeError, ValueError):
        raise ValueError(f"a TextureMap's {name} must be a pair, not {value!r}") from None
    return first, second


def _two_numbers(name: str, value: Any) -> tuple[float, float]:
    first, second = _pair(name, value)
    return _finite(name, first), _finite(name, second)


def _finite(name: str, value: Any) -> float:
    if not hasattr(value, "__float__") or not abs(value) < LARGEST:
        raise ValueError(f"a TextureMap's {name} must be finite numbers, not {value!r}")
    return float(value)
