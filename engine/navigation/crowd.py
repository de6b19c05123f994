"""Walks all the agents of one world: it wakes them, finds their paths, and stops them."""

import functools
import math

import numpy as np

from engine.components import Character, Collider, NavAgent, Transform
from engine.components.entity_field import NO_ENTITY
from engine.components.record import table_of
from engine.core.saved_state import EntityRef
from engine.maths.arrays import grown
from engine.navigation import Job
from engine.navigation.agent import Agent
from engine.navigation.avoidance import Mover, choose_velocities
from engine.navigation.goals import Goal, goal_at
from engine.navigation.neighbours import movers_round
from engine.navigation.pathfinder import Pathfinder
from engine.navigation.planner import Planner
from engine.navigation.resting import SHIFT, RestingAgents
from engine.navigation.route import NavigationState, Route
from engine.navigation.search import Slack, find_path
from engine.physics.simulation import Simulation
from engine.world.facing import turn_towards
from engine.world.scene import Scene

_UPDATE_PERIOD = 0.4  # seconds between looks at the colliders
_START_REACH = 1  # metres that an agent may be off the mesh
_SAME_PLACE = 0.05  # metres between two goals
_HUDDLE = 0.2  # metres from one that has arrived, within which another with its goal may have too
_LAST = 1e6  # added to the rank of an agent that gives way
_FOREVER = 1e18


class Crowd:
    """Keeps an `Agent` for each NavAgent that has a goal."""

    def __init__(self, scene: Scene, simulation: Simulation) -> None:
        self._scene, self.simulation = scene, simulation
        self.pathfinder = Pathfinder(scene, simulation.bodies)
        self._planner, self._resting = Planner(self.pathfinder), RestingAgents(scene)
        self._follower = scene.follow()
        self.agents: dict[int, Agent] = {}  # by slot, like the next
        self._has_agent = np.zeros(0, bool)
        self._until_update, self._revision = 0.0, 0

    def step(self, dt: float) -> None:
        """Steer the agents for one frame. The physics must have been synced."""
        self._drop_finished()
        awake = [agent for slot in self._resting.awake() if (agent := self._read(slot))]
        wishes = {agent: agent.steer(dt) for agent in awake if not self._goes_on_resting(agent)}
        for agent in wishes:
            if agent.route.wants_path and agent.length:
                self._ask(agent)
        self._until_update -= dt
        if is_due := self._until_update <= 0:
            self._until_update = _UPDATE_PERIOD
            self._planner.watch()
        self._planner.work(dt)
        if is_due and self._revision != self.pathfinder.revision:
            self._revision = self.pathfinder.revision
            for agent in [it for it in self.agents.values() if not it.route.has_arrived]:
                agent.route.wants_path = True
                self._ask(agent)
        if wishes := {agent: wish for agent, wish in wishes.items() if not agent.route.rest}:
            self._move(wishes, dt)

    def snapshot(self) -> NavigationState | None:
        """Return the agents' routes, or None if there are none."""
        self._drop_finished()
        routes = sorted((it.route for it in self.agents.values()), key=lambda it: it.entity.entity)
        return NavigationState(routes, self._until_update) if routes else None

    def restore(self, state: NavigationState) -> None:
        """Apply a `snapshot`, once its entities have been loaded."""
        self._drop_finished()
        scene, self._until_update = self._scene, state.until_update
        for route in state.routes:
            slot = scene.slot_of(route.entity.entity)
            if slot is not None and self._can_walk(slot):
                agent = self._add(route, slot)
                if not route.has_arrived:  # only tiles that have been built are watched for changes
                    self._ask(agent)

    # Keeping up with the components

    def _can_walk(self, slot: int) -> bool:
        settings = self._scene.component(slot, NavAgent)
        return bool(settings and settings.goal is not None and self._scene.rows(Character)[slot])

    def _add(self, route: Route, slot: int) -> Agent:
        agent = self.agents[slot] = Agent(route, slot)
        self._has_agent[slot] = True
        self._report(agent)
        return agent

    def _drop_finished(self) -> None:
        """Stop and forget the agents that have lost their goal, a component or their entity."""
        scene, changes = self._scene, self._follower.take()
        if len(scene) > len(self._has_agent):
            self._has_agent = grown(self._has_agent, len(scene))
            self._resting.grow()
        slots = scene.slots_with(NavAgent)
        goals = table_of(NavAgent).columns["goal"][scene.rows(NavAgent)[slots], 0]
        doubtful = slots[self._has_agent[slots] & (goals == NO_ENTITY)].tolist()
        if not changes.only_moves:
            doubtful += np.flatnonzero(changes.removed & self._has_agent).tolist()
        for slot in set(doubtful):
            self._resting.wake(slot)
            is_same = scene.entities[slot] == self.agents[slot].route.entity.entity
            if is_same and self._can_walk(slot):
                continue
            del self.agents[slot]
            self._has_agent[slot] = False
            if is_same and (character := scene.component(slot, Character)):
                character.walk = 0, 0, 0

    def _read(self, slot: int) -> Agent | None:
        """Return a slot's agent, up to date with the world, or None if its goal is gone."""
        scene = self._scene
        agent = self.agents.get(slot) or self._add(
            Route(EntityRef(int(scene.entities[slot]))), slot
        )
        settings, character = scene.component(slot, NavAgent), scene.component(slot, Character)
        assert settings is not None
        assert character is not None
        agent.settings, agent.character = settings, character
        agent.mesh = self.pathfinder.mesh_for(character, scene.component(slot, Collider))
        x, y, z = self.simulation.feet_of(slot)
        agent.feet, goal = (x, y, z), settings.goal
        if isinstance(goal, tuple):
            agent.goal = Goal(goal)
        elif (other := scene.slot_of(goal or 0)) is not None and scene.rows(Transform)[other]:
            agent.goal, self._resting.goal_slots[slot] = (
                goal_at(scene, self.simulation, other),
                other,
            )
        else:
            self._stop(agent, has_arrived=False)
            return None
        return agent

    def _report(self, agent: Agent) -> None:
        row, columns = self._scene.rows(NavAgent)[agent.slot], table_of(NavAgent).columns
        columns["arrived"][row] = agent.route.has_arrived
        columns["unreachable"][row] = agent.route.is_blocked

    # Stopping and starting

    def _stop(self, agent: Agent, *, has_arrived: bool) -> None:
        route = agent.route
        route.has_arrived, route.is_blocked, route.wants_path = has_arrived, not has_arrived, False
        route.points, route.sidestep, route.rest = [], 0, self._resting.places_of(agent.slot)
        self._resting.rest(agent.slot, route.rest)
        agent.walk(0)
        self._report(agent)

    def _goes_on_resting(self, agent: Agent) -> bool:
        """Return whether an agent is at rest with no cause to move. Otherwise, start it."""
        route = agent.route
        if not route.rest:
            return False
        own, target = map(math.dist, route.rest, self._resting.places_of(agent.slot))
        is_new = not (agent.settings.arrived or agent.settings.unreachable)
        if own <= SHIFT and target <= (_SAME_PLACE if is_new else SHIFT):
            agent.walk(0)  # it may have made way for another
            self._resting.rest(agent.slot, route.rest)
        else:
            # One that was pushed off its goal must not push back.
            route.gives_way = _FOREVER if route.has_arrived and target <= _SAME_PLACE else 0
            route.rest, route.has_arrived, route.target = None, False, None
            route.is_blocked &= not is_new
            self._resting.wake(agent.slot)
        self._report(agent)
        return bool(route.rest)

    def _has_arrived(self, agent: Agent, mover: Mover) -> bool:
        """Return whether an agent is at its goal, or beside what keeps it from there."""
        excess = agent.length - agent.stop_distance
        if not 0 < excess < math.inf:
            return excess <= 0
        end = complex(*agent.route.points[-1][::2])
        for other in mover.neighbours:
            touching, theirs = other.radius + mover.radius, self.agents.get(other.slot)
            if abs(other.position - mover.position) > touching + _HUDDLE:
                continue
            if not other.speed:
                if abs(other.position - end) < touching and excess < 2 * touching + _HUDDLE:
                    return True
            elif theirs and theirs.route.has_arrived and theirs.route.target:
                is_shared = math.dist(theirs.route.target, agent.goal.point) < touching - 0.01
                if is_shared and excess < self._crowd_radius(agent) + _HUDDLE:
                    return True
        return False

    def _crowd_radius(self, agent: Agent) -> float:
        count = self._resting.count_arrivals(agent.slot)
        return agent.character.radius * (0.8 + 1.1 * math.sqrt(count))

    # Paths

    def _ask(self, agent: Agent) -> None:
        self._planner.ask(agent.route.entity.entity, functools.partial(self._plan, agent))

    def _plan(self, agent: Agent) -> Job[None]:
        """Find an agent's path. It takes the result only if it still wants one."""
        route = agent.route
        if self.agents.get(agent.slot) is not agent or not self._read(agent.slot):
            return
        goal, mesh = agent.goal, agent.mesh
        question = mesh.version, agent.settings.goal
        points = yield from find_path(mesh, agent.feet, goal.point, Slack(_START_REACH, goal.reach))
        if self.agents.get(agent.slot) is not agent or not route.wants_path:
            return
        self._planner.cancel(route.entity.entity)
        route.wants_path, route.age, route.target = False, 0, goal.point
        if points:
            route.take(points)
            route.rest, route.is_blocked = None, False
            self._resting.wake(agent.slot)
            self._report(agent)
        elif agent.character.grounded and question == (mesh.version, agent.settings.goal):
            self._stop(agent, has_arrived=False)

    # Walking

    def _move(self, wishes: dict[Agent, complex], dt: float) -> None:
        """Stop those that have arrived, and walk the others round each other."""
        slots = [agent.slot for agent in wishes]
        movers = movers_round(self._scene, self.simulation, slots, self.agents)
        for agent, wish in list(wishes.items()):
            mover, route = movers[agent.slot], agent.route
            if self._has_arrived(agent, mover):
                self._stop(agent, has_arrived=True)
                mover.velocity = 0
                del wishes[agent]
            else:
                mover.wanted = wish
                mover.rank = route.length_from(agent.feet) + _LAST * bool(
                    route.gives_way or not wish
                )

        def is_open(mover: Mover, direction: complex) -> bool:
            agent = self.agents[mover.slot]
            return (agent in wishes or bool(self._read(mover.slot))) and agent.is_open(direction)

        choose_velocities([movers[it.slot] for it in wishes if it.settings.speed], is_open)
        for agent, wish in wishes.items():
            mover = movers.pop(agent.slot)
            agent.walk(velocity := mover.velocity if mover.has_chosen else 0)
            agent.route.stalled *= not mover.made_way
            # One that backs away for another goes on facing its own way.
            way = wish + velocity * ((velocity * wish.conjugate()).real > 0)
            most = agent.settings.turn_speed * dt
            turn_towards(agent.route.entity.entity, way.real, way.imag, most)
        for mover in movers.values():
            if mover.has_chosen and mover.velocity:  # it is at rest, but makes way
                self.agents[mover.slot].walk(mover.velocity)
                self._resting.wake(mover.slot)  # so that the next frame stops it
