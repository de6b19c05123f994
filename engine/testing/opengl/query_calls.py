"""Implements the calls for queries and fences, whose results arrive late, as a GPU's do."""

from functools import partial

from engine.testing.opengl import memory
from engine.testing.opengl.enums import GL, Enums, name_of
from engine.testing.opengl.memory import Pointer
from engine.testing.opengl.state import Query, State
from engine.testing.records import MisuseError, require

_LATENCY = 2  # a result is there once this many later queries have ended
_OCCLUSION = (GL.SAMPLES_PASSED, GL.ANY_SAMPLES_PASSED)
_TARGETS = Enums(
    "a target for queries",
    """SAMPLES_PASSED ANY_SAMPLES_PASSED PRIMITIVES_GENERATED TIME_ELAPSED
    TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN""",
)
_WAITS = Enums(
    "a way to wait", "QUERY_WAIT QUERY_NO_WAIT QUERY_BY_REGION_WAIT QUERY_BY_REGION_NO_WAIT"
)


def _idle(state: State, name: int, kind: int) -> Query:
    query: Query = state.find("Query", name)
    require(query not in state.queries.values(), f"Query {name} is running")
    require(query.kind in (0, kind), f"Query {name} was first used for another target")
    query.kind = kind
    return query


def _ended(state: State, name: int) -> Query:
    query: Query = state.find("Query", name)
    require(query.kind and query not in state.queries.values(), f"Query {name} has not ended")
    return query


def _end(state: State, query: Query) -> None:
    state.queries_ended += 1
    query.due = state.queries_ended + _LATENCY
    query.result = state.query_nanoseconds * (query.kind == GL.TIME_ELAPSED)


def _poll(state: State, query: Query) -> bool:
    """Return whether a result is there. Asking twice in a row brings it, so that a loop ends."""
    if query.polled_at == state.queries_ended:
        query.due = 0
    query.polled_at = state.queries_ended
    return state.queries_ended >= query.due


def glBeginQuery(state: State, target: int, name: int) -> None:
    rivals = _OCCLUSION if _TARGETS.check(target) in _OCCLUSION else (target,)
    if any(map(state.queries.get, rivals)):
        raise MisuseError(f"a query of {name_of(target)} is running already")
    state.queries[target] = _idle(state, name, target)


def glEndQuery(state: State, target: int) -> None:
    if not (query := state.queries.pop(_TARGETS.check(target), None)):
        raise MisuseError(f"no query of {name_of(target)} is running")
    _end(state, query)


def glQueryCounter(state: State, name: int, target: int) -> None:
    require(target == GL.TIMESTAMP, f"{name_of(target)} is not GL_TIMESTAMP")
    _end(state, _idle(state, name, target))


def glGetQueryiv(state: State, target: int, what: int, pointer: Pointer) -> None:
    running = None if target == GL.TIMESTAMP else state.queries.get(_TARGETS.check(target))
    answers = {GL.CURRENT_QUERY: state.name_of("Query", running), GL.QUERY_COUNTER_BITS: 64}
    memory.answer(pointer, "int", answers, what)


def _get_result(kind: str, state: State, name: int, what: int, pointer: Pointer) -> None:
    query = _ended(state, name)
    if what == GL.QUERY_RESULT:
        state.waits += state.queries_ended < query.due
        query.due = 0
    answers = {GL.QUERY_RESULT: query.result, GL.QUERY_RESULT_AVAILABLE: _poll(state, query)}
    memory.answer(pointer, kind, answers, what)


glGetQueryObjectiv, glGetQueryObjectuiv = partial(_get_result, "int"), partial(_get_result, "uint")
glGetQueryObjecti64v = partial(_get_result, "int64")
glGetQueryObjectui64v = partial(_get_result, "uint64")


def glBeginConditionalRender(state: State, name: int, wait: int) -> None:
    require(not state.condition, "conditional rendering has begun already")
    _WAITS.check(wait)
    require(_ended(state, name).kind in _OCCLUSION, f"Query {name} did not count samples")
    state.condition = state.find("Query", name)


def glEndConditionalRender(state: State) -> None:
    require(state.condition, "conditional rendering has not begun")
    state.condition = None


def glFenceSync(state: State, condition: int, flags: int) -> int:
    is_valid = condition == GL.SYNC_GPU_COMMANDS_COMPLETE and not flags
    require(is_valid, "it takes GL_SYNC_GPU_COMMANDS_COMPLETE and 0")
    return state.add("Sync", Query(condition, state.queries_ended + _LATENCY))


def glDeleteSync(state: State, name: int) -> None:
    if name:
        state.remove("Sync", name)


def glClientWaitSync(state: State, name: int, flags: int, nanoseconds: int) -> int:
    require(flags in (0, GL.SYNC_FLUSH_COMMANDS_BIT), "its only flag is GL_SYNC_FLUSH_COMMANDS_BIT")
    if _poll(state, fence := state.find("Sync", name)):
        return int(GL.ALREADY_SIGNALED)
    if not nanoseconds:
        return int(GL.TIMEOUT_EXPIRED)
    fence.due, state.waits = 0, state.waits + 1
    return int(GL.CONDITION_SATISFIED)


def glWaitSync(state: State, name: int, flags: int, nanoseconds: int) -> None:
    state.find("Sync", name)
    require(not flags and nanoseconds == GL.TIMEOUT_IGNORED, "it takes 0 and GL_TIMEOUT_IGNORED")


def glGetSynciv(state: State, name: int, what: int, room: int, count: Pointer, at: Pointer) -> None:
    answers = {
        GL.OBJECT_TYPE: GL.SYNC_FENCE,
        GL.SYNC_CONDITION: GL.SYNC_GPU_COMMANDS_COMPLETE,
        GL.SYNC_FLAGS: 0,
        GL.SYNC_STATUS: GL.SIGNALED if _poll(state, state.find("Sync", name)) else GL.UNSIGNALED,
    }
    require(room >= 0, "a count cannot be negative")
    if room:
        memory.answer(at, "int", answers, what)
    if count is not None:
        memory.write(count, "sizei", min(room, 1))


def glFlush(state: State) -> None:
    """Do nothing, since the mock holds no call back."""


def glFinish(state: State) -> None:
    state.waits += 1
    for query in (*state.objects["Query"].values(), *state.objects["Sync"].values()):
        query.due = 0
