"""Converts the nodes of a glTF file's default scene to a model's parts."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from engine.components import Material, MeshRef, Morph, Name, Record, Transform
from engine.components.model import TOP, Part
from engine.components.record import clones
from engine.core.limits import LARGEST
from engine.loaders.gltf import nodes, schema
from engine.loaders.gltf.accessors import Accessors
from engine.loaders.gltf.container import Container
from engine.loaders.gltf.draco import DracoMeshes
from engine.loaders.gltf.instancing import Instances
from engine.loaders.gltf.materials import Materials
from engine.loaders.gltf.meshes import read_primitive
from engine.loaders.gltf.schema import pick
from engine.loaders.load_context import LoadContext, error_context
from engine.resources.deforming import DeformingMesh, Skin, joint_boxes
from engine.resources.mesh import Mesh

_IMAGES_PROGRESS = 0.5  # the fraction of the progress bar that decoding images takes

_Entry = TypeVar("_Entry")
_Built = TypeVar("_Built")


class _Primitive(NamedTuple):
    mesh: Mesh
    material: Material
    material_index: int | None


class NodeHierarchy:
    """Builds a model's `parts` from the node hierarchy.

    `part_of` maps a node's index to its part's. A mesh of several primitives or instances becomes a
    child part for each.
    """

    def __init__(self, container: Container, accessors: Accessors, context: LoadContext) -> None:
        self._container, self._accessors, self._context = container, accessors, context
        self._document = document = container.document
        self.parts: list[Part] = []
        self.part_of: dict[int, int] = {}
        self._users: dict[tuple[str, int | None], list[int]] = {}  # see `parts_with`
        self._skinned: dict[int, list[Part]] = {}
        self._lights = _each(document.extensions.punctual.lights, "lights", nodes.light_of)
        self._cameras = _each(document.cameras, "cameras", nodes.camera_of)
        order = list(_walk(document))
        self._pieces = self._read_meshes([node for node, _ in order])
        for node, parent in order:
            with error_context(f"nodes[{node}]"):
                self._add(node, TOP if parent is None else self.part_of[parent])
        for index, parts in self._skinned.items():
            with error_context(f"skins[{index}]"):
                self._add_skin(document.skins[index], parts)
        self.counts = {
            "lights": len(self._lights),
            "cameras": len(self._cameras),
            "skins": len(document.skins),
        }

    def parts_with(self, among: str, index: int) -> list[int]:
        """Return the parts that a change to one of the document's objects, as lights[2], is for."""
        if among == "nodes":
            return [self.part_of[index]] if index in self.part_of else []
        return self._users.get((among, index), [])

    def _read_meshes(self, nodes: list[int]) -> dict[int, list[_Primitive]]:
        document, context = self._document, self._context
        used: dict[int, schema.Mesh] = {}
        for node in nodes:
            if (index := document.nodes[node].mesh) is not None:
                with error_context(f"nodes[{node}]"):
                    used[index] = pick(document.meshes, index, "meshes")
        primitives = [(i, *pair) for i, mesh in used.items() for pair in enumerate(mesh.primitives)]
        materials = Materials(self._container, context)
        materials.decode_images({entry.material for *_, entry in primitives}, _IMAGES_PROGRESS)
        pieces: dict[int, list[_Primitive]] = {index: [] for index in used}
        shapes: dict[str, Mesh | None] = {}  # primitives that differ only in material share one
        draco_meshes = DracoMeshes(self._container, [entry for *_, entry in primitives])
        for done, (index, number, entry) in enumerate(primitives):
            context.report(_IMAGES_PROGRESS + (1 - _IMAGES_PROGRESS) * done / len(primitives))
            uv_sets = materials.uv_sets(entry.material)
            vertex_data = entry.attributes, entry.indices, entry.targets, entry.extensions
            key = repr((*vertex_data, entry.mode, uv_sets))
            if key not in shapes:
                with error_context(f"meshes[{index}].primitives[{number}]"):
                    shapes[key] = read_primitive(
                        entry, uv_sets, draco_meshes, self._accessors, context
                    )
            if mesh := shapes[key]:
                lit = mesh.mode == "triangles" or "NORMAL" in entry.attributes
                material = materials.get(entry.material, lit=lit)
                pieces[index].append(_Primitive(mesh, material, entry.material))
        return pieces

    def _add(self, index: int, parent: int) -> None:
        node = self._document.nodes[index]
        for transform in nodes.transforms_of(node):
            self.parts.append(Part(parent, [transform]))
            parent = len(self.parts) - 1
        self.part_of[index], components = parent, self.parts[parent].components
        if node.name:
            components.append(Name(node.name))
        if (light := node.extensions.punctual.light) is not None:
            components += clones([pick(self._lights, light, "lights")])
            self._users.setdefault(("lights", light), []).append(parent)
        if node.camera is not None:
            components += clones([pick(self._cameras, node.camera, "cameras")])
            self._users.setdefault(("cameras", node.camera), []).append(parent)
        if node.mesh is not None:
            if not node.weights:  # which would override the mesh's
                self._users.setdefault(("meshes", node.mesh), []).append(parent)
            self._add_pieces(
                node, self._pieces[node.mesh], _morph(node, self._document.meshes[node.mesh])
            )

    def _add_pieces(self, node: schema.Node, pieces: list[_Primitive], morph: list[Record]) -> None:
        own = len(self.parts) - 1
        self.parts[own].components += morph
        entry, instances = node.extensions.instancing, None
        if entry and entry.attributes and pieces:
            instances = Instances(entry, self._accessors)
        for mesh, material, material_index in pieces:
            numbers = range(own, own + 1)
            if instances or len(pieces) > 1:
                transforms = instances.transforms() if instances else [Transform()]
                numbers = range(len(self.parts), len(self.parts) + len(transforms))
                self.parts[own].pieces += numbers
                self.parts += [Part(own, [transform, *morph]) for transform in transforms]
            references = clones([MeshRef(mesh)] * len(numbers)) if instances else [MeshRef(mesh)]
            materials = instances.materials(material) if instances else [material]
            for number, *components in zip(numbers, references, materials, strict=True):
                self.parts[number].components += components
            # A clip needs only one of the instances that share a Material.
            users = dict(zip(materials, numbers, strict=True)).values()
            self._users.setdefault(("materials", material_index), []).extend(users)
            if node.skin is not None and getattr(mesh, "joints", None) is not None:
                pick(self._document.skins, node.skin, "skins")
                self._skinned.setdefault(node.skin, []).extend(self.parts[it] for it in numbers)

    def _add_skin(self, entry: schema.Skin, parts: list[Part]) -> None:
        """Build the Skin for `entry`, and attach it to the parts that use it."""
        count = len(entry.joints)
        matrices = np.tile(np.eye(4), (count, 1, 1))
        if entry.inverse_bind_matrices is not None:
            columns = self._accessors.floats(entry.inverse_bind_matrices, ["MAT4"])[:count]
            if len(columns) < count or not (np.abs(columns) < LARGEST).all():
                raise ValueError(f"it needs {count} finite inverse bind matrices, one a joint")
            matrices[:] = columns.reshape(-1, 4, 4).swapaxes(1, 2)
        shapes = {reference.mesh for part in parts if (reference := part.get(MeshRef))}
        meshes = [mesh for mesh in shapes if isinstance(mesh, DeformingMesh)]
        if (last := max(int(np.max(mesh.joints)) for mesh in meshes)) >= count:  # type: ignore[arg-type]
            raise ValueError(f"a vertex follows joint {last}, but it has {count} joints")
        joints = np.array([self.part_of[joint] for joint in entry.joints])
        skin = Skin(joints, matrices[:, :3].copy(), joint_boxes(meshes, count))
        for part in parts:
            part.skin = skin


def _each(entries: Sequence[_Entry], name: str, build: Callable[[_Entry], _Built]) -> list[_Built]:
    built = []
    for index, entry in enumerate(entries):
        with error_context(f"{name}[{index}]"):
            built.append(build(entry))
    return built


def _morph(node: schema.Node, mesh: schema.Mesh) -> list[Record]:
    """Return a list with the node's Morph, or an empty one if its mesh has no morph targets."""
    counts = {len(primitive.targets) for primitive in mesh.primitives} - {0}
    if not counts:
        return []
    weights = node.weights or mesh.weights or (0,) * max(counts)
    if counts != {len(weights)}:
        raise ValueError(f"it has {len(weights)} weights for {min(counts)} morph targets")
    names = mesh.extras.get("targetNames") if isinstance(mesh.extras, dict) else None
    is_named = isinstance(names, list) and len(names) == len(weights)
    return [Morph(weights, map(str, names) if is_named else ())]  # type: ignore[arg-type]


def _walk(document: schema.Document) -> Iterator[tuple[int, int | None]]:
    """Yield each node of the default scene with its parent. Parents come before their children."""
    nodes, parents = document.nodes, _parents(document)
    if document.scenes or document.scene is not None:
        with error_context("scene"):
            roots = list(pick(document.scenes, document.scene or 0, "scenes").nodes)
            for root in roots:
                pick(nodes, root, "nodes")
                if root in parents:
                    raise ValueError(
                        f"nodes[{root}] is at its top, yet a child of nodes[{parents[root]}]"
                    )
    else:
        roots = [node for node in range(len(nodes)) if node not in parents]
    seen: set[int] = set()
    skins: set[int] = set()
    for root in roots:  # the list grows if a skin's joints are outside the scene
        waiting = [] if root in seen else [root]
        while waiting:
            node = waiting.pop()
            seen.add(node)
            yield node, parents.get(node)
            waiting += reversed(nodes[node].children)
            if (skin := nodes[node].skin) is not None and skin not in skins:
                skins.add(skin)
                with error_context(f"nodes[{node}]"):
                    roots += _roots_above(
                        pick(document.skins, skin, "skins").joints, nodes, parents
                    )


def _roots_above(
    joints: Sequence[int], nodes: Sequence[schema.Node], parents: dict[int, int]
) -> list[int]:
    """Return the root nodes above these joints."""
    passed: dict[int, None] = {}
    for joint in joints:
        pick(nodes, joint, "nodes")
        while joint not in passed:
            passed[joint] = None
            joint = parents.get(joint, joint)
    return [node for node in passed if node not in parents]


def _parents(document: schema.Document) -> dict[int, int]:
    """Return each child node's parent. Raise ValueError if the nodes do not form trees."""
    nodes = document.nodes
    parents: dict[int, int] = {}
    for index, node in enumerate(nodes):
        for child in node.children:
            if child >= len(nodes):
                raise ValueError(f"nodes[{index}] has the child {child}, of {len(nodes)} nodes")
            if child in parents:
                raise ValueError(
                    f"nodes[{child}] is a child of both nodes[{parents[child]}] and "
                    f"nodes[{index}]: nodes must form trees, with no cycle"
                )
            parents[child] = index
    reached = [node for node in range(len(nodes)) if node not in parents]
    for index in reached:
        reached += nodes[index].children
    if stranded := parents.keys() - reached:
        raise ValueError(f"the parents of nodes[{min(stranded)}] form a cycle")
    return parents
