"""Draws the benchmark's workloads through Gloam's public API. Each box is an esper entity."""

import argparse
import math
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import esper
import numpy as np
from PIL import Image

import harness
import workloads
from engine import (
    Animator,
    App,
    Camera,
    Flashlight,
    LightComponent,
    Material,
    Mesh,
    MeshRef,
    Settings,
    ShadowCaster,
    Transform,
    Transforms,
)
from workloads import Floats, Pose, Workload

INVERSE_SQUARE = (0, 0, 1)


def srgb(linear: Sequence[float] | Floats) -> list[float]:
    """Convert a linear colour to sRGB."""
    return [12.92 * c if c <= 0.0031308 else min(1.055 * c ** (1 / 2.4) - 0.055, 1) for c in linear]


def transform_at(pose: Pose) -> Transform:
    transform = Transform(pose.position)
    transform.look_at(pose.target)
    return transform


def add_box(transform: Transform, colour: Sequence[float]) -> int:
    material = Material("phong", srgb(colour), specular=(0, 0, 0))
    return esper.create_entity(transform, MeshRef("cube"), material, ShadowCaster())


class GloamPeer:
    """Implements `harness.Peer` with Gloam."""

    def __init__(self, workload: Workload, args: argparse.Namespace) -> None:
        self.engine = f"gloam {version('gloam')} {args.quality}"
        self.notes: list[str] = []
        settings = Settings(background=(0, 0, 0), ambient=srgb([workloads.AMBIENT] * 3))
        if args.quality == "low":
            settings.quality, settings.msaa = "low", 0
        self.app = App(args.size, headless=True, settings=settings)
        view, self.camera = workload.camera, Transform()
        esper.create_entity(self.camera, Camera(view.fov_y, view.near, view.far))

        side, thickness = workload.floor_size, workloads.FLOOR_THICKNESS
        floor = Transform((0, -thickness / 2, 0), scale=(side, thickness, side))
        add_box(floor, workloads.FLOOR_COLOUR)
        boxes, entities = workload.boxes, []
        rows = (
            column.tolist() for column in (boxes.position, boxes.yaw, boxes.scale, boxes.colour)
        )
        for position, yaw, scale, colour in zip(*rows, strict=True):
            half = math.radians(yaw) / 2
            rotation = math.cos(half), 0, math.sin(half), 0
            entities.append(add_box(Transform(position, rotation, scale), colour))
        self.boxes = Transforms(entities[row] for row in boxes.moving)
        self.lights = Transforms(self._add_lights(workload))
        self._add_props_and_characters(workload)

    def _add_props_and_characters(self, workload: Workload) -> None:
        for position, prop in workload.props:
            mesh = Mesh(prop.positions, prop.triangles, prop.normals, prop.uvs)
            material = Material("phong", color_map=Image.fromarray(prop.texels), specular=(0, 0, 0))
            esper.create_entity(Transform(position), MeshRef(mesh), material, ShadowCaster())
        for index, position in enumerate(workload.characters):
            animator = Animator(workloads.CHARACTER_CLIP, time=index / len(workload.characters))
            parts = Transform(position), MeshRef(workloads.CHARACTER), animator
            esper.create_entity(*parts, ShadowCaster())

    def _add_lights(self, workload: Workload) -> list[int]:
        """Add every light; return the point lights."""
        if sun := workload.sun:
            light = LightComponent("directional", srgb(sun.colour), sun.intensity)
            esper.create_entity(transform_at(Pose((0, 0, 0), sun.direction)), light, ShadowCaster())
        for spot in workload.spots:
            light = LightComponent("spot", srgb(spot.colour), spot.intensity, range=spot.range)
            light.attenuation = INVERSE_SQUARE
            light.inner_angle, light.outer_angle = spot.inner_angle, spot.outer_angle
            entity = esper.create_entity(transform_at(spot.pose), light, ShadowCaster())
            if spot.on_camera:
                esper.add_component(entity, Flashlight(spot.pose.position))
        points, entities = workload.points, []
        for position, colour in zip(points.position, points.colour, strict=True):
            light = LightComponent("point", srgb(colour), points.intensity, range=points.range)
            light.attenuation = INVERSE_SQUARE
            entities.append(esper.create_entity(Transform(position), light))
            if points.shadows:
                esper.add_component(entities[-1], ShadowCaster())
        return entities

    def update(self, camera: Pose, boxes: Floats, lights: Floats) -> None:
        self.camera.position = camera.position
        self.camera.look_at(camera.target)
        for group, positions in ((self.boxes, boxes), (self.lights, lights)):
            if np.size(positions):
                group.positions = positions

    def render(self) -> None:
        self.app.step()
        self.frame = self.app.screenshot()

    def screenshot(self, path: Path) -> None:
        self.frame.save(path)


if __name__ == "__main__":
    parser = harness.parser(__doc__)
    parser.add_argument("--quality", choices=("low", "default"), default="low")
    harness.run(GloamPeer, parser.parse_args())
