"""Keeps the navigation meshes of one world up to date with its colliders."""

from engine.components import Character, Collider
from engine.navigation import Job, Walker, finish
from engine.navigation.mesh import NavMesh
from engine.navigation.obstacles import Obstacles
from engine.navigation.search import find_path
from engine.navigation.tile import Point
from engine.physics.bodies import Bodies
from engine.physics.layer_names import layers_of
from engine.world.scene import Scene

MOST_MESHES, MOST_TILES_IN_ALL = 64, 4096


class Pathfinder:
    """Has a mesh for each of the last few kinds of walker."""

    def __init__(self, scene: Scene, bodies: Bodies) -> None:
        self.obstacles = Obstacles(scene, bodies)
        self.meshes: dict[Walker, NavMesh] = {}  # the most recently used last
        self.revision = 0  # goes up when a change has reached any mesh

    def find_path(self, start: Point, goal: Point, character: Character) -> list[Point] | None:
        """Find a path at once, however many tiles it needs. The physics must have been synced."""
        finish(self.update())
        return finish(find_path(self.mesh_for(character, None), start, goal))

    def update(self) -> Job[None]:
        """Drop the tiles whose colliders have changed. The physics must have been synced."""
        yield from self.obstacles.update()
        changed, self.obstacles.changed = self.obstacles.changed, []
        for mesh in self.meshes.values():
            for box, layers in changed:
                if mesh.walker.layers.meets(layers):
                    mesh.note_change(box)
            self.revision += mesh.refresh()
        while sum(len(it.tiles) for it in self.meshes.values()) > MOST_TILES_IN_ALL:
            del self.meshes[next(iter(self.meshes))]

    def mesh_for(self, character: Character, collider: Collider | None) -> NavMesh:
        """Return the mesh for a Character and its own Collider. It starts with no tiles."""
        sizes = character.radius, character.height, character.step_height, character.slope
        walker = Walker(*sizes, layers_of(character, collider))
        mesh = self.meshes.pop(walker) if walker in self.meshes else NavMesh(walker, self.obstacles)
        self.meshes[walker] = mesh
        if len(self.meshes) > MOST_MESHES:
            del self.meshes[next(iter(self.meshes))]
        return mesh
