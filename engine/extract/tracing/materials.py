"""Writes materials into the records of traced instances."""

import numpy as np

from engine.components.material import ALPHA_MODES, SHADINGS
from engine.components.table import Columns
from engine.extract.tracing.layout import MAPS, WHITE, Flag
from engine.extract.tracing.map_store import MapStore, size_word
from engine.maths.arrays import Floats, Ints, Mask, Records
from engine.maths.color import to_working_space
from engine.resources.image_data import ImageData
from engine.resources.texture_map import binding_numbered

_GRID = 8, 8  # the pixels from which a map's mean is taken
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
    _write_finish(records, materials)
    # A ray passes where its random number reaches `opacity`, or where alpha is under the cutoff.
    records["opacity"] = np.where(is_masked, opacity >= cutoffs, opacity)
    records["alpha_cutoff"] = np.where(is_masked, cutoffs / np.maximum(opacity, 1e-9), 0)
    tints = _write_transmission(records, materials, is_blended, alpha_varies)
    is_tested = ((is_masked | is_blended) & alpha_varies) | tints
    records["shape"] &= ~np.uint32(Flag.ALPHA_TESTED)
    records["shape"][is_tested] &= ~np.uint32(Flag.BOX)
    for flag, is_set in (
        (Flag.ALPHA_TESTED, is_tested),
        (Flag.BLENDED, is_blended),
        (Flag.TINTS, tints),
        (Flag.DOUBLE_SIDED, materials["double_sided"] > 0),
        (Flag.UNLIT, materials["shading"] == SHADINGS.index("unlit")),
    ):
        records["shape"] |= is_set * np.uint32(flag)
    return is_ready


def _write_finish(records: Records, materials: Columns) -> None:
    """Write what a reflection ray needs to go on from a surface. Only "pbr" is glossy to it."""
    pbr = np.flatnonzero(materials["shading"] == SHADINGS.index("pbr"))
    ior, records["roughness"] = materials["ior"][pbr], 1
    for name, channel in (("roughness", 1), ("metallic", 2)):
        records[name][pbr] = _with_map(materials, pbr, name, "metallic_roughness_map", channel)
    strength = materials["specular_strength"][pbr]
    records["dielectric_f0"][pbr] = strength * ((ior - 1) / (ior + 1)) ** 2


def _write_transmission(
    records: Records, materials: Columns, is_blended: Mask, alpha_varies: Mask
) -> Mask:
    """Let rays pass transmissive meshes. Return the meshes that colour the rays which pass them."""
    is_glass = (materials["transmission"] > 0) & (materials["shading"] == SHADINGS.index("pbr"))
    if not (is_glass | is_blended).any():
        return np.zeros(len(records), bool)
    glass, transmission = np.flatnonzero(is_glass), np.zeros(len(records))
    transmission[glass] = _with_map(materials, glass, "transmission", "transmission_map", 0)
    transmission[glass] *= 1 - _with_map(materials, glass, "metallic", "metallic_roughness_map", 2)
    inside = _with_map(materials, glass, "thickness", "thickness_map", 1)
    volume = to_working_space(materials["attenuation_color"][glass], linear=True)
    records["color"][glass] *= (
        volume ** (inside / materials["attenuation_distance"][glass])[:, None]
    )

    color = records["color"]
    is_plain = color.min(axis=1) >= np.where(is_glass, 1, color.max(axis=1))
    is_plain &= (materials["color_map"] == 0) & ~(is_glass & alpha_varies)
    tints = (is_glass | is_blended) & ~is_plain & (records["opacity"] > 0)
    records["tint_opacity"], records["transmission"] = records["opacity"], transmission
    records["opacity"] = np.where(tints, 1, records["opacity"] * (1 - transmission))
    return np.asarray(tints)


def _with_map(materials: Columns, rows: Ints, factor: str, name: str, channel: int) -> Floats:
    """Return a factor times the mean of its map's channel."""
    if not materials[name].any():
        return np.asarray(materials[factor][rows])
    serials, which = np.unique(materials[name][rows], return_inverse=True)
    means = np.ones(len(serials))
    for index in np.flatnonzero(serials).tolist():
        picture = binding_numbered(int(serials[index])).picture
        if isinstance(picture, ImageData):
            means[index] = picture.sampled(_GRID)[..., channel].mean() / 255
    return np.asarray(materials[factor][rows] * means[which])


def _map_facts(number: int, maps: MapStore) -> tuple[object, ...]:
    """Return `_MAP_FACTS` for one of `map_numbers`."""
    binding = binding_numbered(abs(number)) if number else None
    block = maps.block(binding.picture, with_alpha=number < 0) if binding else None
    if not (binding and block):
        return not binding, False, WHITE, 0, (0, 0, 0), 0, (0, 0, 0)
    rows, size = binding.uv_transform.rows(), size_word(binding, block.details)
    return True, block.details.has_alpha, block.address, size, rows[:3], rows[3], rows[4:7]
