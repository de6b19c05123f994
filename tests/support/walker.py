"""A small skeleton with clips, in the shapes that exporters give it."""

import numpy as np
from pyglm import glm

from engine import Transform
from gltf_builder import Gltf

# Each bone's parent, and its place in the model at rest.
BONES = {
    "hips": (None, (0, 1, 0)),
    "chest": ("hips", (0, 1.4, 0)),
    "arm": ("chest", (0.2, 1.5, 0)),
    "hand": ("arm", (0.7, 1.5, 0)),
    "leg": ("hips", (0.1, 0.9, 0)),
    "foot": ("leg", (0.1, 0, 0)),
}


def about(degrees, axis):
    return glm.angleAxis(glm.radians(degrees), glm.normalize(glm.vec3(axis)))


def swing(axis, *degrees):
    return [about(it, axis) for it in degrees]


# Each clip's length, and evenly spaced keys: turns in the model's axes, or the hips' "travel".
CLIPS = {
    "idle": (2, {"chest": swing((1, 0, 0), 0, 4, 0)}),
    "walk": (1, {"leg": swing((1, 0, 0), 0, 20, 0), "travel": [(0, 0, 0), (0, 0.1, 1), (0, 0, 2)]}),
    "run": (0.5, {"leg": swing((1, 0, 0), 0, 60, 0), "travel": [(0, 0, 0), (0, 0, 3)]}),
    "wave": (1, {"arm": swing((0, 0, 1), 0, 80), "leg": swing((0, 0, 1), 50, 50)}),
    "point": (1, {"arm": swing((0, 0, 1), 40, 40)}),
    "veer": (1, {"hips": swing((0, 1, 0), 0, 90), "travel": [(0, 0, 0), (1, 0, 1)]}),
}


def walker(clips=CLIPS, *, prefix="", unit=1, z_up=False, axes=None, size=1, rest=None):
    """Return the skeleton. `axes` turns each bone's own axes, and `rest` poses it at rest."""
    file, nodes, rest = Gltf(), {}, rest or {}
    top = about(-90 * z_up, (1, 0, 0))
    frames = {name: axes(at) if axes else glm.quat() for at, name in enumerate(BONES)} | {None: top}

    def offset(name, shift=(0, 0, 0)):
        parent, place = BONES[name]
        way = np.add(place, shift) - (BONES[parent][1] if parent else 0)
        return list(glm.inverse(frames[parent]) * glm.vec3(way * size / unit))

    def rotation(name, turn):
        w, *xyz = glm.inverse(frames[BONES[name][0]]) * turn * frames[name]
        return [*xyz, w]

    for name in reversed(BONES):
        nodes[name] = file.node(
            name=prefix + name,
            translation=offset(name),
            rotation=rotation(name, rest.get(name, glm.quat())),
            children=[nodes[it] for it in nodes if BONES[it][0] == name],
        )
    turn = [top.x, top.y, top.z, top.w]
    file.node(name="Armature", children=[nodes["hips"]], scale=[unit] * 3, rotation=turn)
    for clip, (length, moves) in clips.items():
        samplers, channels = [], []
        for name, keys in moves.items():
            bone, path = ("hips", "translation") if name == "travel" else (name, "rotation")
            values = [(offset if name == "travel" else rotation)(bone, it) for it in keys]
            times = file.accessor(np.float32(np.linspace(0, length, len(keys))))
            target = {"node": nodes[bone], "path": path}
            channels.append({"sampler": len(samplers), "target": target})
            samplers.append({"input": times, "output": file.accessor(values)})
        file.add("animations", name=clip, samplers=samplers, channels=channels)
    return file


def pose_of(app, root):
    """Return where the bones are in the world."""
    bones = (app.get(app.find(name, under=root), Transform) for name in BONES)
    return np.array([list(it.world_position) for it in bones])


def angle_of(app, root, bone):
    """Return by how many degrees a bone is turned."""
    w, *xyz = app.get(app.find(bone, under=root), Transform).rotation
    return float(np.degrees(2 * np.arctan2(np.linalg.norm(xyz), abs(w))))
