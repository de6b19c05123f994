"""Makes wanderer.glb, a skinned character with clips: `python assets/wanderer.py [FOLDER]`.

It is 1.7 m tall without its hat, and faces +Z. At rest every bone has the model's own axes, so a
thing that is held needs no turning. Its part "coat" has a material of its own, to recolour.
"""

import json
import math
import struct
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pyglm import glm

Array = NDArray[Any]
Point = tuple[float, float, float]

SIDES = {"L": 1, "R": -1}  # along X
THIGH, SHIN, ANKLE = 0.35, 0.33, 0.09  # metres
BONES: dict[str, tuple[str | None, Point]] = {  # each one's parent, and its place in the model
    "hips": (None, (0, 0.82, 0)),
    "spine": ("hips", (0, 0.95, 0)),
    "chest": ("spine", (0, 1.12, 0)),
    "head": ("chest", (0, 1.36, 0)),
    "hat": ("head", (0, 1.78, -0.03)),
    "scarf": ("chest", (0.09, 1.33, -0.13)),
}
for _side, _x in SIDES.items():
    BONES |= {
        f"arm.{_side}": ("chest", (0.2 * _x, 1.25, 0)),
        f"forearm.{_side}": (f"arm.{_side}", (0.245 * _x, 1.02, 0)),
        f"hand.{_side}": (f"forearm.{_side}", (0.275 * _x, 0.77, 0)),
        f"thigh.{_side}": ("hips", (0.095 * _x, ANKLE + SHIN + THIGH, 0)),
        f"shin.{_side}": (f"thigh.{_side}", (0.095 * _x, ANKLE + SHIN, 0)),
        f"foot.{_side}": (f"shin.{_side}", (0.095 * _x, ANKLE, 0)),
    }
COAT, SKIN, HAIR, FELT, WOOL = "#2f7f86", "#f2c29b", "#5a3320", "#4a3b52", "#d9482f"
CLOTH, LEATHER, BRASS, INK = "#39364a", "#6e4428", "#e8b84a", "#1c1418"


# The shape


class Piece(NamedTuple):
    """A smooth surface of one colour. `weights` has a column for each bone."""

    positions: Array
    triangles: Array
    weights: Array
    color: str


def tube(rings: Sequence[Sequence[float]], color: str, *bones: tuple[float, str]) -> Piece:
    """Return a surface through level rings, each (x, y, z, width, depth), from the top down.

    Each of `bones` is a height, and the bone that the vertices at that height follow.
    """
    x, y, z, wide, deep = np.array(rings, float).T[..., None]
    count = 8 if wide.max() < 0.04 else 12 if wide.max() < 0.12 else 20
    angles = np.linspace(0, math.tau, count, endpoint=False)
    grid = x + wide * np.sin(angles), y + 0 * angles, z + deep * np.cos(angles)
    positions = np.stack(grid, axis=2).reshape(-1, 3)
    here = np.arange(len(positions) - count)
    beside = here - here % count + (here + 1) % count
    quads = np.column_stack([here, here + count, beside + count, here, beside + count, beside])
    heights, names = zip(*sorted(bones), strict=True)
    shares = [np.interp(positions[:, 1], heights, np.equal(names, bone) * 1.0) for bone in BONES]
    return Piece(positions, quads.reshape(-1, 3), np.column_stack(shares), color)


def ball(center: Point, radii: Point, color: str, bone: str) -> Piece:
    (x, y, z), (wide, tall, deep) = center, radii
    angles = np.linspace(0, math.pi, 13 if tall > 0.1 else 7)
    rings = [(x, y + tall * math.cos(a), z, wide * math.sin(a), deep * math.sin(a)) for a in angles]
    return tube(rings, color, (0, bone))


def upright(*rings: tuple[float, float], x: float = 0, deep: float = 1) -> list[list[float]]:
    """Return rings for a `tube` from heights and radii. `deep` squashes them along Z."""
    return [[x, y, 0, radius, radius * deep] for y, radius in rings]


def coat() -> list[Piece]:
    body = upright(
        *((1.35, 0.06), (1.31, 0.15), (1.24, 0.195), (1.12, 0.19), (0.98, 0.17), (0.9, 0.175)),
        *((0.78, 0.215), (0.66, 0.25), (0.6, 0.262), (0.595, 0.245), (0.8, 0.15)),
        deep=0.8,
    )
    pieces = [tube(body, COAT, (0.88, "hips"), (1, "spine"), (1.16, "chest"))]
    # The skirt swings with the nearer leg.
    (x, y, _), weights, names = pieces[0].positions.T, pieces[0].weights, list(BONES)
    low = np.interp(y, (0.6, 0.86), (0.75, 0))
    weights *= 1 - low[:, None]
    for side, sign in SIDES.items():
        weights[:, names.index(f"thigh.{side}")] = low * np.interp(x * sign, (-0.1, 0.1), (0, 1))
        sleeve = [(0.18, 1.315, 0), (0.19, 1.295, 0.05), (0.2, 1.24, 0.07), (0.228, 1.1, 0.064)]
        sleeve += [(0.245, 1.02, 0.061), (0.254, 0.95, 0.062), (0.268, 0.83, 0.072)]
        sleeve += [(0.268, 0.825, 0.04)]
        rings = [(across * sign, height, 0, radius, radius) for across, height, radius in sleeve]
        pieces.append(tube(rings, COAT, (0.96, f"forearm.{side}"), (1.08, f"arm.{side}")))
    return pieces


def head() -> list[Piece]:
    crown = [(0, 2.02, -0.2, 0, 0), (0, 1.98, -0.13, 0.03, 0.035), (0, 1.91, -0.07, 0.062, 0.066)]
    crown += [(0, 1.8, -0.03, 0.108, 0.108), (0, 1.7, -0.01, 0.15, 0.15), (0, 1.63, 0, 0.17, 0.17)]
    brim = upright((1.65, 0.15), (1.635, 0.23), (1.615, 0.31), (1.602, 0.31), (1.615, 0.1))
    pieces = [
        ball((0, 1.51, 0.005), (0.16, 0.165, 0.155), SKIN, "head"),
        ball((0, 1.525, -0.04), (0.172, 0.15, 0.155), HAIR, "head"),
        ball((0, 1.485, 0.162), (0.026, 0.024, 0.028), "#eba584", "head"),
        tube(crown, FELT, (1.72, "head"), (1.92, "hat")),
        tube(brim, FELT, (0, "head")),
        tube(upright((1.705, 0.14), (1.7, 0.163), (1.645, 0.178)), BRASS, (0, "head")),
    ]
    for x in SIDES.values():
        pieces.append(ball((0.062 * x, 1.53, 0.14), (0.017, 0.027, 0.014), INK, "head"))
        pieces.append(ball((0.095 * x, 1.47, 0.112), (0.028, 0.018, 0.016), "#ee9f8a", "head"))
    return pieces


def clothes() -> list[Piece]:
    collar = upright((1.41, 0.08), (1.4, 0.135), (1.35, 0.16), (1.3, 0.15), (1.28, 0.09))
    tail = [(0.08, 1.37, -0.12, 0, 0), (0.09, 1.33, -0.15, 0.05, 0.02)]
    tail += [(0.1, 1.2, -0.185, 0.056, 0.014), (0.11, 0.98, -0.195, 0.062, 0.012)]
    belt = upright((0.965, 0.165), (0.96, 0.182), (0.9, 0.187), (0.895, 0.17), deep=0.81)
    pieces = [
        tube(collar, WOOL, (0, "chest")),
        tube([*tail, (0.11, 0.97, -0.195, 0, 0)], WOOL, (1.25, "scarf"), (1.36, "chest")),
        tube(belt, LEATHER, (0.88, "hips"), (1, "spine")),
        ball((0, 0.93, 0.15), (0.036, 0.034, 0.013), BRASS, "hips"),
        ball((-0.1, 0.85, -0.15), (0.085, 0.085, 0.055), LEATHER, "hips"),
        *(ball((0, y, 0.152), (0.015, 0.015, 0.008), BRASS, "chest") for y in (1.12, 1.21)),
    ]
    for side, sign in SIDES.items():
        x, shin, foot = 0.095 * sign, f"shin.{side}", f"foot.{side}"
        leg = upright((0.8, 0.07), (0.6, 0.076), (0.48, 0.068), (0.42, 0.066), (0.3, 0.058), x=x)
        boot = upright(
            (0.345, 0.05), (0.34, 0.082), (0.28, 0.08), (0.275, 0.066), (0.08, 0.06), x=x
        )
        shoe = [(x, 0.125, 0.02, 0, 0), (x, 0.11, 0.03, 0.05, 0.09), (x, 0.06, 0.045, 0.07, 0.13)]
        shoe += [(x, 0.012, 0.045, 0.072, 0.135), (x, 0, 0.045, 0.066, 0.13), (x, 0, 0.045, 0, 0)]
        pieces += [
            tube(leg, CLOTH, (0.36, shin), (0.48, f"thigh.{side}")),
            tube(boot, LEATHER, (0.08, foot), (0.2, shin)),
            tube(shoe, LEATHER, (0, foot)),
            ball((0.275 * sign, 0.775, 0), (0.048, 0.068, 0.056), SKIN, f"hand.{side}"),
            ball((0.26 * sign, 0.79, 0.05), (0.02, 0.032, 0.022), SKIN, f"hand.{side}"),
        ]
    return pieces


# The clips


class Pose(NamedTuple):
    """The shift of the hips, and bones' turns in degrees: about Z, then X, then Y."""

    shift: Point
    turns: dict[str, Point]


def wave(phase: float, laps: float = 1, lag: float = 0) -> float:
    return math.sin(math.tau * (phase * laps - lag))


def leg(side: str, shift: Point, ahead: float, lift: float, toe: float = 0) -> dict[str, Point]:
    """Return the turns that put an ankle `ahead` of the hips, and `lift` above where it stands."""
    down = THIGH + SHIN + shift[1] - lift
    reach = min(math.hypot(ahead, down), THIGH + SHIN - 1e-3)
    knee = math.pi - math.acos((THIGH**2 + SHIN**2 - reach**2) / (2 * THIGH * SHIN))
    hip = -math.atan2(ahead, down) - math.asin(SHIN * math.sin(knee) / reach)
    angles = {"thigh": hip, "shin": knee, "foot": math.radians(toe) - hip - knee}
    return {f"{bone}.{side}": (math.degrees(it), 0, 0) for bone, it in angles.items()}


def idle(phase: float) -> Pose:
    shift = 0, -0.012 + 0.006 * wave(phase), 0
    turns: dict[str, Point] = {
        "chest": (1.5 * wave(phase, lag=0.1), 0, 0),
        "head": (0, 7 * wave(phase, lag=0.3), 0),
        "scarf": (5 + 3 * wave(phase, 2), 0, 0),
        "hat": (2 * wave(phase, lag=0.2), 0, 0),
    }
    for side, sign in SIDES.items():
        turns |= leg(side, shift, 0.03 * sign, 0)
        turns[f"arm.{side}"] = 2, 0, sign * (3 + wave(phase))
        turns[f"forearm.{side}"] = -14, 0, 0
    return Pose(shift, turns)


def gait(phase: float, stride: float, stance: float, haste: float) -> Pose:
    """Return a pose of a cycle of `stride` metres, with each foot down for a `stance` of it.

    The left foot is under the hips at phase 0.25, so that all gaits blend. `haste` is 0 for a walk
    and 1 for a run, which is lowest where a walk is highest.
    """
    bob = (0.022 - 0.055 * haste) * wave(phase, 2, lag=0.25)
    shift, swing = (0, -0.055 - 0.01 * haste + bob, 0), wave(phase, lag=-0.25)
    turns: dict[str, Point] = {
        "spine": (4 + 9 * haste, 0, 0),
        "chest": (2 * haste, (6 + 6 * haste) * swing, 0),
        "head": (-3 - 8 * haste, -(5 + 5 * haste) * swing, 0),
        "hat": (-10 * haste + (5 + 6 * haste) * wave(phase, 2, lag=0.4), 0, 0),
        "scarf": (18 + 42 * haste + 9 * wave(phase, 2, lag=0.45), 0, 8 * wave(phase)),
    }
    for side, sign in SIDES.items():
        since = (phase - 0.25 + stance / 2 + (sign < 0) / 2) % 1  # the foot came down
        if since < stance:  # it keeps pace with the ground
            ahead, lift, toe = stride * (stance / 2 - since), 0.0, 0.0
        else:
            t = (since - stance) / (1 - stance)
            carried = stride * (1 - stance) * t * (1 - t) * (2 * t - 1) * (1 - 0.4 * haste)
            ahead = stride * stance * (t * t * (3 - 2 * t) - 0.5) + carried
            lift = (0.09 + 0.24 * haste) * math.sin(math.pi * t**0.8)
            toe = (30 + 60 * haste) * math.sin(math.pi * t) * (1 - 1.3 * t)
        turns |= leg(side, shift, ahead, lift, toe)
        turns[f"arm.{side}"] = (26 + 22 * haste) * swing * sign + 8 * haste, 0, sign * 5
        turns[f"forearm.{side}"] = -22 - 60 * haste + 10 * swing * sign, 0, 0
    return Pose(shift, turns)


def walk(phase: float) -> Pose:
    return gait(phase, stride=1.2, stance=0.52, haste=0)


def run(phase: float) -> Pose:
    return gait(phase, stride=2.7, stance=0.25, haste=1)


def travel(phase: float) -> Pose:
    """Return the walk with the hips going forwards, for root motion."""
    (x, y, _), turns = walk(phase)
    return Pose((x, y, 1.2 * phase), turns)


def jump(phase: float) -> Pose:
    turns = leg("L", (0, 0, 0), 0.2, 0.24, 15) | leg("R", (0, 0, 0), -0.2, 0.13, 50)
    turns |= {"spine": (6, 0, 0), "scarf": (70 + 12 * wave(phase, 2), 0, 0)}
    for side, sign in SIDES.items():
        turns[f"arm.{side}"] = 18 * sign, 0, sign * (42 + 4 * wave(phase))
        turns[f"forearm.{side}"] = -40, 0, 0
    return Pose((0, 0, 0), turns)


def greet(phase: float) -> Pose:
    arm = {"arm.L": (-15, 0, 88), "forearm.L": (0, 0, 40 + 24 * wave(phase, 3))}
    return Pose((0, 0, 0), arm | {"hand.L": (0, 0, 14 * wave(phase, 3, lag=0.15))})


def hold(phase: float) -> Pose:
    """Return the right arm held out, with its hand upright as it is at rest."""
    raised = -58 + 2 * wave(phase)
    arm = {"arm.R": (raised, -24, 0), "forearm.R": (-48, 0, 0), "hand.R": (48 - raised, 0, 0)}
    return Pose((0, 0, 0), dict(arm))


CLIPS: dict[str, tuple[float, Callable[[float], Pose]]] = {  # each with its seconds
    "idle": (2.4, idle),
    "walk": (0.8, walk),  # 1.5 m/s
    "run": (0.6, run),  # 4.5 m/s
    "travel": (0.8, travel),
    "jump": (0.8, jump),
    "wave": (1.6, greet),
    "hold": (2.4, hold),
}
KEYS = 25  # in each clip


# The file


class Gltf:
    """A glTF document with its binary data."""

    def __init__(self) -> None:
        self.document: dict[str, Any] = {"asset": {"version": "2.0"}}
        self.data = b""

    def add(self, kind: str, **entry: Any) -> int:
        self.document.setdefault(kind, []).append(entry)
        return len(self.document[kind]) - 1

    def accessor(self, values: Any, dtype: str = "<f4", **entry: Any) -> int:
        array = np.asarray(values, dtype)
        view = self.add("bufferViews", buffer=0, byteOffset=len(self.data), byteLength=array.nbytes)
        self.data += array.tobytes() + bytes(-array.nbytes % 4)
        entry["type"] = {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}[array[0].size]
        entry["componentType"] = {"u1": 5121, "<u2": 5123, "<f4": 5126}[dtype]
        return self.add("accessors", bufferView=view, count=len(array), **entry)

    def bounded(self, values: Array) -> int:
        rows = values.astype(np.float32).reshape(len(values), -1)
        return self.accessor(values, min=rows.min(axis=0).tolist(), max=rows.max(axis=0).tolist())

    def to_bytes(self) -> bytes:
        document = self.document | {"buffers": [{"byteLength": len(self.data)}]}
        text = json.dumps(document, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        body = struct.pack("<I4s", len(text), b"JSON") + text
        body += struct.pack("<I4s", len(self.data), b"BIN\0") + self.data
        return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body


def linear(color: str) -> list[float]:
    return [*(((byte / 255 + 0.055) / 1.055) ** 2.4 for byte in bytes.fromhex(color[1:])), 1]


def normals_of(piece: Piece) -> Array:
    """Return smooth normals. The vertices that meet at a pole share one."""
    places, which = np.unique(piece.positions.round(6), axis=0, return_inverse=True)
    corners, sums = piece.positions[piece.triangles], np.zeros_like(places)
    faces = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    np.add.at(sums, which.ravel()[piece.triangles], faces[:, None])
    return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True))[which.ravel()]


def add_mesh(file: Gltf, name: str, pieces: list[Piece], color: str | None) -> int:
    """Add a skinned node, in one `color` or else with its pieces' colours on its vertices."""
    firsts = np.cumsum([0, *(len(it.positions) for it in pieces)])
    weights = np.vstack([it.weights for it in pieces])
    joints = np.argsort(-weights, axis=1, kind="stable")[:, :4]
    shares = np.take_along_axis(weights, joints, axis=1)
    attributes = {
        "POSITION": file.bounded(np.vstack([it.positions for it in pieces])),
        "NORMAL": file.accessor(np.vstack([normals_of(it) for it in pieces])),
        "JOINTS_0": file.accessor(joints * (shares > 0), "u1"),
        "WEIGHTS_0": file.accessor(shares / shares.sum(axis=1, keepdims=True)),
    }
    if not color:
        colors = np.repeat([linear(it.color) for it in pieces], np.diff(firsts), axis=0)
        attributes["COLOR_0"] = file.accessor((colors * 65535).round(), "<u2", normalized=True)
    triangles = np.vstack([it.triangles + at for it, at in zip(pieces, firsts, strict=False)])
    factors = {"metallicFactor": 0, "roughnessFactor": 0.8}
    tint = {"baseColorFactor": np.round(linear(color), 4).tolist()} if color else {}
    primitive = {
        "attributes": attributes,
        "indices": file.accessor(triangles.ravel(), "<u2"),
        "material": file.add("materials", name=name, pbrMetallicRoughness=factors | tint),
    }
    return file.add("nodes", name=name, mesh=file.add("meshes", primitives=[primitive]), skin=0)


def quaternion(degrees: Point) -> list[float]:
    x, y, z = (
        glm.angleAxis(math.radians(it), glm.vec3(axis))
        for it, axis in zip(degrees, np.eye(3), strict=True)
    )
    turn = y * x * z
    return [turn.x, turn.y, turn.z, turn.w]


def add_clip(file: Gltf, name: str, seconds: float, pose_at: Callable[[float], Pose]) -> None:
    phases = np.linspace(0, 1, KEYS)
    poses, times = [pose_at(it) for it in phases.tolist()], file.bounded(phases * seconds)
    curves: dict[tuple[str, str], Any] = {
        (bone, "rotation"): [quaternion(it.turns[bone]) for it in poses] for bone in poses[0].turns
    }
    if any(any(it.shift) for it in poses):
        curves["hips", "translation"] = np.add([it.shift for it in poses], BONES["hips"][1])
    channels = [
        {"sampler": index, "target": {"node": list(BONES).index(bone), "path": path}}
        for index, (bone, path) in enumerate(curves)
    ]
    samplers = [{"input": times, "output": file.accessor(it)} for it in curves.values()]
    file.add("animations", name=name, channels=channels, samplers=samplers)


def main(folder: Path) -> None:
    file, names = Gltf(), list(BONES)
    for name, (parent, place) in BONES.items():
        children = [index for index, it in enumerate(names) if BONES[it][0] == name]
        offset = np.subtract(place, BONES[parent][1] if parent else 0).round(6).tolist()
        file.add(
            "nodes", name=name, translation=offset, **{"children": children} if children else {}
        )
    binds = np.tile(np.eye(4).ravel(), (len(names), 1))
    binds[:, 12:15] = [np.negative(place) for _, place in BONES.values()]
    file.add("skins", joints=list(range(len(names))), inverseBindMatrices=file.accessor(binds))
    meshes = add_mesh(file, "coat", coat(), COAT), add_mesh(file, "body", head() + clothes(), None)
    file.document["scene"] = file.add("scenes", nodes=[0, *meshes])
    for name, (seconds, pose_at) in CLIPS.items():
        add_clip(file, name, seconds, pose_at)
    (folder / "wanderer.glb").write_bytes(file.to_bytes())


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
