"""Defines what the solver keeps about each of its bodies and colliders."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from pyglm import glm

from engine.physics.shapes import Pose, Shape
from engine.physics.solver.layers import Layers

if TYPE_CHECKING:
    from engine.physics.solver.constraints import Constraint

Key = Any  # Rapier's handle of a body or a collider
EntityPair = tuple[int, int]


class Solid(NamedTuple):
    """A collider to give to a body."""

    entity: int
    shape: Shape
    trigger: bool = False
    friction: float = 0.6
    bounce: float = 0
    layers: Layers = Layers()


@dataclass(eq=False, slots=True)
class Handle:
    """A body in the solver. Its `kind` is "fixed", "kinematic", "character" or "dynamic"."""

    key: Key
    native: Any  # Rapier's live view of the body
    row: int  # in `Motions`
    pose: Pose  # unless it is dynamic, where it was put or is steered to
    kind: str = "fixed"
    colliders: list[Key] = field(default_factory=list)
    mass: float = 0  # without its loads
    density: tuple[float, float] = 0.0, 0.0  # of its solids, and of its triggers
    damping: float = 0  # its own, which a linkage may add to
    has_trigger: bool = False
    is_round: bool = False  # it is one ball, or one collider that is round about an axis
    loads: dict["Handle", tuple[float, glm.dvec3]] = field(default_factory=dict)  # in its own space
    contacts: int = 0  # the solid colliders that it touches
    joints: dict["Constraint", None] = field(default_factory=dict)
    # A Character's capsule and the body that has its Colliders and joints name each other.
    partner: "Handle | None" = None
    ballast: tuple[float, float] = 0.0, 0.0  # the mass and the inertia added between two joints
    linkage_mass: float = 0.0  # with all that its joints connect it to
    is_in_span: bool = False  # it is one of many links that hang between supports
    is_tethered: bool = False  # its linkage has two supports, and no joint that can yield
    has_towed: bool = False  # it has been moved by the game while it had a joint
    is_removed: bool = False

    def passes(self, other: "Handle") -> bool:
        """Return whether a joint lets the two pass through each other."""
        one, other = (it.partner or it if it.kind == "character" else it for it in (self, other))
        if len(one.joints) > len(other.joints):
            one, other = other, one
        return any(it.across(one) is other and not it.spec.collide for it in one.joints)

    @property
    def is_moving(self) -> bool:
        return self.kind != "fixed" and bool(self.native.is_moving)


class Part(NamedTuple):
    """A collider in the solver."""

    entity: int
    body: Handle
    shape: Any
    pose: Pose  # in its body
    trigger: bool
    layers: Layers
    triangles: int  # how many, if it is a mesh
    mesh_digest: bytes  # empty unless it is a mesh
    kind: str  # its `Shape`'s
    volume: float
    reach: float  # from its own origin
    thickness: float  # half of its least width
