"""Arranges an FBX file's models as a tree of nodes."""

from dataclasses import dataclass

from engine.core import limits
from engine.loaders.fbx.document import Document, Object

# The values of InheritType. A node takes its parent's scale along its own axes, or along the
# parent's as Gloam's entities do, or not at all, as Maya's joints do.
SCALE_ON_OWN_AXES, SCALE_AS_USUAL, SCALE_IGNORED = range(3)


@dataclass(eq=False)
class Node:
    """One model in the tree."""

    model: Object
    parent: "Node | None"
    inherit_type: int = SCALE_AS_USUAL
    scale_source: "Node | None" = None  # the ancestor whose scale multiplies its own
    is_leaf: bool = True

    def attribute(self, subtype: str) -> Object | None:
        """Return its "Mesh", "Light" or "Camera". FBX 6 keeps those in the model itself."""
        kind = "Geometry" if subtype == "Mesh" else "NodeAttribute"
        if found := self.model.connected(kind, subtype):
            return found[0]
        is_own = self.model.subtype == subtype and self.model.record["Properties60"]
        return self.model if is_own else None


def read_nodes(document: Document) -> list[Node]:
    """Return the nodes, each after its parent."""
    models = document.all("Model")
    document.count(limits.ENTITIES, len(models))
    children: dict[Object | None, list[Object]] = {}
    for model in models:
        parents = (it for it, slot in model.destinations if it.kind == "Model" and not slot)
        children.setdefault(next(parents, None), []).append(model)
    waiting = [Node(model, None) for model in reversed(children.get(None, []))]
    nodes = []
    while waiting:
        nodes.append(node := waiting.pop())
        node.is_leaf = node.model not in children
        waiting += [_child(model, node) for model in reversed(children.get(node.model, []))]
    if len(nodes) < len(models):
        reached = {node.model for node in nodes}
        raise ValueError(
            f"the parents of {next(it for it in models if it not in reached)} form a cycle"
        )
    return [node for node in nodes if not _is_viewport_camera(node)]


def _child(model: Object, parent: Node) -> Node:
    inherit_type = model.number("InheritType", SCALE_AS_USUAL)
    if inherit_type == SCALE_ON_OWN_AXES:
        return Node(model, parent, SCALE_ON_OWN_AXES, parent)
    if inherit_type == SCALE_IGNORED:
        return Node(model, parent, SCALE_IGNORED, parent.scale_source)
    return Node(model, parent)


def _is_viewport_camera(node: Node) -> bool:
    """Return whether it is one of the editor's cameras that every FBX 6 file lists."""
    model = node.model
    is_producer = model.subtype == "Camera" and model.name.startswith("Producer ")
    return node.is_leaf and (is_producer or model.subtype == "CameraSwitcher")
