"""Works out on the CPU what a surface lets through, as shaders/transmittance.glsl does."""

import numpy as np

from engine.components.material import ALPHA_MODES, SHADINGS
from engine.components.table import Columns
from engine.maths import geometry
from engine.maths.arrays import Floats, unit
from engine.maths.color import to_working_space
from engine.resources.mesh import Mesh
from engine.resources.ray_mesh import RayHits
from engine.resources.texture_map import binding_numbered

_NEAR_BLACK = 0.002  # a colour this dark has no hue


def transmittance(
    mesh: Mesh, material: Columns, hits: RayHits, matrix: Floats, way: Floats, *, linear: bool
) -> Floats:
    """Return the share of red, green and blue light that passes at each hit, as (hits, 3).

    `material` has one row, `matrix` is the mesh's world matrix, and the ray runs along `way`.
    """
    mode, opacity = ALPHA_MODES[material["alpha_mode"][0]], material["opacity"][0]
    is_glass = material["transmission"][0] > 0 and SHADINGS[material["shading"][0]] == "pbr"
    if mode == "opaque" and opacity == 1 and not is_glass:
        return np.zeros((len(hits.along), 3))

    texels = _texels(mesh, material, "color_map", hits)
    color = to_working_space(material["color"], linear=linear)
    color, alpha = color * to_working_space(texels[:, :3], linear=linear), opacity * texels[:, 3:]
    if mesh.colors is not None:
        colors = hits.blend(mesh.colors)
        color = color * to_working_space(colors[:, :3], linear=linear)
        alpha = alpha * colors[:, 3:] if colors.shape[1] == 4 else alpha
    if mode == "mask":
        alpha = 1.0 * (alpha >= material["alpha_cutoff"])
    elif mode == "opaque" and opacity == 1:
        alpha = np.ones_like(alpha)

    if not is_glass:
        hue = (color + _NEAR_BLACK) / (color.max(axis=1, keepdims=True) + _NEAR_BLACK)
        return np.asarray((1 - alpha) * (1 + (hue - 1) * np.minimum(2 * alpha, 1)))
    share = material["transmission"] * _texels(mesh, material, "transmission_map", hits)[:, :1]
    metal = material["metallic"] * _texels(mesh, material, "metallic_roughness_map", hits)[:, 2:3]
    thickness = material["thickness"] * _texels(mesh, material, "thickness_map", hits)[:, 1:2]
    normals, metres_per_unit = _in_world(mesh, hits, matrix)
    distances = thickness * metres_per_unit / material["attenuation_distance"]
    volume = to_working_space(material["attenuation_color"], linear=linear) ** distances
    head_on = ((material["ior"] - 1) / (material["ior"] + 1)) ** 2
    grazing = 1 - np.abs(normals @ unit(way, (0, 1, 0)))[:, None]
    reflected = material["specular_strength"] * (head_on + (1 - head_on) * grazing**5)
    return np.asarray(1 - alpha + alpha * share * (1 - metal) * (1 - reflected) * color * volume)


def _texels(mesh: Mesh, material: Columns, name: str, hits: RayHits) -> Floats:
    """Return the RGBA of one of a material's maps at each hit, which is white with no map."""
    if not (serial := int(material[name][0])):
        return np.ones((len(hits.along), 4))
    binding = binding_numbered(serial)
    is_second = binding.uv_transform.uv_set and mesh.second_uvs is not None
    uvs = hits.blend(np.asarray(mesh.second_uvs if is_second else mesh.uvs))
    uvs *= 1 if binding.uv_transform.uv_set else material["uv_scale"]
    return np.array([binding.texel(*uv) for uv in uvs.tolist()], float)


def _in_world(mesh: Mesh, hits: RayHits, matrix: Floats) -> tuple[Floats, Floats]:
    """Return the unit normal at each hit, and the mesh's scale along it as (hits, 1)."""
    axes = matrix[:, :3].T
    cofactors = geometry.cross(axes[[1, 2, 0]], axes[[2, 0, 1]])
    normals = unit(hits.blend(np.asarray(mesh.normals)), (0, 1, 0)) @ cofactors
    areas = np.linalg.norm(normals, axis=1, keepdims=True).clip(min=1e-30)
    return normals / areas, abs(np.linalg.det(axes)) / areas
