"""Writes small FBX files for tests, binary or text. A record is (name, values, children)."""

import base64
import io
import struct
import zlib

import numpy as np
from PIL import Image

TICKS = 46_186_158_000  # in a second
LINEAR, STEP, CUBIC = 0x4, 0x2, 0x408
SQUARE = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
Z_UP = {"UpAxis": 2, "FrontAxis": 1, "FrontAxisSign": -1}


class Fbx:
    """An FBX 7 file under construction. It is in metres, unless `settings` says otherwise."""

    def __init__(self, creator="a test", **settings):
        axes = {"CoordAxis": 0, "UpAxis": 1, "FrontAxis": 2}
        signs = {f"{name}Sign": 1 for name in axes}
        self.creator, self.settings = creator, {"UnitScaleFactor": 100.0} | axes | signs | settings
        self.objects, self.connections = [], []

    def add(self, kind, name="", subtype="", *records, to=None, slot=None, props=None):
        """Add an object, connect it to another, and return its id."""
        key = 100 + len(self.objects)
        children = [properties(props or {}), *records]
        self.objects.append((kind, [key, f"{kind}::{name}", subtype], children))
        if to is not None:
            self.connect(key, to, slot)
        return key

    def connect(self, source, destination, slot=None):
        values = ["OP", source, destination, slot] if slot else ["OO", source, destination]
        self.connections.append(("C", values, []))

    def node(self, name="node", parent=0, subtype="Null", **props):
        """Add a model. `T`, `R` and `S` stand for its translation, rotation and scaling."""
        names = {"T": "Lcl Translation", "R": "Lcl Rotation", "S": "Lcl Scaling"}
        props = {"InheritType": 1} | {names.get(key, key): it for key, it in props.items()}
        return self.add("Model", name, subtype, to=parent, props=props)

    def geometry(self, node, *layers, points=SQUARE, polygons=((0, 1, 2, 3),)):
        indices = [it for *first, last in polygons for it in (*first, ~last)]
        arrays = floats("Vertices", points), ints("PolygonVertexIndex", indices)
        return self.add("Geometry", "", "Mesh", *arrays, *layers, to=node)

    def square(self, name="square", parent=0, **props):
        """Add a model with a unit square, and return the model's id."""
        node = self.node(name, parent, "Mesh", **props)
        self.geometry(node, layer("UV", [point[:2] for point in SQUARE]))
        return node

    def texture(self, material, slot, file, content=None, **props):
        name = ("RelativeFilename", [file], [])
        texture = self.add("Texture", file, "", name, to=material, slot=slot, props=props)
        if content:
            self.add("Video", file, "Clip", name, ("Content", [content], []), to=texture)
        return texture

    def skin(self, geometry, *clusters):
        """Add a skin. A cluster is a bone, its weights by point, and the mesh's offset from it."""
        skin = self.add("Deformer", "", "Skin", to=geometry)
        for bone, weights, offset in clusters:
            matrix = np.vstack([np.eye(3, 4), (*offset, 1)])
            arrays = ints("Indexes", [*weights]), floats("Weights", [*weights.values()])
            matrices = floats("Transform", matrix), floats("TransformLink", np.linalg.inv(matrix))
            self.connect(bone, self.add("Deformer", "", "Cluster", *arrays, *matrices, to=skin))

    def blend_shape(self, geometry, name, shapes, percent=0.0):
        """Add a slider, and return its id. `shapes` has offsets by point, by their percentage."""
        deformer = self.add("Deformer", "", "BlendShape", to=geometry)
        full, props = floats("FullWeights", [*shapes]), {"DeformPercent": percent}
        channel = self.add("Deformer", name, "BlendShapeChannel", full, to=deformer, props=props)
        for stop, moves in shapes.items():
            arrays = ints("Indexes", [*moves]), floats("Vertices", [*moves.values()])
            self.add("Geometry", f"{name} {stop}", "Shape", *arrays, to=channel)
        return channel

    def take(self, name="take", start=0, stop=1):
        """Add a take, and return the id of its first layer."""
        span = {"LocalStart": int(start * TICKS), "LocalStop": int(stop * TICKS)}
        self.last_take = self.add("AnimationStack", name, props=span)
        return self.add("AnimationLayer", to=self.last_take)

    def animate(self, layer, owner, slot, axis, keys, flags=LINEAR, slopes=(0, 0), weights=(0, 0)):
        """Add a curve for one axis of a property. `keys` has its values by time."""
        node = self.add("AnimationCurveNode", to=layer)
        self.connect(node, owner, slot)
        packed = [round(9999 * weights[0]) | round(9999 * weights[1]) << 16, 0]
        attributes = np.append(np.float32(slopes), np.int32(packed).view(np.float32))
        records = (
            ("KeyTime", [(np.array([*keys]) * TICKS).astype(np.int64)], []),
            ("KeyValueFloat", [np.float32([*keys.values()])], []),
            ints("KeyAttrFlags", [flags]),
            ("KeyAttrDataFloat", [attributes], []),
            ints("KeyAttrRefCount", [len(keys)]),
        )
        self.add("AnimationCurve", "", "", *records, to=node, slot=f"d|{axis}")

    def records(self, version):
        header = [("FBXVersion", [version], []), ("Creator", [self.creator], [])]
        return [
            ("FBXHeaderExtension", [], header),
            ("GlobalSettings", [], [properties(self.settings)]),
            ("Documents", [], [("Document", [1, "", "Scene"], [("RootNode", [0], [])])]),
            ("Objects", [], self.objects),
            ("Connections", [], self.connections),
        ]

    def save(self, path, form="binary"):
        """Write it as "text", as "binary", or as "wide", which is binary with 64-bit offsets."""
        version = 7400 if form == "binary" else 7700
        records = self.records(version)
        path.write_bytes(
            as_text(records).encode() if form == "text" else as_binary(records, version)
        )
        return path


def properties(values):
    rows = [
        ("P", [name, "", "", "A", *(value if isinstance(value, tuple) else [value])], [])
        for name, value in values.items()
    ]
    return "Properties70", [], rows


def floats(name, values):
    return name, [np.array(values, np.float64).ravel()], []


def ints(name, values):
    return name, [np.array(values, np.int32).ravel()], []


def layer(kind, values, mapping="ByPolygonVertex", indices=None, name=""):
    """Return a layer of "UV", "Normal", "Color" or "Material"."""
    array = kind if kind == "UV" else f"{kind}s"
    records = [
        ("Name", [name], []),
        ("MappingInformationType", [mapping], []),
        ("ReferenceInformationType", ["Direct" if indices is None else "IndexToDirect"], []),
        (ints if kind == "Material" else floats)(array, values),
    ]
    if indices is not None:
        records.append(ints("NormalsIndex" if kind == "Normal" else f"{kind}Index", indices))
    return f"LayerElement{kind}", [0], records


def png(color):
    Image.new("RGBA", (2, 2), color).save(data := io.BytesIO(), "PNG")
    return data.getvalue()


def as_binary(records, version):
    heading = struct.Struct("<QQQB" if version >= 7500 else "<IIIB")
    data = bytearray(b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", version))

    def write(records):
        for name, values, children in records:
            start, packed = len(data), b"".join(map(_packed, values))
            data.extend(bytes(heading.size) + name.encode() + packed)
            if children:
                write(children)
            heading.pack_into(data, start, len(data), len(values), len(packed), len(name))
        data.extend(bytes(heading.size))

    write(records)
    return bytes(data)


def _packed(value):
    if isinstance(value, np.ndarray):
        code = {"float64": b"d", "float32": b"f", "int32": b"i", "int64": b"l"}[value.dtype.name]
        is_compressed = len(value) > 8
        data = zlib.compress(value.tobytes()) if is_compressed else value.tobytes()
        return code + struct.pack("<III", len(value), is_compressed, len(data)) + data
    if isinstance(value, str):
        data = "\0\1".join(reversed(value.split("::", 1))).encode()
        return b"S" + struct.pack("<I", len(data)) + data
    if isinstance(value, bytes):
        return b"R" + struct.pack("<I", len(value)) + value
    return (
        b"L" + struct.pack("<q", value)
        if isinstance(value, int)
        else b"D" + struct.pack("<d", value)
    )


def as_text(records, indent=""):
    lines = [] if indent else ["; FBX 7.7.0 project file\n"]
    for name, values, children in records:
        if name == "KeyAttrDataFloat":
            values = [values[0].view(np.int32)]
        block = " {\n" + as_text(children, indent + "\t") + indent + "}" if children else ""
        lines.append(f"{indent}{name}: {', '.join(map(_written, values))}{block}\n")
    return "".join(lines)


def _written(value):
    if isinstance(value, np.ndarray):
        return f"*{len(value)} {{\n\ta: {','.join(map(str, value.tolist()))}\n}}"
    if isinstance(value, bytes):
        return "".join(f',\n "{base64.b64encode(it).decode()}"' for it in (value[:30], value[30:]))
    return '"' + value.replace('"', "&quot;") + '"' if isinstance(value, str) else str(value)


def full_model():
    """Return a file with a skin, a blend shape, textures, a take, a light and a camera."""
    file = Fbx(UnitScaleFactor=2.54, **Z_UP)
    hip = file.node("hip", S=(1, 2, 1), RotationActive=1, PreRotation=(0, 0, 30))
    knee = file.node("knee", hip, T=(0, 1, 0), InheritType=2, RotationPivot=(0, 0.5, 0))
    leg = file.node("leg", 0, "Mesh", GeometricRotation=(0, 20, 0))
    layers = (
        layer("Normal", [(0, 0, 1)] * 4, "ByVertice"),
        layer("UV", [(0, 0), (1, 1)], indices=[0, 1, 0, 1, 0, 1]),
        layer("Color", [(1, 0, 0, 1)], "AllSame"),
        layer("Material", [0, 1], "ByPolygon"),
    )
    geometry = file.geometry(leg, *layers, polygons=[(0, 1, 2), (0, 2, 3)])
    paint = file.add("Material", "paint", to=leg, props={"ShininessExponent": 20.0})
    file.texture(paint, "DiffuseColor", "inside.png", png("red"), Scaling=(2, 2, 1))
    file.texture(paint, "TransparentColor", "art.png")
    file.add("Material", "metal", to=leg, props={"Maya|baseColor": (1, 1, 0), "Maya|metalness": 1})
    file.skin(geometry, (hip, {0: 1, 2: 0.5}, (0, 0, 0)), (knee, {2: 0.5, 3: 1}, (0, -1, 0)))
    bulge = file.blend_shape(geometry, "bulge", {50: {1: (0, 0, 1)}, 100: {1: (1, 0, 1)}})
    take = file.take("kick")
    file.animate(take, knee, "Lcl Rotation", "X", {0: 0, 1: 90}, CUBIC)
    file.animate(take, hip, "Lcl Scaling", "Y", {0: 2, 0.5: 1}, STEP)
    file.animate(take, bulge, "DeformPercent", "DeformPercent", {0: 0, 1: 100})
    file.add("NodeAttribute", "", "Light", to=file.node("lamp"), props={"LightType": 2})
    file.add("NodeAttribute", "", "Camera", to=hip, props={"FieldOfView": 50.0})
    return file


OLD_FBX = """; FBX 6.1.0 project file
Objects:  {
  Model: "Model::bone", "Limb" {
    Properties60:  { Property: "Lcl Translation", "Lcl Translation", "A+",0,1,0 }
    Shading: Y
  }
  Model: "Model::Producer Top", "Camera" { Properties60:  { } }
  Model: "Model::flag", "Mesh" {
    Properties60:  { Property: "wave", "Number", "A+",0 }
    Vertices: 0.0,0.0,0.0,1.0,0.0,0.0,
              0.0,1.0,0.0
    PolygonVertexIndex: 0,1,-3
    LayerElementTexture: 0 {
      MappingInformationType: "AllSame"
      TextureId: 0
    }
    Shape: "wave" {
      Indexes: 1
      Vertices: 0,0,1
    }
  }
  Material: "Material::red", "" {
    Properties60:  { Property: "DiffuseColor", "ColorRGB", "",1,0,0 }
  }
  Texture: "Texture::art", "TextureVideoClip" { RelativeFilename: "art.png" }
  Deformer: "Deformer::skin", "Skin" { }
  Deformer: "SubDeformer::tip", "Cluster" {
    Indexes: 2
    Weights: 1
    Transform: 1,0,0,0,0,1,0,0,0,0,1,0,0,-1,0,1
  }
  GlobalSettings:  { Properties60:  { Property: "UnitScaleFactor", "double", "",100 } }
}
Connections:  {
  Connect: "OO", "Model::bone", "Model::Scene"
  Connect: "OO", "Model::flag", "Model::Scene"
  Connect: "OO", "Material::red", "Model::flag"
  Connect: "OO", "Texture::art", "Model::flag"
  Connect: "OO", "Deformer::skin", "Model::flag"
  Connect: "OO", "SubDeformer::tip", "Deformer::skin"
  Connect: "OO", "Model::bone", "SubDeformer::tip"
}
Takes:  {
  Take: "rise" {
    LocalTime: 0,92372316000
    Model: "Model::bone" {
      Channel: "Transform" {
        Channel: "T" {
          Channel: "X" { Default: 0 }
          Channel: "Y" { Key: 0,1,L,46186158000,3,U,s,0,0,n,92372316000,5,C,s }
          Channel: "Z" { Default: 0 }
        }
      }
    }
    Model: "Model::flag" { Channel: "wave" { Key: 0,0,L,92372316000,100,L } }
  }
}
"""
