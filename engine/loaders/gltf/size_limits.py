"""Checks a glTF document against the engine's limits, before its data is read.

A small file can need a lot of memory by referring to the same data many times.
"""

from engine.core import limits
from engine.loaders.gltf.schema import Document, Node, Primitive


def check_size_limits(document: Document) -> None:
    """Raise `LimitError` if the file needs too many vertices, entities, lights or keyframes.

    Invalid accessors count as 0; the accessor reader reports them.
    """
    compressed = (view.extensions.meshopt for view in document.buffer_views)
    unpacked = [entry.count * entry.byte_stride for entry in compressed if entry]
    limits.DECOMPRESSED.check(sum(unpacked))
    most_bytes = max([0, *unpacked, *(view.byte_length for view in document.buffer_views)])

    def count(accessor: int | None) -> int:
        if accessor is None or accessor >= len(document.accessors):
            return 0
        entry = document.accessors[accessor]
        is_damaged = entry.buffer_view is not None and entry.count > most_bytes
        return 0 if is_damaged else entry.count

    def vertices(primitive: Primitive) -> int:
        positions, corners = count(primitive.attributes.get("POSITION")), count(primitive.indices)
        unshared = positions if "NORMAL" in primitive.attributes else max(positions, corners)
        copies = 1 + len(primitive.targets) + len(primitive.attributes) // 8
        return max(unshared * copies, corners // 6)

    primitives = [primitive for mesh in document.meshes for primitive in mesh.primitives]
    limits.VERTICES.check(sum(map(vertices, primitives)))
    pieces = {index: len(mesh.primitives) for index, mesh in enumerate(document.meshes)}

    def entities(node: Node) -> int:
        instancing = node.extensions.instancing
        copies = max([1, *map(count, instancing.attributes.values())]) if instancing else 1
        return 1 if node.mesh is None else copies * pieces.get(node.mesh, 1)

    limits.ENTITIES.check(sum(map(entities, document.nodes)))
    limits.LIGHTS.check(sum(it.extensions.punctual.light is not None for it in document.nodes))
    outputs = (
        animation.samplers[channel.sampler].output
        for animation in document.animations
        for channel in animation.channels
        if channel.sampler < len(animation.samplers)
    )
    limits.KEYS.check(sum(map(count, outputs)))
