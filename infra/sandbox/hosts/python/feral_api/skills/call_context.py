from dataclasses import dataclass


@dataclass(frozen=True)
class CallContext:
    session_id: str = ""
    tool_name: str = ""
    call_id: str = ""
    bound: bool = False
    surface: str = "api"
    turn_id: str = ""
    plan_mode: bool = False


_current = CallContext()


def bind(session_id: str, tool_name: str, call_id: str) -> None:
    """A sandbox serves one call at a time."""
    global _current
    _current = CallContext(session_id, tool_name, call_id, bound=True)


def current_context() -> CallContext:
    return _current


def require_context(feature: str = "") -> CallContext:
    return _current
