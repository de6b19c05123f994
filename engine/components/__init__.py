"""Plain, validated data, and the arrays behind it."""

from engine.components.camera import Camera, FirstPerson, Flashlight
from engine.components.light import LightComponent, ShadowCaster
from engine.components.material import Material
from engine.components.mesh_ref import MeshRef
from engine.components.record import Record
from engine.components.transform import Transform
from engine.components.transforms import Transforms

# In the order in which a scene file lists them.
COMPONENTS: tuple[type[Record], ...] = (
    Transform,
    MeshRef,
    Material,
    LightComponent,
    ShadowCaster,
    Camera,
    FirstPerson,
    Flashlight,
)

__all__ = [
    "COMPONENTS",
    "Camera",
    "FirstPerson",
    "Flashlight",
    "LightComponent",
    "Material",
    "MeshRef",
    "Record",
    "ShadowCaster",
    "Transform",
    "Transforms",
]
