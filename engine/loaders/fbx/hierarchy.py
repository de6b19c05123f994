"""Converts the nodes of an FBX file to a model's parts."""

import numpy as np

from engine.components import MeshRef, Morph, Name, Record, Transform
from engine.components.model import TOP, Part
from engine.core import limits
from engine.loaders.fbx.attributes import camera_of, light_of
from engine.loaders.fbx.deformers import BlendChannel
from engine.loaders.fbx.document import Document
from engine.loaders.fbx.materials import Materials
from engine.loaders.fbx.meshes import Meshes, Shape
from engine.loaders.fbx.nodes import Node
from engine.loaders.fbx.poses import Poses
from engine.loaders.fbx.space import AIMS, Space, aimed_as
from engine.loaders.load_context import error_context
from engine.resources.deforming import Skin

_START_PROGRESS = 0.6
_UNDRAWN = ("Nurb", "Nurbs", "NurbsSurface", "TrimNurbsSurface", "Patch", "Line")


class NodeHierarchy:
    """Builds a model's `parts` from the nodes.

    `part_of` has each node's own part. If the node has two transforms, the other's part is the one
    before it. `blend_channels` has the sliders of each node that has any. `targets` has, by the
    part of a light or a camera, its node and the node that it must face.
    """

    def __init__(self, document: Document, rest: Poses, space: Space) -> None:
        self._document, self._space = document, space
        self.parts: list[Part] = []
        self.part_of: dict[Node, int] = {}
        self.blend_channels: dict[Node, list[BlendChannel]] = {}
        self.targets: dict[int, tuple[Node, Node]] = {}
        self._nodes = {node.model: node for node in rest}
        self._hidden: set[Node] = set()
        self._level_shown: dict[Node, Node] = {}
        self._materials = Materials(document, (it.model for it in rest if it.attribute("Mesh")))
        self._meshes = Meshes(document, self._materials)
        skinned = []
        for done, (node, pose) in enumerate(rest.items()):
            document.context.report(_START_PROGRESS + (1 - _START_PROGRESS) * done / len(rest))
            with error_context(str(node.model)):
                parent = self.part_of[node.parent] if node.parent else TOP
                for fields in space.transforms(node, pose):
                    values = {name: rows[0].tolist() for name, rows in fields.items()}
                    self.parts.append(Part(parent, [Transform(**values)]))
                    parent = len(self.parts) - 1
                self.part_of[node] = parent
                if (shape := self._add_components(node)) and shape.skinning:
                    skinned.append((node, shape))
        for node, shape in skinned:
            with error_context(str(node.model)):
                self._add_skin(node, shape)
        undrawn = (model.name for model in self._nodes if model.subtype in _UNDRAWN)
        document.warn_of("only polygons are drawn, so convert these to polygons:", undrawn)
        if any(it.subtype == "VertexCacheDeformer" for it in document.all("Deformer")):
            document.context.warn("its vertex caches are not played")

    def _add_components(self, node: Node) -> Shape | None:
        own = self.part_of[node]
        if node.model.name:
            self.parts[own].components.append(Name(node.model.name))
        if self._is_hidden(node):
            self._hidden.add(node)
        for kind, build in (("Light", light_of), ("Camera", camera_of)):
            if attribute := node.attribute(kind):
                self._document.count(limits.LIGHTS, kind == "Light")
                component = build(attribute, self._document, self._space.unit)
                if aimed_as(node):
                    self.parts[own].components.append(component)
                else:
                    self.parts.append(Part(own, [Transform(rotation=AIMS[kind][0][0]), component]))
                for target, slot in node.model.sources:
                    if slot == "LookAtProperty" and target in self._nodes:
                        self.targets[len(self.parts) - 1] = node, self._nodes[target]
        if not (source := node.attribute("Mesh")):
            return None
        shape = self._meshes.shape_of(node.model, source, self._space.units[node])
        self._add_pieces(node, shape)
        return shape

    def _is_hidden(self, node: Node) -> bool:
        """Return whether a node is switched off, or is a level of detail after the first."""
        parent = node.parent
        if parent and parent.model.subtype == "LodGroup":
            return parent in self._hidden or self._level_shown.setdefault(parent, node) is not node
        inherits = not self._document.is_from_blender  # there, a hidden armature's meshes show
        inherits = inherits and bool(node.model.number("Visibility Inheritance", 1))
        return (inherits and parent in self._hidden) or node.model.number("Visibility", 1) <= 0

    def _add_pieces(self, node: Node, shape: Shape) -> None:
        own, morph = self.part_of[node], list[Record]()
        if shape.channels:
            self.blend_channels[node] = shape.channels
            weights = [
                channel.weights(np.array([channel.owner.number(channel.property_name)]))[0]
                for channel in shape.channels
            ]
            names = [name for channel in shape.channels for name in channel.names]
            morph.append(Morph(np.concatenate(weights).tolist(), names))
        self.parts[own].components += morph
        are_children = len(shape.pieces) > 1 or any(shape.origin)
        self._document.count(limits.ENTITIES, len(shape.pieces) * are_children)
        for mesh, paint, second_uv_set in shape.pieces:
            part = self.parts[own]
            if are_children:
                part.pieces.append(len(self.parts))
                self.parts.append(part := Part(own, [Transform(shape.origin), *morph]))
            part.components += [
                MeshRef(mesh, visible=node not in self._hidden),
                self._materials.get(paint, second_uv_set, has_colors=mesh.colors is not None),
            ]

    def _add_skin(self, node: Node, shape: Shape) -> None:
        assert shape.skinning is not None
        assert shape.boxes is not None
        units, own = self._space.units, self.part_of[node]
        bones = [self._nodes.get(bone, node) for bone in shape.skinning.bones]
        self._document.count(limits.VERTICES, len(bones))  # each instance has its own matrices
        matrices = (
            shape.skinning.bone_from_mesh * np.array([units[it] for it in bones])[:, None, None]
        )
        matrices[:, :, :3] /= units[node]
        joints = np.array([*(self.part_of[bone] for bone in bones), own])
        skin = Skin(joints, np.concatenate([matrices, np.eye(3, 4)[None]]), shape.boxes)
        for index in self.parts[own].pieces or [own]:
            self.parts[index].skin = skin
