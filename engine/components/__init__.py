"""Defines the components: validated fields, stored in numpy tables that the systems read."""

from engine.components.animation import AnimationLayer, Animator, Morph
from engine.components.billboards import Label, Sprite
from engine.components.camera import Camera, FirstPerson, Flashlight
from engine.components.hud import Crosshair, HudBar, HudBox, HudImage, HudText
from engine.components.hud_controls import HudButton, HudChoice, HudEntry, HudSlider, HudToggle
from engine.components.joint import Joint
from engine.components.light import LightComponent, ShadowCaster
from engine.components.material import Material
from engine.components.mesh_ref import MeshRef
from engine.components.name import Name, Tags
from engine.components.nav_agent import NavAgent
from engine.components.particles import Particles
from engine.components.physics import Character, Collider, RigidBody
from engine.components.record import Record
from engine.components.script import Script
from engine.components.sound import Sound
from engine.components.third_person import ThirdPerson
from engine.components.transform import Transform
from engine.components.transforms import Transforms
from engine.components.transient import Transient

# In the order in which a scene file lists them.
COMPONENTS: tuple[type[Record], ...] = (
    Name,
    Tags,
    Transient,
    Transform,
    MeshRef,
    Material,
    Sprite,
    Label,
    Particles,
    Animator,
    AnimationLayer,
    Morph,
    LightComponent,
    ShadowCaster,
    Camera,
    FirstPerson,
    ThirdPerson,
    Flashlight,
    Collider,
    RigidBody,
    Character,
    NavAgent,
    Joint,
    Sound,
    HudBox,
    HudImage,
    HudBar,
    HudButton,
    HudSlider,
    HudToggle,
    HudChoice,
    HudEntry,
    HudText,
    Crosshair,
)

__all__ = [
    "COMPONENTS",
    "AnimationLayer",
    "Animator",
    "Camera",
    "Character",
    "Collider",
    "Crosshair",
    "FirstPerson",
    "Flashlight",
    "HudBar",
    "HudBox",
    "HudButton",
    "HudChoice",
    "HudEntry",
    "HudImage",
    "HudSlider",
    "HudText",
    "HudToggle",
    "Joint",
    "Label",
    "LightComponent",
    "Material",
    "MeshRef",
    "Morph",
    "Name",
    "NavAgent",
    "Particles",
    "Record",
    "RigidBody",
    "Script",
    "ShadowCaster",
    "Sound",
    "Sprite",
    "Tags",
    "ThirdPerson",
    "Transform",
    "Transforms",
    "Transient",
]
