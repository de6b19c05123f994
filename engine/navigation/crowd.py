"""Walks all the agents of one world. Those at rest cost no Python until something wakes them."""

import functools
import math
from collections.abc import Iterator

import numpy as np

from engine.components import Character, Collider, NavAgent, Transform
from engine.components.entity_field import NO_ENTITY
from engine.components.nav_agent import A_POINT
from engine.components.record import table_of
from engine.core.saved_state import EntityRef
from engine.maths.arrays import Floats, Ints, grown
from engine.navigation import Job
from engine.navigation.agent import SHIFT, Agent, Goal
from engine.navigation.avoidance import Mover, choose_velocities, close_pairs
from engine.navigation.pathfinder import Pathfinder
from engine.navigation.planner import Planner
from engine.navigation.route import NavigationState, Route
from engine.navigation.search import Slack, find_path
from engine.navigation.tile import Point
from engine.physics.layer_names import layers_of
from engine.physics.simulation import Simulation
from engine.physics.solver import Layers
from engine.world.facing import turn_towards
from engine.world.scene import Scene

_UPDATE_PERIOD = 0.4  # seconds between looks at the colliders
_SIGHT = 1.6  # metres between two Characters, within which they avoid each other
_START_REACH = 1  # metres that an agent may be off the mesh
_HUDDLE = 0.2  # metres from one that has arrived, within which another with its goal has too
_LARGEST_GOAL = 8  # metres from the middle of a solid goal: a larger one is walked on, not up to
_LAST = 1e6  # added to the rank of an agent that gives way
_FOREVER = 1e18


class Crowd:
    """Keeps an `Agent` for each NavAgent that has a goal."""

    def __init__(self, scene: Scene, simulation: Simulation) -> None:
        self._scene, self.simulation = scene, simulation
        self.pathfinder = Pathfinder(scene, simulation.bodies)
        self._planner, self._follower = Planner(self.pathfinder), scene.follow()
        self.agents: dict[int, Agent] = {}  # by slot, like the next three
        self._has_agent = np.zeros(0, bool)
        self._rests: Floats = np.zeros((0, 2, 3))  # `Route.rest`, or NaN
        self._goal_slots: Ints = np.zeros(0, np.intp)
        self._until_update, self._revision = 0.0, 0

    def step(self, dt: float) -> None:
        """Steer the agents for one frame. The physics must have been synced."""
        self._drop_finished()
        self._until_update -= dt
        if self._until_update <= 0:
            self._until_update = _UPDATE_PERIOD
            self._planner.watch()
            self._replan_if_changed()
        awake = [agent for slot in self._awake_slots() if (agent := self._read(slot))]
        walking = [agent for agent in awake if not self._goes_on_resting(agent)]
        wishes = {agent: agent.steer(dt) for agent in walking}
        for agent in walking:
            if agent.route.wants_path and agent.length:
                self._ask(agent)
        self._planner.work(dt)
        if wishes:
            self._move({it: wish for it, wish in wishes.items() if not it.route.rest}, dt)

    def snapshot(self) -> NavigationState | None:
        """Return the agents' routes, or None if there are none."""
        self._drop_finished()
        routes = sorted((it.route for it in self.agents.values()), key=lambda it: it.entity.entity)
        return NavigationState(routes, self._until_update) if routes else None

    def restore(self, state: NavigationState) -> None:
        """Apply a `snapshot`, once its entities have been loaded."""
        self._drop_finished()
        self._until_update = state.until_update
        for route in state.routes:
            slot = self._scene.slot_of(route.entity.entity)
            if slot is None or not (
                self._scene.rows(NavAgent)[slot] and self._scene.rows(Character)[slot]
            ):
                continue
            agent = self.agents[slot] = Agent(route, slot)
            self._has_agent[slot] = True
            self._report(agent)
            if not route.has_arrived:  # only the tiles that have been built are watched for changes
                self._ask(agent)

    def _drop_finished(self) -> None:
        """Stop and forget the agents that have lost their goal, a component or their entity."""
        scene, changes = self._scene, self._follower.take()
        if len(scene) > len(self._has_agent):
            self._has_agent = grown(self._has_agent, len(scene))
            self._rests, self._goal_slots = (
                grown(self._rests, len(scene)),
                grown(self._goal_slots, len(scene)),
            )
        slots = scene.slots_with(NavAgent)
        goals = table_of(NavAgent).columns["goal"][scene.rows(NavAgent)[slots], 0]
        doubtful = slots[self._has_agent[slots] & (goals == NO_ENTITY)].tolist()
        if not changes.only_moves:
            doubtful += np.flatnonzero(changes.removed & self._has_agent).tolist()
        for slot in set(doubtful):
            is_same = scene.entities[slot] == self.agents[slot].route.entity.entity
            settings, character = (
                (scene.component(slot, NavAgent), scene.component(slot, Character))
                if is_same
                else (None, None)
            )
            if not (settings and character and settings.goal is not None):
                del self.agents[slot]
                self._has_agent[slot] = False
                if character and any(character.walk):
                    character.walk = 0, 0, 0

    def _awake_slots(self) -> list[int]:
        """Return the agents that have a goal, less those at rest for which nothing has changed."""
        scene, columns = self._scene, table_of(NavAgent).columns
        slots = scene.slots_with(NavAgent)
        slots = slots[columns["goal"][scene.rows(NavAgent)[slots], 0] != NO_ENTITY]
        rows, others = scene.rows(NavAgent)[slots], self._goal_slots[slots]
        entities, points = columns["goal"][rows, 0], columns["goal"][rows, 1:]
        is_there = scene.entities[others] == entities
        targets = np.where(is_there[:, None], scene.matrices[others, :, 3], points)
        places = np.stack([scene.matrices[slots, :, 3], targets], axis=1)
        is_still = (np.linalg.norm(places - self._rests[slots], axis=2) <= SHIFT).all(axis=1)
        is_still &= self._has_agent[slots] & (
            columns["arrived"][rows] | columns["unreachable"][rows]
        )
        slots = slots[~is_still]
        awake: list[int] = slots[np.argsort(scene.entities[slots])].tolist()
        return awake

    def _read(self, slot: int) -> Agent | None:
        """Return a slot's agent, up to date with the world, or None if its goal is gone."""
        scene, entity = self._scene, int(self._scene.entities[slot])
        settings, character = scene.component(slot, NavAgent), scene.component(slot, Character)
        assert settings is not None
        assert character is not None
        if not (agent := self.agents.get(slot)):
            agent = self.agents[slot] = Agent(Route(EntityRef(entity)), slot)
            self._has_agent[slot] = True
        agent.settings, agent.character = settings, character
        agent.mesh = self.pathfinder.mesh_for(character, scene.component(slot, Collider))
        agent.feet = self._feet(slot)
        if not (goal := self._goal_of(slot, settings)):
            self._stop(agent, has_arrived=False)
            return None
        agent.goal = goal
        return agent

    def _feet(self, slot: int) -> Point:
        x, y, z = self.simulation.feet_of(slot)
        return x, y, z

    def _goal_of(self, slot: int, settings: NavAgent) -> Goal | None:
        scene, goal = self._scene, settings.goal
        if not isinstance(goal, int):
            return Goal(goal) if goal else None
        if (other := scene.slot_of(goal)) is None or not scene.rows(Transform)[other]:
            return None
        self._goal_slots[slot] = other
        if character := scene.component(other, Character):
            return Goal(self._feet(other), character.radius)
        x, y, z = scene.matrices[other, :, 3].tolist()
        if bounds := self.pathfinder.obstacles.bounds_of(int(self.simulation.bodies.owners[other])):
            low, high = bounds
            reach = math.hypot(max(x - low[0], high[0] - x), max(z - low[2], high[2] - z))
            if scene.rows(Collider)[other] and reach < _LARGEST_GOAL:
                return Goal((x, float(low[1]), z), reach=reach)
        return Goal((x, y, z))

    def _places_now(self, slot: int) -> tuple[Point, Point]:
        """Return where an agent's Transform and its goal are, as `_awake_slots` has them."""
        scene, other = self._scene, self._goal_slots[slot]
        entity, *point = table_of(NavAgent).columns["goal"][scene.rows(NavAgent)[slot]].tolist()
        is_there = entity != A_POINT and scene.entities[other] == entity
        x, y, z = scene.matrices[other, :, 3].tolist() if is_there else point
        return tuple(scene.matrices[slot, :, 3].tolist()), (x, y, z)

    def _goes_on_resting(self, agent: Agent) -> bool:
        """Return whether an agent is at rest with no cause to move. Otherwise, wake it."""
        route = agent.route
        if not route.rest:
            self._rests[agent.slot] = np.nan
            return False
        own, target = map(math.dist, route.rest, self._places_now(agent.slot))
        is_new = not (agent.settings.arrived or agent.settings.unreachable)
        if own <= SHIFT and target <= (0.05 if is_new else SHIFT):
            agent.walk(0)  # it may have made way for another
            self._rests[agent.slot] = route.rest
            self._report(agent)
            return True
        route.gives_way = _FOREVER if route.has_arrived and target <= 0.05 else 0
        route.rest, route.has_arrived, route.points, route.target = None, False, [], None
        route.is_blocked &= not is_new
        self._rests[agent.slot] = np.nan
        self._report(agent)
        return False

    def _stop(self, agent: Agent, *, has_arrived: bool) -> None:
        route = agent.route
        route.has_arrived, route.is_blocked, route.wants_path = has_arrived, not has_arrived, False
        route.points, route.sidestep, route.rest = [], 0, self._places_now(agent.slot)
        self._rests[agent.slot] = route.rest
        agent.walk(0)
        self._report(agent)

    def _report(self, agent: Agent) -> None:
        row, columns = self._scene.rows(NavAgent)[agent.slot], table_of(NavAgent).columns
        columns["arrived"][row], columns["unreachable"][row] = (
            agent.route.has_arrived,
            agent.route.is_blocked,
        )

    def _ask(self, agent: Agent) -> None:
        self._planner.ask(agent.route.entity.entity, functools.partial(self._plan, agent))

    def _replan_if_changed(self) -> None:
        revision, self._revision = self._revision, self.pathfinder.revision
        for agent in self.agents.values() if revision != self._revision else ():
            if not agent.route.has_arrived:
                agent.route.wants_path = True
                self._ask(agent)

    def _plan(self, agent: Agent) -> Job[None]:
        """Find an agent's path. It takes the result only if it still wants one."""
        route = agent.route
        if self.agents.get(agent.slot) is not agent or not self._read(agent.slot):
            return
        goal, mesh, version = agent.goal, agent.mesh, agent.mesh.version
        asked_for = agent.settings.goal
        points = yield from find_path(mesh, agent.feet, goal.point, Slack(_START_REACH, goal.reach))
        if self.agents.get(agent.slot) is not agent or not route.wants_path:
            return
        self._planner.cancel(route.entity.entity)
        route.wants_path, route.age, route.target = False, 0, goal.point
        if points:
            route.take(points)
            route.rest, route.is_blocked = None, False
            self._rests[agent.slot] = np.nan
            self._report(agent)
        elif (
            agent.character.grounded
            and version == mesh.version
            and asked_for == agent.settings.goal
        ):
            self._stop(agent, has_arrived=False)

    def _move(self, wishes: dict[Agent, complex], dt: float) -> None:
        """Stop those that have arrived, and walk the others round each other."""
        movers = self._movers(wishes)
        for agent in list(wishes):
            if self._has_arrived(agent, movers[agent.slot]):
                self._stop(agent, has_arrived=True)
                movers[agent.slot].wanted = movers[agent.slot].velocity = 0
                del wishes[agent]

        def is_open(mover: Mover, direction: complex) -> bool:
            agent = self.agents[mover.slot]
            return (agent in wishes or bool(self._read(mover.slot))) and agent.is_open(direction)

        choose_velocities([movers[it.slot] for it in wishes if it.settings.speed], is_open)
        for mover in movers.values():
            if mover.slot not in self.agents:
                continue
            if (agent := self.agents[mover.slot]) in wishes:
                agent.walk(velocity := mover.velocity if mover.has_chosen else 0)
                agent.route.stalled *= not mover.made_way
                # One that backs away for another goes on facing its own way.
                way = wishes[agent] + velocity * ((velocity * wishes[agent].conjugate()).real > 0)
                turn_towards(
                    agent.route.entity.entity, way.real, way.imag, agent.settings.turn_speed * dt
                )
            elif mover.has_chosen and mover.velocity:
                agent.walk(mover.velocity)
                self._rests[mover.slot] = np.nan  # so that the next frame stops it

    def _movers(self, wishes: dict[Agent, complex]) -> dict[int, Mover]:
        """Return the walking agents and the Characters near them, by slot."""
        scene, movers = self._scene, dict[int, Mover]()

        def mover_in(slot: int) -> Mover:
            if slot not in movers:
                character, (x, _, z) = scene.component(slot, Character), self._feet(slot)
                assert character is not None
                vx, _, vz = character.velocity
                settings = scene.component(slot, NavAgent) if slot in self.agents else None
                speed = settings.speed if settings else 0
                movers[slot] = Mover(slot, complex(x, z), character.radius, complex(vx, vz), speed)
            return movers[slot]

        for agent, wish in wishes.items():
            mover, length = mover_in(agent.slot), agent.route.length_from(agent.feet)
            mover.wanted, mover.rank = (
                wish,
                length + _LAST * bool(agent.route.gives_way or not wish),
            )
        for one, other in self._neighbours([it.slot for it in wishes]):
            mover_in(one).neighbours.append(mover_in(other))
        resting = [slot for slot, it in movers.items() if it.speed and it.rank == math.inf]
        for one, other in self._neighbours(resting):
            mover_in(one).neighbours.append(mover_in(other))
        return movers

    def _neighbours(self, asked: list[int]) -> Iterator[tuple[int, int]]:
        """Yield each of some agents with each Character that it might run into, but its goal."""
        scene, slots = self._scene, self._scene.slots_with(Character)
        if not asked or len(slots) < 2:
            return
        sizes = scene.values(Character, slots)
        places = scene.matrices[slots, :, 3]
        pairs = close_pairs(
            places, np.searchsorted(slots, asked), _SIGHT + 2 * sizes["radius"].max()
        )
        goals = table_of(NavAgent).columns["goal"][scene.rows(NavAgent)[slots], 0]
        ones, others = pairs
        is_kept = goals[ones] != scene.entities[slots[others]]
        describe = functools.cache(self._describe)
        for one, other in zip(
            slots[ones[is_kept]].tolist(), slots[others[is_kept]].tolist(), strict=True
        ):
            (low, high, layers), (other_low, other_high, other_layers) = (
                describe(one),
                describe(other),
            )
            if low < other_high and other_low < high and layers.meets(other_layers):
                yield one, other

    def _describe(self, slot: int) -> tuple[float, float, Layers]:
        character, y = self._scene.component(slot, Character), self._feet(slot)[1]
        assert character is not None
        return y, y + character.height, layers_of(character, self._scene.component(slot, Collider))

    def _has_arrived(self, agent: Agent, mover: Mover) -> bool:
        """Return whether an agent is at its goal, or at the edge of a crowd that is."""
        excess = agent.length - agent.stop_distance
        if excess <= 0 or excess == math.inf:
            return excess <= 0
        for other in mover.neighbours:
            gap = abs(other.position - mover.position) - other.radius - mover.radius
            if gap > _HUDDLE:
                continue
            theirs = self.agents.get(other.slot)
            x, _, z = agent.route.points[-1]
            is_on_goal = abs(other.position - complex(x, z)) < other.radius + mover.radius
            if (
                not other.speed
                and is_on_goal
                and excess < 2 * other.radius + mover.radius + _HUDDLE
            ):
                return True
            if theirs and theirs.route.has_arrived and theirs.route.target and agent.route.target:
                size = mover.radius * (0.8 + 1.1 * math.sqrt(self._arrivals_near(agent)))
                if (
                    math.dist(theirs.route.target, agent.route.target) < mover.radius + SHIFT
                    and excess < size + _HUDDLE
                ):
                    return True
        return False

    def _arrivals_near(self, agent: Agent) -> int:
        """Return how many agents rest at about the same goal as this one."""
        scene, slots = self._scene, self._scene.slots_with(NavAgent)
        slots = slots[table_of(NavAgent).columns["arrived"][scene.rows(NavAgent)[slots]]]
        apart = np.linalg.norm(self._rests[slots, 1] - self._places_now(agent.slot)[1], axis=1)
        return int(np.count_nonzero(~(apart > 2 * SHIFT)))
