"""Converts a numpy array to the texels of a slot."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.core.shader_layout import DATA_WIDTH
from engine.maths.arrays import grown
from engine.render.slots import ENGINE_SLOTS, FORMATS, TextureSlot


def texels_for(slot: TextureSlot, values: ArrayLike, *, may_wrap: bool) -> NDArray[Any]:
    """Return `values` as a contiguous (height, width, channels) array of the slot's own type.

    With `may_wrap`, a flat list of texels is wrapped into rows of `DATA_WIDTH`, and padded.
    """
    if slot.layer or slot.format == "depth" or (not slot.persistent and slot in ENGINE_SLOTS):
        raise ValueError(f"an array cannot be uploaded to the slot {slot.name}: draw into it")
    form, data = FORMATS[slot.format], np.asarray(values)
    if form.channel_count == 1 and data.ndim < 3:
        data = data[..., None]
    if may_wrap and data.ndim == 2 and data.shape[1] == form.channel_count:
        rows = max(-(-len(data) // DATA_WIDTH), 1)
        if len(data) < rows * DATA_WIDTH:
            data = grown(data, rows * DATA_WIDTH)
        data = data.reshape(rows, DATA_WIDTH, -1)
    if data.ndim != 3 or data.shape[2] != form.channel_count or data.dtype.kind not in "biuf":
        raise ValueError(
            f"the slot {slot.name} takes numbers of shape (height, width, {form.channel_count}), "
            f"not {data.dtype} of shape {data.shape}"
        )
    if data.dtype.kind == "f" and form.dtype.kind == "u":
        raise ValueError(f'the slot {slot.name} is "{slot.format}": give it integers, not floats')
    return np.ascontiguousarray(data, form.dtype)
