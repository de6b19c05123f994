"""Gloam: a 3D game engine in which every light casts a shadow.

What this module and `engine.testing` export is public. Everything else is private.
"""

from engine.app import App
from engine.components import (
    Animator,
    Camera,
    FirstPerson,
    Flashlight,
    LightComponent,
    Material,
    MeshRef,
    Morph,
    Name,
    ShadowCaster,
    Transform,
    Transforms,
)
from engine.errors import GloamError, GloamWarning
from engine.resources.mesh import Mesh
from engine.resources.texture_map import TextureMap
from engine.settings import Settings

__all__ = [
    "Animator",
    "App",
    "Camera",
    "FirstPerson",
    "Flashlight",
    "GloamError",
    "GloamWarning",
    "LightComponent",
    "Material",
    "Mesh",
    "MeshRef",
    "Morph",
    "Name",
    "Settings",
    "ShadowCaster",
    "TextureMap",
    "Transform",
    "Transforms",
]
