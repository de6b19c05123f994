"""Traces rays in an App's scene: by brute force, through the BVH in numpy, and with the shader."""

from types import SimpleNamespace

import numpy as np

from engine import MeshRef
from engine.app.app import runtime_of
from engine.extract.drawables import Drawables
from engine.extract.traced_scene import TracedSceneBuilder
from engine.extract.tracing import layout
from engine.gpu.buffers import Vertices
from engine.gpu.placeholders import Placeholders
from engine.gpu.programs import Program
from engine.gpu.state import State
from engine.gpu.targets import Target
from engine.gpu.textures import RGBA32F, Texture
from engine.render.shaders import UNLIT, Sources, assemble
from engine.render.traced_textures import TracedTextures
from engine.resources.mesh import Mesh
from engine.resources.resource import resource_numbered


class Tracing:
    """Runs a builder on an App's scene. Points are in the world."""

    def __init__(self, app, origin=(0, 0, 0)):
        self.scene = runtime_of(app).scene
        self.drawables, self.origin = Drawables(self.scene), np.array(origin, float)
        self.builder = TracedSceneBuilder(self.scene, self.drawables)
        self._follower = self.scene.follow(*Drawables.FOLLOWS, *TracedSceneBuilder.FOLLOWS)

    def changes(self):
        self.scene.sync()
        self.scene.propagate_transforms()
        changes = self._follower.take()
        self.drawables.update(changes, self.origin, linear=True)
        return changes

    def update(self, *, finish=True, camera=None, **options):
        position = np.zeros(3) if camera is None else np.subtract(camera, self.origin)
        self.traced = self.builder.update(self.changes(), position, finish=finish, **options)
        return self.traced

    def bounds(self):
        """Return the low and the high corner of the box round all that is traced, or None."""
        instances = self.builder._instances
        low, high = np.split(instances.boxes[:, instances.is_traced], 2)
        return [*low.min(axis=1), *high.max(axis=1)] if low.size else None

    def brute_force(self, origins, directions):
        """Return the distance to each ray's nearest triangle (inf for none), and its normal."""
        scene, nearest = self.scene, np.full(len(origins), np.inf)
        normals = np.zeros((len(origins), 3))
        for slot in np.flatnonzero(self.drawables.transforms.casts):
            mesh = resource_numbered(Mesh, int(scene.values(MeshRef, np.array([slot]))["mesh"][0]))
            matrix = scene.matrices[slot]
            points = mesh.positions @ matrix[:, :3].T + (matrix[:, 3] - self.origin)
            a, b, c = points[mesh.indices.T]
            to_middle = points.mean(axis=0) - (origins - self.origin)
            misses = np.linalg.norm(np.cross(to_middle, directions), axis=1)
            rays = np.flatnonzero(misses <= np.linalg.norm(points - points.mean(0), axis=1).max())
            starts, headings = origins[rays] - self.origin, directions[rays]
            faces = np.cross(b - a, c - a)
            with np.errstate(all="ignore"):
                along = ((a * faces).sum(1) - _dots(starts, faces)) / _dots(headings, faces)
                is_hit = along > 0
                for p, q in ((a, b), (b, c), (c, a)):
                    inward = np.cross(faces, q - p)
                    heights = _dots(starts, inward) - (p * inward).sum(1)
                    is_hit &= heights + along * _dots(headings, inward) >= 0
            along = np.where(is_hit, along, np.inf)
            is_nearer = along.min(axis=1) < nearest[rays]
            normals[rays[is_nearer]] = faces[along.argmin(axis=1)][is_nearer]
            nearest[rays] = np.minimum(nearest[rays], along.min(axis=1))
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-300
        return nearest, normals * -np.sign((normals * directions).sum(axis=1, keepdims=True))

    def walk(self, origins, directions):
        """Return the distance to each ray's nearest polygon, as the texels give it."""
        traced, origins = self.traced, np.asarray(origins, float) - self.origin
        texels, directions = traced.texels, np.asarray(directions, float)
        scale, nearest = 1 / traced.tree_half_size, np.full(len(origins), np.inf)
        top = (origins - traced.tree_centre) * scale, directions * scale
        rays, instances = _leaves(texels, *top, layout.TREE, traced.tree_nodes)
        start, heading = _transformed(texels, instances, origins[rays], directions[rays])
        meshes, shapes = texels[instances + 3, :2].T.astype(int)
        entries, polygons = _leaves(texels, start, heading, meshes, shapes % layout.Flag.BOX)
        polygons += meshes[entries]
        start, heading = _transformed(texels, polygons, start[entries], heading[entries])
        p, q = texels[polygons + 3, :2].view(np.float32).T
        with np.errstate(all="ignore"):
            along = -start[:, 2] / heading[:, 2]
            u, v = (start[:, :2] + along[:, None] * heading[:, :2]).T
            margins = u, v, q * (1 - u) - (1 - p) * v, p * (1 - v) - (1 - q) * u
            is_hit = (along > 0) & (np.min(margins, axis=0) >= -1e-6)
        np.minimum.at(nearest, rays[entries][is_hit], along[is_hit])
        return nearest


def _dots(rays, triangles):
    return np.einsum("ri,ti->rt", rays, triangles)


def _transformed(texels, addresses, origins, directions):
    rows = texels[addresses[:, None] + np.arange(3)].view(np.float32).astype(float)
    origins, directions = (
        np.einsum("nij,nj->ni", rows[..., :3], it) for it in (origins, directions)
    )
    return origins + rows[..., 3], directions


def _leaves(texels, origins, directions, trees, counts):
    """Return each pair of a ray and the address in a leaf that it enters."""
    nodes = trees + counts * ((directions < 0) @ (1, 2, 4))
    ends, found = nodes + counts, [np.zeros((2, 0), int)]
    steps = 1 / (np.where(directions == 0, 1e-30, directions) * layout.GRID_HALF)
    cells = origins * layout.GRID_HALF + layout.GRID_MIDDLE
    while len(rays := np.flatnonzero(nodes < ends)):
        words, step = texels[nodes[rays]].astype(int), steps[rays]
        low, high = ((it - cells[rays]) * step for it in (words[:, :3] & 65535, words[:, :3] >> 16))
        near, far = np.where(step > 0, low, high), np.where(step > 0, high, low)
        links = words[:, 3]
        is_hit = (near.max(axis=1).clip(0) <= far.min(axis=1)) | (links & layout.UNBOUNDED > 0)
        is_leaf = links & layout.LEAF > 0
        found.append(np.stack([rays, links >> 2])[:, is_hit & is_leaf])
        nodes[rays] += np.where(is_hit | is_leaf, 1, links >> 2)
    return np.hstack(found)


def random_rays(count, centre=(0, 0, 0), spread=4, seed=0):
    random = np.random.default_rng(seed)
    directions = random.normal(size=(count, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    return centre + random.uniform(-spread, spread, (count, 3)), directions


def sheet(side, bumps=0.0):
    """Return a unit square of side x side cells that faces up, with bumps of this height."""
    u, v = np.meshgrid(*[np.linspace(0, 1, side + 1)] * 2)
    heights = bumps * np.sin(9 * u) * np.cos(7 * v)
    grid = np.arange(u.size).reshape(u.shape)
    a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
    positions, uvs = np.dstack([u - 0.5, heights, v - 0.5]), np.dstack([u, v])
    return Mesh(
        positions.reshape(-1, 3), np.dstack([a, b, c, a, c, d]).ravel(), uvs=uvs.reshape(-1, 2)
    )


def clutter(app, count, centre=(0, 0, 0), size=1.0):
    """Spawn meshes of many kinds, turned and stretched. Some are mirrored, and some are flat."""
    random, entities = np.random.default_rng(1), []
    shapes = ["cube", "plane", "sphere", "cone", sheet(6, bumps=0.1), "cube", "cylinder"]
    for index in range(count):
        scale, turn = size * random.uniform(0.5, 3, 3), random.normal(size=4)
        scale[index % 3] *= (1, -1, 1, 0, 1)[index % 5] if index % 7 != 1 else 1
        position = centre + size * random.uniform(-4, 4, 3)
        rotation = turn / np.linalg.norm(turn)
        entities.append(
            app.spawn(shapes[index % 7], position=position, rotation=rotation, scale=scale)
        )
    return entities


_PROBE = """
#include "ray_tracing.glsl"
uniform sampler2D origins;  // with the reach
uniform sampler2D directions;  // with the random number
uniform int light;
uniform int part;
out vec4 result;

void main() {
    vec4 o = texelFetch(origins, ivec2(gl_FragCoord.xy), 0);
    vec4 d = texelFetch(directions, ivec2(gl_FragCoord.xy), 0);
    Hit hit;
    bool is_hit = trace(o.xyz, d.xyz, o.w, d.w, light, hit);
    bool blocked = is_blocked(o.xyz, d.xyz, o.w, d.w, light);
    Emitter emitter = sample_emitter(d.xyz);
    result = part == 0 ? vec4(hit.normal, is_hit ? hit.distance : -1.0)
        : part == 1 ? vec4(hit.albedo, float(hit.is_back) + 2.0 * float(blocked))
        : part == 2 ? vec4(hit.emission, hit.emitter_density)
        : part == 3 ? vec4(emitter.position, emitter.density)
        : part == 4 ? vec4(emitter.normal, 0.0) : vec4(emitter.emission, 0.0);
}
"""


class ShaderTracer:
    """Runs shaders/ray_tracing.glsl on arrays of rays, in an App's context."""

    def __init__(self, app, text=_PROBE):
        self.device, sources = runtime_of(app).device, Sources()
        sources["probe.frag"] = text
        stages = (
            assemble(sources, name, ["TINTED_SHADOWS"], UNLIT)
            for name in ("screen.vert", "probe.frag")
        )
        self._program = Program(self.device, Placeholders(self.device), *stages)
        self._textures, self._quad = TracedTextures(self.device), Vertices(self.device, {0: 1})
        self._quad.fill(np.zeros((4, 1)))

    def trace(self, tracing, origins, directions, reach=1e9, random=0.5, light=-1):
        origins = np.atleast_2d(origins) - tracing.origin
        first, second, third = self.run(
            tracing, origins, directions, reach, random, light, (0, 1, 2)
        )
        return SimpleNamespace(
            distance=np.where(first[:, 3] < 0, np.inf, first[:, 3]),
            normal=first[:, :3],
            albedo=second[:, :3],
            is_back=second[:, 3] % 2 == 1,
            is_blocked=second[:, 3] >= 2,
            emission=third[:, :3],
            density=third[:, 3],
        )

    def sample_emitters(self, tracing, randoms):
        first, second, third = self.run(tracing, np.zeros(3), randoms, 0, 0, -1, (3, 4, 5))
        return SimpleNamespace(
            position=first[:, :3] + tracing.origin,
            density=first[:, 3],
            normal=second[:, :3],
            emission=third[:, :3],
        )

    def run(self, tracing, origins, directions, reach, random, light, parts, width=64):
        origins, directions = np.broadcast_arrays(np.atleast_2d(origins), directions)
        count, device = len(origins), self.device
        size = width, -(-count // width)
        data = np.zeros((2, size[0] * size[1], 4), np.float32)
        data[0, :count, :3], data[0, :count, 3] = origins, reach
        data[1, :count, :3], data[1, :count, 3] = directions, random
        device.forget_state()
        inputs = [Texture(device, size, RGBA32F, it) for it in data]
        uniforms = dict(zip(("origins", "directions"), inputs, strict=True))
        uniforms |= self._textures.upload(tracing.traced)
        target, results = Target(device, size, RGBA32F), []
        for part in parts:
            target.begin(State())
            self._program.use(uniforms | {"light": light, "part": part})
            device.set_faces("both")
            self._quad.draw_quad()
            results.append(target.read(floats=True).reshape(-1, 4)[:count])
        for each in (target, *inputs):
            each.delete()
        return results
