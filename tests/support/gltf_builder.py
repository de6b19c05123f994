"""Small glTF files, made on the spot."""

import base64
import io
import json
import struct

import meshopt
import numpy as np

from engine import MeshRef
from engine.loaders.models import read_model

SCALARS = {
    "int8": 5120,
    "uint8": 5121,
    "int16": 5122,
    "uint16": 5123,
    "uint32": 5125,
    "float32": 5126,
}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
CORNERS = np.float32([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
UVS = np.float32([(0, 1), (1, 1), (1, 0), (0, 0)])
QUARTER_TURN = [0, 0, 0.5**0.5, 0.5**0.5]  # about Z, in glTF's order


class Gltf(dict):
    """A glTF document. Each method but `save` adds an entry, and returns its index."""

    def __init__(self, **entries):
        super().__init__(asset={"version": "2.0"}, **entries)
        self.data = b""

    def add(self, kind, **entry):
        self.setdefault(kind, []).append(entry)
        return len(self[kind]) - 1

    def view(self, data, **entry):
        start, self.data = len(self.data), self.data + data + bytes(-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=start, byteLength=len(data), **entry)

    def accessor(self, values, **entry):
        array = values if isinstance(values, np.ndarray) else np.float32(values)
        form = {"componentType": SCALARS[array.dtype.name], "type": TYPES[array[0].size]}
        view = self.view(array.tobytes())
        return self.add("accessors", bufferView=view, count=len(array), **form | entry)

    def mesh(self, attributes, indices=None, **primitive):
        named = {k: v if isinstance(v, int) else self.accessor(v) for k, v in attributes.items()}
        if indices is not None:
            primitive["indices"] = self.accessor(np.uint16(indices))
        return self.add("meshes", primitives=[{"attributes": named, **primitive}])

    def quad(self, attributes=(), **primitive):
        """Add a mesh of one square that is two metres wide and faces +Z."""
        attributes = {"POSITION": CORNERS, "TEXCOORD_0": UVS, **dict(attributes)}
        return self.mesh(attributes, [0, 1, 2, 0, 2, 3], **primitive)

    def draco(self, data, count):
        """Add a mesh of `count` vertices from a Draco stream."""
        position = self.add("accessors", componentType=5126, count=count, type="VEC3")
        draco = {"bufferView": self.view(data), "attributes": {"POSITION": 0}}
        return self.mesh({"POSITION": position}, extensions={"KHR_draco_mesh_compression": draco})

    def compress(self, accessor, rows, mode="ATTRIBUTES", name="EXT", **entry):
        """Replace an accessor's data by meshopt's encoding of these rows, and return it."""
        data = meshopt.encode_gltf_buffer(rows, mode, version=int(name == "KHR"))
        view = self["bufferViews"][self.view(data)]
        entry |= view | {"count": len(rows), "byteStride": rows[0].nbytes, "mode": mode}
        view |= {"buffer": 1, "byteOffset": 0, "byteLength": rows.nbytes}  # a buffer with no data
        view["extensions"] = {f"{name}_meshopt_compression": entry}
        if mode == "ATTRIBUTES":
            view["byteStride"] = entry["byteStride"]
        self["accessors"][accessor]["bufferView"] = len(self["bufferViews"]) - 1
        return accessor

    def pointer_clip(self, name, channels, interpolation="LINEAR"):
        """Add an animation of one second, with the keys for each JSON pointer."""
        clip = {"name": name, "samplers": [], "channels": []}
        for number, (pointer, values) in enumerate(channels.items()):
            keys = {"input": self.accessor([0, 1]), "output": self.accessor(values)}
            clip["samplers"].append(keys | {"interpolation": interpolation})
            target = {"extensions": {"KHR_animation_pointer": {"pointer": pointer}}}
            clip["channels"].append({"sampler": number, "target": target | {"path": "pointer"}})
        return self.add("animations", **clip)

    def texture(self, image, kind="PNG", **entry):
        image.save(file := io.BytesIO(), kind, lossless=True)
        return self.add(
            "textures", source=self.add("images", bufferView=self.view(file.getvalue())), **entry
        )

    def material(self, **entry):
        return self.add("materials", **entry)

    def node(self, **entry):
        return self.add("nodes", **entry)

    def clip(self, name, node, path, times, values, interpolation="LINEAR"):
        """Add an animation with one channel."""
        keys = {"input": self.accessor(times), "output": self.accessor(values)}
        channel = {"sampler": 0, "target": {"node": node, "path": path}}
        samplers = [keys | {"interpolation": interpolation}]
        return self.add("animations", name=name, samplers=samplers, channels=[channel])

    def save(self, path):
        """Write a .gltf file with its buffer inline, or a .glb file, and return the path."""
        document = {"buffers": [{"byteLength": len(self.data)}], **self}
        if path.suffix == ".gltf":
            uri = "data:application/octet-stream;base64," + base64.b64encode(self.data).decode()
            document["buffers"] = [{"uri": uri} | document["buffers"][0]]
            path.write_text(json.dumps(document))
            return path
        text = json.dumps(document).encode()
        text += b" " * (-len(text) % 4)
        body = struct.pack("<I4s", len(text), b"JSON") + text
        body += struct.pack("<I4s", len(self.data), b"BIN\0") + self.data
        path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body)
        return path


def skinned_arm():
    """Return a skinned strip from y = 0 to 2, with an elbow at 1.

    In a second, "bend" points the forearm along -X, and "lift" raises the shoulder by 4.
    """
    file = Gltf()
    attributes = {
        "POSITION": [(x, y, 0) for y in (0, 1, 2) for x in (-0.25, 0.25)],
        "JOINTS_0": np.uint8([(0, 0, 0, 0)] * 2 + [(1, 0, 0, 0)] * 4),
        "WEIGHTS_0": [(1, 0, 0, 0)] * 6,
    }
    matte = file.material(pbrMetallicRoughness={"metallicFactor": 0}, doubleSided=True)
    mesh = file.mesh(attributes, [0, 1, 3, 0, 3, 2, 2, 3, 5, 2, 5, 4], material=matte)
    elbow = file.node(name="elbow", translation=[0, 1, 0])
    shoulder = file.node(name="shoulder", children=[elbow])
    binds = np.tile(np.eye(4, dtype=np.float32).ravel(), (2, 1))
    binds[1, 13] = -1
    skin = file.add("skins", joints=[shoulder, elbow], inverseBindMatrices=file.accessor(binds))
    file.node(name="sleeve", mesh=mesh, skin=skin)
    file.clip("bend", elbow, "rotation", [0, 1], [(0, 0, 0, 1), QUARTER_TURN])
    file.clip("lift", shoulder, "translation", [0, 1], [(0, 0, 0), (0, 4, 0)])
    return file


def morphing_quad():
    """Return a quad with two morph targets, 4 m "right" and 4 m "up". "slide" plays the first."""
    file = Gltf()
    targets = [{"POSITION": file.accessor([way] * 4)} for way in ((4, 0, 0), (0, 4, 0))]
    mesh = file.quad(targets=targets)
    file["meshes"][mesh]["extras"] = {"targetNames": ["right", "up"]}
    file.clip("slide", file.node(name="quad", mesh=mesh), "weights", [0, 1], [0, 0, 1, 0])
    return file


def components_in(path, kind):
    """Return the components of one kind that a model file gives."""
    return [found for part in read_model(path).parts if (found := part.get(kind))]


def meshes_in(path):
    """Return the meshes of a model file."""
    return [reference.mesh for reference in components_in(path, MeshRef)]
