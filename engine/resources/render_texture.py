"""Defines `RenderTexture`, an image that a camera draws and that exists only on the GPU."""

import operator
from collections.abc import Iterable

from engine.core import limits
from engine.resources.resource import Resource


class RenderTexture(Resource):
    """A RenderTexture is an image of `size` pixels that a `Camera` draws, as its `target`.

    It serves as any map of a `Material`, and as the image of a `TextureMap` or a `HudImage`. It is
    black until it is drawn, and keeps its last picture when no camera draws it. See
    docs/cameras.md.
    """

    def __init__(self, size: Iterable[int]) -> None:
        try:
            width, height = map(operator.index, size)
            if min(width, height) < 1:
                raise ValueError
        except (TypeError, ValueError):
            raise ValueError(
                f"a RenderTexture's size must be two whole numbers, each 1 or more, not {size!r}"
            ) from None
        limits.check_image_size((width, height), "the RenderTexture")
        super().__init__()
        self._size = width, height

    def __repr__(self) -> str:
        return f"RenderTexture({self._size})"

    @property
    def size(self) -> tuple[int, int]:
        """The width and height, in pixels. For another size, make another RenderTexture."""
        return self._size
