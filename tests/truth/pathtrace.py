"""Draws the references in bounce/ with Mitsuba 3, an independent path tracer.

From tests/: `python -m truth.pathtrace NAME...`, after `pip install mitsuba`. That needs a newer
LLVM than 15, named by DRJIT_LIBLLVM_PATH.
"""

import sys

import mitsuba as mi
import numpy as np
from PIL import Image
from pyglm import glm

from truth.bounce_judge import REFERENCE_SIZE, REFERENCES, SCENES, decoded, encoded
from truth.bounce_scenes import IMAGES

mi.set_variant("llvm_ad_rgb")
SAMPLES, BATCHES = 256, 10
LEVEL = np.array([(1, 0, 0), (0, 0, 1), (0, -1, 0)])  # Mitsuba's rectangle faces +Z


def rgb(color, factor=1):
    return {"type": "rgb", "value": list(factor * decoded(np.array([*bytes.fromhex(color[1:])])))}


def bitmap(values):
    data = mi.Bitmap(np.ascontiguousarray(values, np.float32))
    return {"type": "bitmap", "bitmap": data, "raw": True}


def pose(entity, origin, scale=(-1, 1, -1), first=None):
    """Mitsuba's cameras and spots face +Z, hence the default scale: half a turn."""
    matrix, transform = np.eye(4), entity["Transform"]
    matrix[:3, :3] = np.array(glm.mat3_cast(glm.dquat(*transform["rotation"]))) * scale
    matrix[:3, :3] @= np.eye(3) if first is None else first
    matrix[:3, 3] = transform["position"] - origin
    return mi.ScalarTransform4f(matrix)


def sensor(entity, origin, size):
    camera = entity["Camera"]
    film = {"type": "hdrfilm", "width": size[0], "height": size[1], "rfilter": {"type": "box"}}
    lens = {"fov": camera["fov"], "fov_axis": "y", "near_clip": camera["near"]}
    return {"type": "perspective", "to_world": pose(entity, origin), "film": film, **lens}


def emitter(entity, origin):
    light = entity["LightComponent"]
    # A light of 1 shows 1 on a white surface, whose radiance is its irradiance over pi.
    power = rgb(light.get("color", "#ffffff"), np.pi * light["intensity"])
    kind = {"type": light["kind"], "to_world": pose(entity, origin)}
    if light["kind"] == "spot":
        kind |= {"cutoff_angle": light["outer_angle"], "beam_width": light["outer_angle"] - 0.01}
    if "cookie" in light:
        kind["texture"] = bitmap(decoded(np.asarray(IMAGES[light["cookie"]])))
    return kind | {"irradiance" if light["kind"] == "directional" else "intensity": power}


def glossy(material):
    """Return the nearest of Mitsuba's models to a "pbr" material."""
    color, alpha = rgb(material["color"]), material["roughness"] ** 2
    lobe = {"distribution": "ggx", "alpha": alpha}
    if material.get("transmission"):
        # It has two faces. At this index they reflect 4% between them, as glTF's one does.
        return {"type": "thindielectric", "int_ior": 4 / 3, "specular_transmittance": color}
    if material.get("metallic"):
        kind = {"type": "roughconductor", **lobe} if alpha else {"type": "conductor"}
        return kind | {"specular_reflectance": color}
    return {"type": "roughplastic", "int_ior": 1.5, "diffuse_reflectance": color, **lobe}


def shape(entity, origin):
    material, mesh = entity["Material"], entity["MeshRef"]["mesh"]
    half, is_plane = np.array(entity["Transform"]["scale"]) / 2, mesh == "plane"
    bsdf = {"type": "diffuse", "reflectance": rgb(material["color"])}
    if "roughness" in material:
        bsdf = glossy(material)
    if "color_map" in material:
        texels = np.asarray(IMAGES[material["color_map"]].convert("RGBA"))
        bsdf = {
            "type": "twosided",
            "front": bsdf | {"reflectance": bitmap(decoded(texels[..., :3]))},
        }
        if material.get("alpha_mode") == "mask":
            bsdf = {"type": "mask", "opacity": bitmap(texels[..., 3:] / 255), "solid": bsdf}
    to_world = pose(entity, origin, half, LEVEL if is_plane else None)
    result = {"type": "rectangle" if is_plane else mesh, "to_world": to_world, "bsdf": bsdf}
    if "emissive" in material:
        glow = rgb(material["emissive"], material["emissive_strength"])
        result["emitter"] = {"type": "area", "radiance": glow}
    return result


def trace(scene, size=REFERENCE_SIZE, batches=BATCHES, integrator="path"):
    """Return a scene's picture. Its first entity is the camera."""
    camera, *others = scene["entities"]
    origin = np.array(camera["Transform"]["position"], float)
    parts = {
        f"e{index}": (emitter if "LightComponent" in entity else shape)(entity, origin)
        for index, entity in enumerate(others)
    }
    if sky := scene["settings"].get("sky"):
        radiance = rgb(sky[0], scene["settings"]["sky_intensity"])
        parts["sky"] = {"type": "constant", "radiance": radiance}
    parts |= {"camera": sensor(camera, origin, size), "integrator": {"type": integrator}}
    world = mi.load_dict({"type": "scene", **parts})
    renders = [np.array(mi.render(world, spp=SAMPLES, seed=seed)) for seed in range(batches)]
    return Image.fromarray(encoded(np.mean(renders, axis=0)).round().astype(np.uint8))


if __name__ == "__main__":
    for name in sys.argv[1:] or SCENES:
        trace(SCENES[name]).save(REFERENCES / f"{name}.png", optimize=True)
