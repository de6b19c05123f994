"""Reads glTF 2.0 models, from .gltf or .glb files."""

from engine.components.model import Model
from engine.loaders.gltf.accessors import Accessors
from engine.loaders.gltf.animations import read_clips
from engine.loaders.gltf.container import Container
from engine.loaders.gltf.hierarchy import NodeHierarchy
from engine.loaders.gltf.size_limits import check_size_limits
from engine.loaders.load_context import LoadContext

_EXTENSIONS = (
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_clearcoat",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_texture_basisu",
    "KHR_texture_transform",
)


def read_gltf(context: LoadContext) -> Model:
    """Return the model in a .gltf or .glb file."""
    container = Container(context.path, context.confinement)
    document = container.document
    if needed := [name for name in document.extensions_required if name not in _EXTENSIONS]:
        raise ValueError(f"it requires {', '.join(needed)}, which Gloam lacks: export it without")
    if unused := [name for name in document.extensions_used if name not in _EXTENSIONS]:
        context.warn(f"it is drawn without {', '.join(unused)}, which Gloam lacks")
    check_size_limits(document)
    accessors = Accessors(container)
    hierarchy = NodeHierarchy(container, accessors, context)
    return Model(
        context.path,
        hierarchy.parts,
        read_clips(document, accessors, hierarchy, context),
        hierarchy.counts,
    )
