"""Checks a glTF document against the engine's limits, before its data is read.

A small file can need a lot of memory by referring to the same data many times.
"""

from engine.core import limits
from engine.loaders.gltf.schema import Document, Primitive


def check_size_limits(document: Document) -> None:
    """Raise `LimitError` if the file needs too many vertices, entities, lights or keyframes.

    Invalid accessors count as 0; the accessor reader reports them.
    """
    most_bytes = max((view.byte_length for view in document.buffer_views), default=0)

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
    limits.ENTITIES.check(
        sum(1 if it.mesh is None else pieces.get(it.mesh, 1) for it in document.nodes)
    )
    limits.LIGHTS.check(sum(it.extensions.punctual.light is not None for it in document.nodes))
    outputs = (
        animation.samplers[channel.sampler].output
        for animation in document.animations
        for channel in animation.channels
        if channel.sampler < len(animation.samplers)
    )
    limits.KEYS.check(sum(map(count, outputs)))
