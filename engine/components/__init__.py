"""Plain, validated data, and the arrays behind it."""

from engine.components.animation import Animator, Morph
from engine.components.camera import Camera, FirstPerson, Flashlight
from engine.components.light import LightComponent, ShadowCaster
from engine.components.material import Material
from engine.components.mesh_ref import MeshRef
from engine.components.name import Name
from engine.components.record import Record
from engine.components.transform import Transform
from engine.components.transforms import Transforms

# In the order in which a scene file lists them.
COMPONENTS: tuple[type[Record], ...] = (
    Name,
    Transform,
    MeshRef,
    Material,
    Animator,
    Morph,
    LightComponent,
    ShadowCaster,
    Camera,
    FirstPerson,
    Flashlight,
)

__all__ = [
    "COMPONENTS",
    "Animator",
    "Camera",
    "FirstPerson",
    "Flashlight",
    "LightComponent",
    "Material",
    "MeshRef",
    "Morph",
    "Name",
    "Record",
    "ShadowCaster",
    "Transform",
    "Transforms",
]
