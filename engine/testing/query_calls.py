"""Implements MockGL's calls for timer queries."""

from typing import Any

from engine.gpu import enums
from engine.testing.records import require
from engine.testing.state import State

_LATENCY = 2  # a result is there once this many later queries have ended


class QueryCalls:
    """Gives MockGL timer queries, whose results arrive late, as a GPU's do."""

    _state: State
    _queries_ended = 0
    _query_nanoseconds = 0  # what each one measures

    def glBeginQuery(self, kind: int, name: int) -> None:
        require(not self._state.query, "a timer query is running already")
        self._state.query = self._state.find("Query", name)

    def glEndQuery(self, kind: int) -> None:
        query, self._state.query = self._state.query, None
        require(query, "no timer query is running")
        assert query is not None
        self._queries_ended += 1
        query.due, query.nanoseconds = self._queries_ended + _LATENCY, self._query_nanoseconds

    def glGetQueryObjectui64v(self, name: int, what: int, value: Any) -> None:
        query = self._state.find("Query", name)
        require(query.due and query is not self._state.query, f"Query {name} has not ended")
        is_available = self._queries_ended >= query.due
        require(is_available or what != enums.QUERY_RESULT, f"Query {name} would wait for the GPU")
        value[0] = query.nanoseconds if what == enums.QUERY_RESULT else is_available
