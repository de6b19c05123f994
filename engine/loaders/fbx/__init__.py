"""Reads FBX 6 and 7 models, binary and text."""

from engine.components.model import Model
from engine.core import limits
from engine.loaders.fbx.animations import read_clips
from engine.loaders.fbx.document import Document
from engine.loaders.fbx.hierarchy import NodeHierarchy
from engine.loaders.fbx.nodes import read_nodes
from engine.loaders.fbx.poses import animated_poses, rest_poses
from engine.loaders.fbx.space import Space
from engine.loaders.fbx.takes import read_takes
from engine.loaders.fbx.targets import face_targets
from engine.loaders.load_context import LoadContext


def read_fbx(context: LoadContext) -> Model:
    """Return the model in an FBX file."""
    document = Document(context)
    nodes, takes = read_nodes(document), read_takes(document)
    document.count(limits.KEYS, len(nodes) * len(takes))
    rest, posed = rest_poses(nodes), []
    for done, take in enumerate(takes):
        context.report(0.4 + 0.2 * done / len(takes))
        posed.append(animated_poses(take, rest))
    space = Space(document.settings, rest, posed)
    hierarchy = NodeHierarchy(document, rest, space)
    counts = {
        "lights": len({node.attribute("Light") for node in nodes} - {None}),
        "cameras": len({node.attribute("Camera") for node in nodes} - {None}),
        "skins": sum(it.subtype == "Skin" for it in document.all("Deformer")),
    }
    clips = read_clips(takes, posed, rest, space, hierarchy)
    model = Model(context.path, hierarchy.parts, clips, counts)
    face_targets(model, hierarchy, posed, document)
    return model
