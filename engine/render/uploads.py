"""Uploads meshes and images to the GPU, and frees those copies."""

import weakref
from typing import Any

import numpy as np
from PIL import Image

from engine.core.errors import GraphicsError
from engine.gpu.buffers import InstancedMesh, MultiMesh
from engine.gpu.data_textures import DataTexture
from engine.gpu.device import Device
from engine.gpu.targets import Layer
from engine.gpu.textures import RGBA8, RGBA16F, RGBA32F, SRGBA8, Texture
from engine.lighting.reflectance import SIDE, reflectance_table, sheen_table
from engine.maths.arrays import Floats, Mask
from engine.render.drawn_texture import DrawnTexture
from engine.render.lines import line_ends, line_quads
from engine.render.map_array import MapArray, Source
from engine.resources.deforming import DeformingMesh
from engine.resources.float_image import FloatImage
from engine.resources.image_data import ImageData
from engine.resources.merged_mesh import MergedMesh
from engine.resources.mesh import Mesh, bulges
from engine.resources.panorama import Panorama
from engine.resources.render_texture import RenderTexture
from engine.resources.resource import Resource, serial_of
from engine.resources.shadow_mesh import shadow_mesh_of
from engine.resources.sky import Gradient, Sky, blurred
from engine.resources.texture_map import Picture

_LARGEST_COOKIE = 1024


class Uploads:
    """Uploads a resource when it is first used, and frees the copy after the original is gone."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._copies: dict[int, dict[object, Any]] = {}  # by resource, then by its form
        self._closed: dict[int, bool] = {}
        self._closed_parts: dict[int, Mask] = {}
        self._cookies: tuple[object, Texture | None] = (None, None)
        self._cookie_versions: dict[int, int] = {}  # by layer, of the RenderTextures in them
        self._arrays: dict[tuple[tuple[int, bool], ...], MapArray] = {}  # by their layers
        self._watched: dict[int, weakref.ref[Resource]] = {}
        # Garbage collection may run while another context is current, so it only adds to this list.
        self._dead: list[int] = []

    def mesh(self, mesh: Mesh, *, shape_only: bool) -> InstancedMesh:
        """Return a mesh's buffers. With `shape_only`, a rigid mesh has only its positions."""
        shape_only = shape_only and is_rigid(mesh)
        copies: dict[object, InstancedMesh] = self._copies_of(mesh)
        if shape_only not in copies:
            if shape_only:
                shadow_mesh = shadow_mesh_of(mesh)
                self._closed[serial_of(mesh)] = shadow_mesh.is_solid
                attributes, elements = {"position": shadow_mesh.positions}, shadow_mesh.triangles
            else:
                attributes, elements = _attributes(mesh), mesh.indices
            if mesh.mode == "lines":
                attributes, elements = line_quads(attributes, elements)
            copies[shape_only] = InstancedMesh(self._device, attributes, elements)
        return copies[shape_only]

    def is_closed(self, mesh: Mesh) -> bool:
        """Return whether a rigid mesh encloses a volume, so that its back faces are hidden."""
        if serial_of(mesh) not in self._closed:
            self.mesh(mesh, shape_only=True)
        return self._closed.get(serial_of(mesh), False)

    def merged(self, mesh: MergedMesh, *, shape_only: bool) -> MultiMesh:
        """Return a merged mesh's buffers. With `shape_only`, they have only its positions."""
        copies: dict[object, MultiMesh] = self._copies_of(mesh)
        if shape_only not in copies:
            if shape_only:
                positions, triangles, vertex_counts, counts, closed = mesh.joined_shapes()
                attributes, self._closed_parts[serial_of(mesh)] = {"position": positions}, closed
            else:
                whole, vertex_counts, counts = mesh.joined()
                attributes, triangles = _attributes(whole), whole.indices
            slots = mesh.slots.repeat(vertex_counts)
            copies[shape_only] = MultiMesh(self._device, attributes, triangles, slots, counts)
        return copies[shape_only]

    def closed_parts(self, mesh: MergedMesh) -> Mask:
        """Return what `is_closed` does, for each part of a merged mesh."""
        self.merged(mesh, shape_only=True)
        return self._closed_parts[serial_of(mesh)]

    def targets(self, mesh: Mesh, deltas: Floats) -> Texture:
        """Return the data texture of a mesh's morph targets."""
        copies: dict[object, DataTexture] = self._copies_of(mesh)
        if "targets" not in copies:
            copies["targets"] = DataTexture(self._device, copies=1)
            copies["targets"].upload(np.pad(deltas.reshape(-1, 3), ((0, 0), (0, 1))))
        return copies["targets"].texture

    def line_ends(self, mesh: Mesh) -> Texture:
        """Return the data texture of a line mesh's ends: see lines.py."""
        copies: dict[object, DataTexture] = self._copies_of(mesh)
        if "line ends" not in copies:
            copies["line ends"] = DataTexture(self._device, copies=1)
            copies["line ends"].upload(line_ends(mesh))
        return copies["line ends"].texture

    def texture(self, image: Sky | Picture, *, srgb: bool) -> Texture:
        """Return an image's mipmapped texture. With `srgb`, reading it gives linear colours."""
        if isinstance(image, RenderTexture):
            return self.drawn(image).light if srgb else self.drawn(image).picture
        copies: dict[object, Texture] = self._copies_of(image)
        if srgb in copies:
            return copies[srgb]
        if isinstance(image, Panorama):
            texture = Texture(
                self._device, image.light.shape[1::-1], RGBA16F, _half_floats(image.light)
            )
            copies[srgb] = texture.with_levels(map(_half_floats, image.mip_levels()))
        else:
            pixels, form = (
                (_half_floats(image.light), RGBA16F)
                if isinstance(image, Gradient)
                else (image.pixels, SRGBA8 if srgb else RGBA8)
            )
            copies[srgb] = Texture(self._device, pixels.shape[-2::-1], form, pixels).mipmapped()
        return copies[srgb]

    def param_texture(self, image: Picture) -> Texture:
        """Return the mipmapped texture that gives a game's shader an image's values as they are."""
        if not isinstance(image, FloatImage):
            return self.texture(image, srgb=False)
        copies: dict[object, Texture] = self._copies_of(image)
        if "floats" not in copies:
            copies["floats"] = Texture(self._device, image.size, RGBA32F, image.floats).mipmapped()
        return copies["floats"]

    def map_array(self, sources: list[Source]) -> Texture:
        """Return the array texture that has these layers. It goes when any of its pictures does."""
        key = tuple((serial_of(picture), is_nearest) for picture, is_nearest in sources)
        if key not in self._arrays:
            self._arrays[key] = MapArray(self._device, sources, self.drawn)
            for picture, _ in sources:
                self._copies_of(picture)
        return self._arrays[key].texture

    def refresh_map_arrays(self) -> None:
        """Copy what cameras have drawn into the arrays. It may bind another framebuffer."""
        for array in self._arrays.values():
            array.refresh()

    def drawn(self, image: RenderTexture) -> DrawnTexture:
        """Return the textures that hold what cameras have drawn into a RenderTexture."""
        copies: dict[object, DrawnTexture] = self._copies_of(image)
        if "drawn" not in copies:
            copies["drawn"] = DrawnTexture(self._device, image.size)
        return copies["drawn"]

    def render_textures(self) -> list[RenderTexture]:
        """Return the RenderTextures that have been drawn or shown."""
        resources = (reference() for reference in self._watched.values())
        return [it for it in resources if isinstance(it, RenderTexture)]

    def ambient_layers(self, sky: Sky | None) -> Texture:
        """Return the array texture of shaders/sky.glsl: the DFG table, then the sky's blurs."""
        copies: dict[object, Texture] = (
            self._copies_of(sky) if sky else self._copies.setdefault(0, {})
        )
        if "layers" not in copies:
            blurs = blurred(sky) if sky else np.zeros((0, SIDE, SIDE, 3))
            layers = _half_floats(np.pad(blurs, ((1, 0), (0, 0), (0, 0), (0, 0))))
            layers[0, :SIDE, :SIDE, :2] = reflectance_table()
            layers[0, :SIDE, :SIDE, 2] = sheen_table()
            copies["layers"] = Texture(self._device, layers.shape[2::-1], RGBA16F, layers)
        return copies["layers"]

    def cookies(self, images: tuple[Picture, ...], *, linear: bool) -> Texture | None:
        """Return the cookies as layers of one texture, since a shader cannot index samplers."""
        current_key, current = self._cookies
        if (key := ([*map(serial_of, images)], linear)) != current_key:
            self._cookies = key, self._layered(images, linear, _LARGEST_COOKIE) if images else None
            if current:
                current.delete()
            self._cookie_versions = {}
        if texture := self._cookies[1]:
            self._copy_drawn_cookies(images, texture)
        return texture

    def free_unused(self) -> None:
        """Delete the copies of the resources that have been garbage collected."""
        while self._dead:
            serial = self._dead.pop()
            del self._watched[serial]
            self._closed.pop(serial, None)
            self._closed_parts.pop(serial, None)
            for key in [key for key in self._arrays if serial in dict(key)]:
                self._arrays.pop(key).delete()
            for copy in self._copies.pop(serial).values():
                copy.delete()

    def _copies_of(self, resource: Resource) -> dict[object, Any]:
        serial, dead = serial_of(resource), self._dead
        if serial not in self._copies:
            self._copies[serial] = {}
            self._watched[serial] = weakref.ref(resource, lambda _: dead.append(serial))
        return self._copies[serial]

    def _copy_drawn_cookies(self, images: tuple[Picture, ...], texture: Texture) -> None:
        """Bring the layers of the RenderTextures up to date. It may bind another framebuffer."""
        drawn = {n: self.drawn(it) for n, it in enumerate(images) if isinstance(it, RenderTexture)}
        versions = {layer: it.version for layer, it in drawn.items()}
        if versions != self._cookie_versions:
            for layer, source in drawn.items():
                source.copy_to(Layer(texture, layer))
            self._cookie_versions = versions
            texture.mipmapped()

    def _layered(self, images: tuple[Picture, ...], linear: bool, largest: int) -> Texture:
        limit = self._device.driver.most_layers
        if len(images) > limit:
            raise GraphicsError(
                f"the lights use {len(images)} different cookies, but this driver holds {limit}"
            )
        side = min(max(max(image.size) for image in images), largest)
        layers = np.zeros((len(images), side, side, 4), np.uint8)
        for layer, image in zip(layers, images, strict=True):
            if isinstance(image, ImageData):
                layer[:] = np.asarray(Image.fromarray(image.pixels).resize((side, side)))
        texture = Texture(
            self._device, (side, side, len(layers)), SRGBA8 if linear else RGBA8, layers
        )
        return texture.mipmapped()


def is_rigid(mesh: Mesh) -> bool:
    """Return whether a mesh is made of triangles, with no skin and no morph targets."""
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
