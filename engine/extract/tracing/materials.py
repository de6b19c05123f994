"""Writes materials into the records of traced instances."""

import numpy as np

from engine.components.material import ALPHA_MODES, SHADINGS
from engine.components.table import Columns
from engine.extract.tracing.layout import MAPS, WHITE, Flag
from engine.extract.tracing.map_store import MapStore, size_word
from engine.maths.arrays import Ints, Mask, Records
from engine.maths.color import to_working_space
from engine.resources.texture_map import binding_numbered

_MAP_FACTS = np.dtype(
    [
        *[("is_ready", "?"), ("has_alpha", "?"), ("address", "u4"), ("size", "u4")],
        *[("u", "f4", 3), ("uv_set", "f4"), ("v", "f4", 3)],
    ]
)


def map_numbers(materials: Columns) -> Ints:
    """Return the serial number of each material's two maps, negated if a map's alpha is used."""
    signs = np.where((materials["alpha_mode"] > 0) | (materials["opacity"] < 1), -1, 1)
    return np.column_stack([signs * materials["color_map"], materials["emissive_map"]])


def write_materials(records: Records, materials: Columns, maps: MapStore) -> Mask:
    """Write materials into records that have their meshes. Return those whose maps are ready."""
    modes, opacity, cutoffs = (materials[it] for it in ("alpha_mode", "opacity", "alpha_cutoff"))
    is_masked = modes == ALPHA_MODES.index("mask")
    is_blended = ~is_masked & ((modes > 0) | (opacity < 1))
    is_ready = np.ones(len(records), bool)
    alpha_varies = records["shape"] & Flag.ALPHA_TESTED > 0
    for name, numbers in zip(MAPS, map_numbers(materials).T, strict=True):
        if not numbers.any():
            continue
        numbers_in_use, which = np.unique(numbers, return_inverse=True)
        facts = np.array([_map_facts(it, maps) for it in numbers_in_use.tolist()], _MAP_FACTS)[
            which
        ]
        scale = np.where(facts["uv_set"][:, None] == 0, materials["uv_scale"], 1)
        facts["u"][:, :2] *= scale
        facts["v"][:, :2] *= scale
        for field in ("address", "size", "u", "v"):
            records[name][field] = facts[field]
        is_ready &= facts["is_ready"]
        alpha_varies |= facts["has_alpha"] & (numbers < 0)

    records["color"] = to_working_space(materials["color"], linear=True)
    emissive = to_working_space(materials["emissive"], linear=True)
    records["emission"] = emissive * materials["emissive_strength"][:, None]
    # A ray passes where its random number reaches `opacity`, or where alpha is under the cutoff.
    records["opacity"] = np.where(is_masked, opacity >= cutoffs, opacity)
    records["alpha_cutoff"] = np.where(is_masked, cutoffs / np.maximum(opacity, 1e-9), 0)
    is_tested = (is_masked | is_blended) & alpha_varies
    records["shape"] &= ~np.uint32(Flag.ALPHA_TESTED)
    records["shape"][is_tested] &= ~np.uint32(Flag.BOX)
    for flag, is_set in (
        (Flag.ALPHA_TESTED, is_tested),
        (Flag.BLENDED, is_blended),
        (Flag.DOUBLE_SIDED, materials["double_sided"] > 0),
        (Flag.UNLIT, materials["shading"] == SHADINGS.index("unlit")),
    ):
        records["shape"] |= is_set * np.uint32(flag)
    return is_ready


def _map_facts(number: int, maps: MapStore) -> tuple[object, ...]:
    """Return `_MAP_FACTS` for one of `map_numbers`."""
    binding = binding_numbered(abs(number)) if number else None
    block = maps.block(binding.picture, with_alpha=number < 0) if binding else None
    if not (binding and block):
        return not binding, False, WHITE, 0, (0, 0, 0), 0, (0, 0, 0)
    rows, size = binding.uv_transform.rows(), size_word(binding, block.details)
    return True, block.details.has_alpha, block.address, size, rows[:3], rows[3], rows[4:7]
