"""Gloam is a 3D game engine in which every light casts a shadow.

What this module and `engine.testing` export is public. Everything else is private.
"""

from pathlib import Path

from engine.app.app import App
from engine.app.menu.pause_menu import PauseMenu
from engine.components import (
    AnimationLayer,
    Animator,
    Camera,
    Character,
    Collider,
    Crosshair,
    FirstPerson,
    Flashlight,
    HudBar,
    HudBox,
    HudButton,
    HudChoice,
    HudEntry,
    HudImage,
    HudSlider,
    HudText,
    HudToggle,
    Joint,
    Label,
    LightComponent,
    Material,
    MeshRef,
    Morph,
    Name,
    NavAgent,
    Particles,
    RigidBody,
    Script,
    ShadowCaster,
    Sound,
    Sprite,
    Tags,
    ThirdPerson,
    Transform,
    Transforms,
    Transient,
    model,
)
from engine.components.settings import Settings
from engine.components.transform import turned
from engine.components.vector import Vector
from engine.core.errors import GloamError, GloamWarning
from engine.extract.frame import View
from engine.loaders.scene.hints import Entity
from engine.physics.hit import Hit
from engine.render.pass_context import PassContext
from engine.render.render_pass import RenderPass
from engine.render.slots import TextureSlot
from engine.resources.mesh import Mesh
from engine.resources.render_texture import RenderTexture
from engine.resources.terrain import Terrain
from engine.resources.texture_map import TextureMap
from engine.scripting.post_effects import PostEffect
from engine.scripting.recording import Recording
from engine.scripting.tasks import Task
from engine.world.illumination import Illumination


def _read_model(path: Path) -> model.Model:
    from engine.loaders.models import read_model  # most games start without the model readers

    return read_model(path)


model.read = _read_model

__all__ = [
    "AnimationLayer",
    "Animator",
    "App",
    "Camera",
    "Character",
    "Collider",
    "Crosshair",
    "Entity",
    "FirstPerson",
    "Flashlight",
    "GloamError",
    "GloamWarning",
    "Hit",
    "HudBar",
    "HudBox",
    "HudButton",
    "HudChoice",
    "HudEntry",
    "HudImage",
    "HudSlider",
    "HudText",
    "HudToggle",
    "Illumination",
    "Joint",
    "Label",
    "LightComponent",
    "Material",
    "Mesh",
    "MeshRef",
    "Morph",
    "Name",
    "NavAgent",
    "Particles",
    "PassContext",
    "PauseMenu",
    "PostEffect",
    "Recording",
    "RenderPass",
    "RenderTexture",
    "RigidBody",
    "Script",
    "Settings",
    "ShadowCaster",
    "Sound",
    "Sprite",
    "Tags",
    "Task",
    "Terrain",
    "TextureMap",
    "TextureSlot",
    "ThirdPerson",
    "Transform",
    "Transforms",
    "Transient",
    "Vector",
    "View",
    "turned",
]
