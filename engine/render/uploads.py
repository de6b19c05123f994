"""The GPU's copies of meshes and pictures: made on first use, freed after the original."""

import weakref
from itertools import product

import numpy as np
from PIL import Image

from engine.errors import GraphicsError
from engine.gpu.buffers import InstancedMesh
from engine.gpu.device import Device
from engine.gpu.textures import RGBA8, SRGBA8, Texture
from engine.resources.mesh import Mesh, bulges
from engine.resources.outline import outline_of
from engine.resources.picture import Picture
from engine.resources.resource import Resource

_LARGEST_COOKIE = 1024
_BOTH = (False, True)


class Uploads:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._meshes: dict[tuple[int, bool, bool], InstancedMesh] = {}
        self._solid: dict[int, bool] = {}
        self._textures: dict[tuple[int, bool], Texture] = {}
        self._cookies: tuple[object, Texture | None] = (None, None)
        self._watched: dict[int, weakref.ref[Resource]] = {}
        # The collector may strike while another context is current, so it only leaves a note.
        self._dead: list[int] = []

    def mesh(self, mesh: Mesh, *, shape_only: bool, packed: bool = False) -> InstancedMesh:
        key = (mesh.serial, shape_only, packed)
        if key not in self._meshes:
            if shape_only:
                outline = outline_of(mesh)
                self._solid[mesh.serial] = outline.is_solid
                attributes, triangles = [outline.positions], outline.triangles
            else:
                attributes = [mesh.positions, mesh.normals, mesh.uvs, bulges(mesh)[:, None]]
                triangles = mesh.indices
            self._meshes[key] = InstancedMesh(self._device, attributes, triangles, packed=packed)
            self._watch(mesh)
        return self._meshes[key]

    def is_solid(self, mesh: Mesh) -> bool:
        if mesh.serial not in self._solid:
            self.mesh(mesh, shape_only=True)
        return self._solid[mesh.serial]

    def texture(self, picture: Picture | None, *, linear: bool) -> Texture | None:
        if picture is None:
            return None
        key = (picture.serial, linear)
        if key not in self._textures:
            size, form = picture.pixels.shape[1::-1], SRGBA8 if linear else RGBA8
            texture = Texture(self._device, size, form, picture.pixels)
            self._textures[key] = texture.mipmapped(repeat=True)
            self._watch(picture)
        return self._textures[key]

    def cookies(self, pictures: tuple[Picture, ...], *, linear: bool) -> Texture | None:
        """The pictures as layers of one texture, since a shader cannot pick among textures."""
        key, (held_key, held) = ([picture.serial for picture in pictures], linear), self._cookies
        if key != held_key:
            self._cookies = key, self._layered(pictures, linear) if pictures else None
            if held:
                held.delete()
        return self._cookies[1]

    def free_unused(self) -> None:
        while self._dead:
            serial = self._dead.pop()
            del self._watched[serial]
            textures = [self._textures.pop((serial, linear), None) for linear in _BOTH]
            meshes = [self._meshes.pop(key, None) for key in product([serial], _BOTH, _BOTH)]
            self._solid.pop(serial, None)
            for copy in (*meshes, *textures):
                if copy:
                    copy.delete()

    def _watch(self, resource: Resource) -> None:
        serial, dead = resource.serial, self._dead
        self._watched[serial] = weakref.ref(resource, lambda _: dead.append(serial))

    def _layered(self, pictures: tuple[Picture, ...], linear: bool) -> Texture:
        most = self._device.driver.most_layers
        if len(pictures) > most:
            raise GraphicsError(
                f"the lights use {len(pictures)} different cookies, but this driver holds {most}"
            )
        side = min(max(max(picture.pixels.shape[:2]) for picture in pictures), _LARGEST_COOKIE)
        images = (Image.fromarray(picture.pixels).resize((side, side)) for picture in pictures)
        layers = np.stack([np.asarray(image) for image in images])
        texture = Texture(
            self._device, (side, side, len(layers)), SRGBA8 if linear else RGBA8, layers
        )
        return texture.mipmapped(repeat=False)
