"""Builds the lines that show colliders, Characters and joints in the debug overlay."""

import itertools
import weakref
from collections.abc import Iterable, Iterator

import numpy as np

from engine.maths.arrays import Floats
from engine.physics.body import Body
from engine.physics.character_controller import CharacterController
from engine.physics.colliders import ColliderSet
from engine.physics.joint_frames import HAS_LENGTH
from engine.physics.joints import Link
from engine.physics.shapes import Shape, placed
from engine.physics.solver import Solver, triangles_of

_COLORS = {
    "fixed": (0.3, 0.9, 0.4),
    "kinematic": (0.3, 0.7, 1.0),
    "dynamic": (1.0, 0.6, 0.15),
    "asleep": (0.6, 0.45, 0.3),
    "trigger": (0.9, 0.4, 1.0),
    "character": (0.2, 1.0, 1.0),
    "joint": (1.0, 1.0, 0.3),
}
_FADE = 12  # metres from the eye at which a line has half of its strength
_MOST_EDGES = 6000  # of one mesh: those nearest to the eye
_MARK = 0.25  # metres: the size of a joint's marks
_CORNERS = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))
_BOX = _CORNERS[[n for a in range(8) for bit in (1, 2, 4) if not a & bit for n in (a, a | bit)]]
_STAR = np.stack([-np.eye(3), np.eye(3)], axis=1).reshape(-1, 3)


class Outlines:
    """Keeps each body's lines in its own space. Here a shape is the two ends of each line."""

    def __init__(self, solver: Solver) -> None:
        self._solver = solver
        self._shapes = weakref.WeakKeyDictionary[ColliderSet, list[tuple[Floats, bool]]]()

    def lines(
        self,
        bodies: Iterable[Body],
        characters: Iterable[CharacterController],
        links: Iterable[Link],
        eye: Floats,
    ) -> Floats:
        """Return rows of x, y, z, red, green, blue and alpha, two to a line, in world space."""
        parts = [it for body in bodies for it in self._of_body(body, eye)]
        parts += [(_outline(it.shown_capsule()), "character") for it in characters]
        return np.vstack([_colored(parts, eye), joint_lines(links, eye)])

    def _of_body(self, body: Body, eye: Floats) -> Iterator[tuple[Floats, str]]:
        if not (colliders := body.colliders):
            return
        is_dynamic = body.kind == "dynamic"
        if colliders not in self._shapes:
            solids = colliders.solids(is_dynamic=is_dynamic)
            self._shapes[colliders] = [(_outline(it.shape), it.trigger) for it in solids]
        kind = "asleep" if is_dynamic and self._solver.is_asleep(body.handle) else body.kind
        for shape, is_trigger in self._shapes[colliders]:
            points = placed(shape, body.shown)
            if len(points) > 2 * _MOST_EDGES:
                nearest = ((points[::2] - eye) ** 2).sum(axis=1).argpartition(_MOST_EDGES)
                points = points.reshape(-1, 2, 3)[nearest[:_MOST_EDGES]].reshape(-1, 3)
            yield points, "trigger" if is_trigger else kind


def joint_lines(links: Iterable[Link], eye: Floats) -> Floats:
    """Return only the joints' lines, in the form of `Outlines.lines`."""
    return _colored([(_of_joint(it), "joint") for it in links if it.constraint], eye)


def _colored(parts: list[tuple[Floats, str]], eye: Floats) -> Floats:
    if not parts:
        return np.zeros((0, 7))
    points = np.vstack([shape for shape, _ in parts])
    colors = np.repeat([_COLORS[kind] for _, kind in parts], [len(it) for it, _ in parts], 0)
    alpha = _FADE / (_FADE + np.linalg.norm(points - eye, axis=1))
    return np.column_stack([points, colors, alpha])


def _outline(shape: Shape) -> Floats:
    if shape.points is not None:
        points, triangles = triangles_of(shape)
        ends = np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2).astype(np.int64), axis=1)
        edges = np.divmod(np.unique(ends[:, 0] * len(points) + ends[:, 1]), len(points))
        return np.asarray(points[np.column_stack(edges).ravel()])
    if shape.kind == "cuboid":
        return placed(_BOX * shape.sizes, shape.pose)
    half, radius = (0, *shape.sizes) if shape.kind == "ball" else shape.sizes
    up, ring = np.array([0, half, 0]), _arc(0, 2 * np.pi)[:, [1, 0, 2]] * radius
    rim, top = ring[::16], ring * (shape.kind != "cone") + up
    parts = [ring - up, top, np.stack([rim - up, top[::16]], axis=1).reshape(-1, 3)]
    if shape.kind in ("ball", "capsule"):
        dome = _arc(-np.pi / 2, np.pi / 2) * radius + up
        parts += [it * side for it in (dome, dome[:, ::-1]) for side in (1, -1)]
    return placed(np.vstack(parts), shape.pose)


def _of_joint(link: Link) -> Floats:
    """Return a cross at each end, a line between them, and the axis with the limits."""
    assert link.constraint is not None
    (near, far), spec = link.frames(), link.constraint.spec
    parts = [placed(_STAR * _MARK / 4, it) for it in (near, far)]
    parts.append(np.array([near.position, far.position]))
    if spec.kind in ("hinge", "slider"):
        reach = spec.limits if spec.limits and spec.kind == "slider" else (-_MARK, _MARK)
        parts.append(placed(np.outer(reach, (1, 0, 0)), far))
    if spec.kind not in (*HAS_LENGTH, "fixed", "slider"):
        parts.append(placed(_arc(*spec.limits or (0, 2 * np.pi)) * _MARK, far))
        parts.append(placed(np.array([(0, 0, 0), (0, _MARK, 0)]), near))
    return np.vstack(parts)


def _arc(start: float, end: float) -> Floats:
    """Return a unit arc about X, between two angles from Y."""
    angles = np.linspace(start, end, 33).repeat(2)[1:-1]
    return np.column_stack([np.zeros_like(angles), np.cos(angles), np.sin(angles)])
