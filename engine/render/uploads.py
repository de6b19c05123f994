"""The GPU's copies of meshes and pictures: made on first use, freed after the original."""

import weakref
from typing import Any

import numpy as np
from PIL import Image

from engine.core.errors import GraphicsError
from engine.gpu.buffers import InstancedMesh
from engine.gpu.data_textures import DataTexture
from engine.gpu.device import Device
from engine.gpu.textures import RGBA8, RGBA16F, SRGBA8, Texture
from engine.lighting.reflectance import SIDE, reflectance_table
from engine.maths.arrays import Floats
from engine.render.lines import line_ends, line_quads
from engine.resources.deforming import DeformingMesh
from engine.resources.image_data import ImageData
from engine.resources.mesh import Mesh, bulges
from engine.resources.resource import Resource, serial_of
from engine.resources.shadow_mesh import outline_of
from engine.resources.sky import Gradient, blurred

_LARGEST_COOKIE, _SMALL_COOKIE = 1024, 128


class Uploads:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._copies: dict[int, dict[object, Any]] = {}  # by resource, then by its form
        self._solid: dict[int, bool] = {}
        self._cookies: tuple[object, Texture | None] = (None, None)
        self._watched: dict[int, weakref.ref[Resource]] = {}
        # The collector may strike while another context is current, so it only leaves a note.
        self._dead: list[int] = []

    def mesh(self, mesh: Mesh, *, shape_only: bool) -> InstancedMesh:
        shape_only = shape_only and is_rigid(mesh)
        copies: dict[object, InstancedMesh] = self._copies_of(mesh)
        if shape_only not in copies:
            if shape_only:
                outline = outline_of(mesh)
                self._solid[serial_of(mesh)] = outline.is_solid
                attributes, elements = {"position": outline.positions}, outline.triangles
            else:
                attributes, elements = _attributes(mesh), mesh.indices
            if mesh.mode == "lines":
                attributes, elements = line_quads(attributes, elements)
            copies[shape_only] = InstancedMesh(self._device, attributes, elements)
        return copies[shape_only]

    def is_solid(self, mesh: Mesh) -> bool:
        if serial_of(mesh) not in self._solid:
            self.mesh(mesh, shape_only=True)
        return self._solid.get(serial_of(mesh), False)

    def targets(self, mesh: Mesh, changes: Floats) -> Texture:
        """A mesh's morph targets."""
        copies: dict[object, DataTexture] = self._copies_of(mesh)
        if "targets" not in copies:
            copies["targets"] = DataTexture(self._device, copies=1)
            copies["targets"].upload(np.pad(changes.reshape(-1, 3), ((0, 0), (0, 1))))
        return copies["targets"].texture

    def line_ends(self, mesh: Mesh) -> Texture:
        copies: dict[object, DataTexture] = self._copies_of(mesh)
        if "line ends" not in copies:
            copies["line ends"] = DataTexture(self._device, copies=1)
            copies["line ends"].upload(line_ends(mesh))
        return copies["line ends"].texture

    def texture(self, picture: ImageData | Gradient, *, srgb: bool) -> Texture:
        copies: dict[object, Texture] = self._copies_of(picture)
        if srgb not in copies:
            pixels, form = (
                (_half_floats(picture.light), RGBA16F)
                if isinstance(picture, Gradient)
                else (picture.pixels, SRGBA8 if srgb else RGBA8)
            )
            copies[srgb] = Texture(self._device, pixels.shape[1::-1], form, pixels).mipmapped()
        return copies[srgb]

    def ambient_layers(self, sky: ImageData | Gradient | None) -> Texture:
        """As shaders/sky.glsl reads them."""
        copies: dict[object, Texture] = (
            self._copies_of(sky) if sky else self._copies.setdefault(0, {})
        )
        if "layers" not in copies:
            blurs = blurred(sky) if sky else np.zeros((0, SIDE, SIDE, 3))
            layers = _half_floats(np.pad(blurs, ((1, 0), (0, 0), (0, 0), (0, 0))))
            layers[0, :SIDE, :SIDE, :2] = reflectance_table()
            copies["layers"] = Texture(self._device, layers.shape[2::-1], RGBA16F, layers)
        return copies["layers"]

    def cookies(
        self, pictures: tuple[ImageData, ...], *, linear: bool, small: bool
    ) -> Texture | None:
        """The pictures as layers of one texture, since a shader cannot pick among textures."""
        largest, (held_key, held) = _SMALL_COOKIE if small else _LARGEST_COOKIE, self._cookies
        if (key := ([serial_of(picture) for picture in pictures], linear, largest)) != held_key:
            self._cookies = key, self._layered(pictures, linear, largest) if pictures else None
            if held:
                held.delete()
        return self._cookies[1]

    def free_unused(self) -> None:
        while self._dead:
            serial = self._dead.pop()
            del self._watched[serial]
            self._solid.pop(serial, None)
            for copy in self._copies.pop(serial).values():
                copy.delete()

    def _copies_of(self, resource: Resource) -> dict[object, Any]:
        serial, dead = serial_of(resource), self._dead
        if serial not in self._copies:
            self._copies[serial] = {}
            self._watched[serial] = weakref.ref(resource, lambda _: dead.append(serial))
        return self._copies[serial]

    def _layered(self, pictures: tuple[ImageData, ...], linear: bool, largest: int) -> Texture:
        most = self._device.driver.most_layers
        if len(pictures) > most:
            raise GraphicsError(
                f"the lights use {len(pictures)} different cookies, but this driver holds {most}"
            )
        side = min(max(max(picture.size) for picture in pictures), largest)
        images = (Image.fromarray(picture.pixels).resize((side, side)) for picture in pictures)
        layers = np.stack([np.asarray(image) for image in images])
        texture = Texture(
            self._device, (side, side, len(layers)), SRGBA8 if linear else RGBA8, layers
        )
        return texture.mipmapped()


def is_rigid(mesh: Mesh) -> bool:
    """Whether it is triangles that keep their shape."""
    return mesh.mode == "triangles" and not isinstance(mesh, DeformingMesh)


def _attributes(mesh: Mesh) -> dict[str, Floats]:
    arrays: dict[str, Any] = {
        "position": mesh.positions,
        "normal": mesh.normals,
        "uv": mesh.uvs,
        "bulge": bulges(mesh)[:, None],
        "second_uv": mesh.second_uvs,
        "tangent": mesh.tangents,
        "color": mesh.colors,  # GL fills in an alpha of 1
    }
    if isinstance(mesh, DeformingMesh):
        for name, values in (("joints", mesh.joints), ("joint_weights", mesh.joint_weights)):
            if values is not None:
                arrays[name], arrays[f"more_{name}"] = values[:, :4], values[:, 4:]
    return {name: values for name, values in arrays.items() if values is not None and values.size}


def _half_floats(colors: Floats) -> Floats:
    return np.concatenate([colors, np.ones_like(colors[..., :1])], axis=-1, dtype=np.float16)
