"""The parts of a glTF document that Gloam reads, with the specification's types and defaults.

Each class is a glTF object, and each field is one of its properties in snake case.
"""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, field

Index = Annotated[int, Meta(ge=0, lt=2**53)]
Count = Annotated[int, Meta(ge=1, lt=2**53)]
Pair = tuple[float, float]
Triple = tuple[float, float, float]
Quad = tuple[float, float, float, float]
Wrap = Literal[10497, 33071, 33648]

_Item = TypeVar("_Item")


def pick(items: Sequence[_Item], index: int, name: str) -> _Item:
    """Return `items[index]`, or raise a ValueError that names the list if it is too short."""
    if index >= len(items):
        raise ValueError(f"it refers to {name}[{index}], but the file has {len(items)} {name}")
    return items[index]


class Entry(msgspec.Struct, rename="camel", frozen=True):
    """The base of every glTF object. Unknown keys are ignored, as the specification allows."""


class Asset(Entry, frozen=True):
    version: str
    min_version: str = "2.0"


class Buffer(Entry, frozen=True):
    byte_length: Index
    uri: str | None = None


class Meshopt(Entry, frozen=True):
    buffer: Index
    byte_length: Index
    byte_stride: Annotated[int, Meta(ge=1, le=256)]
    count: Count
    mode: Literal["ATTRIBUTES", "TRIANGLES", "INDICES"]
    byte_offset: Index = 0
    filter: Literal["NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR"] = "NONE"


class BufferViewExtensions(Entry, frozen=True):
    ext: Meshopt | None = field(default=None, name="EXT_meshopt_compression")
    khr: Meshopt | None = field(default=None, name="KHR_meshopt_compression")

    @property
    def meshopt(self) -> Meshopt | None:
        return self.khr or self.ext


class BufferView(Entry, frozen=True):
    buffer: Index
    byte_length: Index
    byte_offset: Index = 0
    byte_stride: Index = 0
    extensions: BufferViewExtensions = BufferViewExtensions()


class SparsePart(Entry, frozen=True):
    buffer_view: Index
    byte_offset: Index = 0
    component_type: Literal[5121, 5123, 5125] = 5125


class Sparse(Entry, frozen=True):
    count: Count
    indices: SparsePart
    values: SparsePart


class Accessor(Entry, frozen=True):
    component_type: Literal[5120, 5121, 5122, 5123, 5125, 5126]
    count: Index
    type: Literal["SCALAR", "VEC2", "VEC3", "VEC4", "MAT2", "MAT3", "MAT4"]
    buffer_view: Index | None = None
    byte_offset: Index = 0
    normalized: bool = False
    sparse: Sparse | None = None


class Image(Entry, frozen=True):
    uri: str | None = None
    buffer_view: Index | None = None


class Sampler(Entry, frozen=True):
    mag_filter: Literal[9728, 9729] = 9729
    min_filter: Literal[9728, 9729, 9984, 9985, 9986, 9987] = 9987
    wrap_s: Wrap = 10497
    wrap_t: Wrap = 10497


class Source(Entry, frozen=True):
    source: Index | None = None


class TextureExtensions(Entry, frozen=True):
    webp: Source = field(default=Source(), name="EXT_texture_webp")
    basisu: Source = field(default=Source(), name="KHR_texture_basisu")


class Texture(Source, frozen=True):
    sampler: Index | None = None
    extensions: TextureExtensions = TextureExtensions()


class TextureTransform(Entry, frozen=True):
    offset: Pair = (0, 0)
    rotation: float = 0
    scale: Pair = (1, 1)
    tex_coord: Index | None = None


class TextureUseExtensions(Entry, frozen=True):
    transform: TextureTransform = field(default=TextureTransform(), name="KHR_texture_transform")


class TextureUse(Entry, frozen=True):
    index: Index
    tex_coord: Index = 0
    scale: float = 1  # of a normal map
    strength: float = 1  # of an occlusion map
    extensions: TextureUseExtensions = TextureUseExtensions()


class MetallicRoughness(Entry, frozen=True):
    base_color_factor: Quad = (1, 1, 1, 1)
    base_color_texture: TextureUse | None = None
    metallic_factor: float = 1
    roughness_factor: float = 1
    metallic_roughness_texture: TextureUse | None = None


class Emission(Entry, frozen=True):
    emissive_strength: float = 1


class SpecularGlossiness(Entry, frozen=True):
    diffuse_factor: Quad = (1, 1, 1, 1)
    diffuse_texture: TextureUse | None = None
    specular_factor: Triple = (1, 1, 1)
    glossiness_factor: float = 1
    specular_glossiness_texture: TextureUse | None = None


class Transmission(Entry, frozen=True):
    transmission_factor: float = 0
    transmission_texture: TextureUse | None = None


class Ior(Entry, frozen=True):
    ior: float = 1.5


class Volume(Entry, frozen=True):
    thickness_factor: float = 0
    thickness_texture: TextureUse | None = None
    attenuation_distance: float | None = None
    attenuation_color: Triple = (1, 1, 1)


class Specular(Entry, frozen=True):
    specular_factor: float = 1
    specular_texture: TextureUse | None = None
    specular_color_factor: Triple = (1, 1, 1)
    specular_color_texture: TextureUse | None = None


class Clearcoat(Entry, frozen=True):
    clearcoat_factor: float = 0
    clearcoat_texture: TextureUse | None = None
    clearcoat_roughness_factor: float = 0
    clearcoat_roughness_texture: TextureUse | None = None
    clearcoat_normal_texture: TextureUse | None = None


class Sheen(Entry, frozen=True):
    sheen_color_factor: Triple = (0, 0, 0)
    sheen_color_texture: TextureUse | None = None
    sheen_roughness_factor: float = 0
    sheen_roughness_texture: TextureUse | None = None


class MaterialExtensions(Entry, frozen=True):
    unlit: Entry | None = field(default=None, name="KHR_materials_unlit")
    emission: Emission = field(default=Emission(), name="KHR_materials_emissive_strength")
    glossy: SpecularGlossiness | None = field(
        default=None, name="KHR_materials_pbrSpecularGlossiness"
    )
    transmission: Transmission = field(default=Transmission(), name="KHR_materials_transmission")
    ior: Ior = field(default=Ior(), name="KHR_materials_ior")
    volume: Volume = field(default=Volume(), name="KHR_materials_volume")
    specular: Specular = field(default=Specular(), name="KHR_materials_specular")
    clearcoat: Clearcoat = field(default=Clearcoat(), name="KHR_materials_clearcoat")
    sheen: Sheen | None = field(default=None, name="KHR_materials_sheen")


class Material(Entry, frozen=True):
    pbr_metallic_roughness: MetallicRoughness = MetallicRoughness()
    normal_texture: TextureUse | None = None
    occlusion_texture: TextureUse | None = None
    emissive_texture: TextureUse | None = None
    emissive_factor: Triple = (0, 0, 0)
    alpha_mode: Literal["OPAQUE", "MASK", "BLEND"] = "OPAQUE"
    alpha_cutoff: float = 0.5
    double_sided: bool = False
    extensions: MaterialExtensions = MaterialExtensions()


class Draco(Entry, frozen=True):
    buffer_view: Index
    attributes: dict[str, Annotated[int, Meta(ge=0, lt=2**31)]]


class PrimitiveExtensions(Entry, frozen=True):
    draco: Draco | None = field(default=None, name="KHR_draco_mesh_compression")


class Primitive(Entry, frozen=True):
    attributes: dict[str, Index]
    indices: Index | None = None
    material: Index | None = None
    mode: Literal[0, 1, 2, 3, 4, 5, 6] = 4
    targets: tuple[dict[str, Index], ...] = ()
    extensions: PrimitiveExtensions = PrimitiveExtensions()


class Mesh(Entry, frozen=True):
    primitives: tuple[Primitive, ...]
    weights: tuple[float, ...] = ()
    extras: Any = None  # by convention, morph target names are in its "targetNames"


class Lens(Entry, frozen=True):
    """The fields of a perspective camera, or of an orthographic one."""

    znear: float
    zfar: float | None = None
    yfov: float = 1
    ymag: float = 1


class Camera(Entry, frozen=True):
    type: Literal["perspective", "orthographic"]
    perspective: Lens | None = None
    orthographic: Lens | None = None


class Cone(Entry, frozen=True):
    inner_cone_angle: float = 0
    outer_cone_angle: float = 0.7853981633974483


class Light(Entry, frozen=True):
    type: Literal["directional", "point", "spot"]
    color: Triple = (1, 1, 1)
    intensity: float = 1
    range: float | None = None
    spot: Cone = Cone()


class Punctual(Entry, frozen=True):
    """KHR_lights_punctual: the document's list of `lights`, or a node's `light` index."""

    lights: tuple[Light, ...] = ()
    light: Index | None = None


class LightExtensions(Entry, frozen=True):
    punctual: Punctual = field(default=Punctual(), name="KHR_lights_punctual")


class Instancing(Entry, frozen=True):
    attributes: dict[str, Index] = {}


class NodeExtensions(LightExtensions, frozen=True):
    instancing: Instancing | None = field(default=None, name="EXT_mesh_gpu_instancing")


class Node(Entry, frozen=True):
    name: str = ""
    children: tuple[Index, ...] = ()
    matrix: Annotated[tuple[float, ...], Meta(min_length=16, max_length=16)] | None = None
    translation: Triple = (0, 0, 0)
    rotation: Quad = (0, 0, 0, 1)
    scale: Triple = (1, 1, 1)
    mesh: Index | None = None
    skin: Index | None = None
    camera: Index | None = None
    weights: tuple[float, ...] = ()
    extensions: NodeExtensions = NodeExtensions()


class Scene(Entry, frozen=True):
    nodes: tuple[Index, ...] = ()


class Skin(Entry, frozen=True):
    joints: Annotated[tuple[Index, ...], Meta(min_length=1)]
    inverse_bind_matrices: Index | None = None


class Pointer(Entry, frozen=True):
    pointer: str


class TargetExtensions(Entry, frozen=True):
    pointer: Pointer | None = field(default=None, name="KHR_animation_pointer")


class ChannelTarget(Entry, frozen=True):
    path: str
    node: Index | None = None
    extensions: TargetExtensions = TargetExtensions()


class Channel(Entry, frozen=True):
    sampler: Index
    target: ChannelTarget


class Keys(Entry, frozen=True):
    input: Index
    output: Index
    interpolation: Literal["STEP", "LINEAR", "CUBICSPLINE"] = "LINEAR"


class Animation(Entry, frozen=True):
    channels: tuple[Channel, ...] = ()
    samplers: tuple[Keys, ...] = ()
    name: str = ""


class Header(Entry, frozen=True):
    asset: Asset


class Document(Header, frozen=True):
    extensions_required: tuple[str, ...] = ()
    extensions_used: tuple[str, ...] = ()
    buffers: tuple[Buffer, ...] = ()
    buffer_views: tuple[BufferView, ...] = ()
    accessors: tuple[Accessor, ...] = ()
    images: tuple[Image, ...] = ()
    samplers: tuple[Sampler, ...] = ()
    textures: tuple[Texture, ...] = ()
    materials: tuple[Material, ...] = ()
    meshes: tuple[Mesh, ...] = ()
    cameras: tuple[Camera, ...] = ()
    nodes: tuple[Node, ...] = ()
    skins: tuple[Skin, ...] = ()
    animations: tuple[Animation, ...] = ()
    scenes: tuple[Scene, ...] = ()
    scene: Index | None = None
    extensions: LightExtensions = LightExtensions()
