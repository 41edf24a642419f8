from typing import Any

from .models import Problem

_CLASSES: dict[str, type["SkillyardError"]] = {}


class SkillyardError(Exception):
    """A refusal from the gateway, or no answer from it. `skillyard.errors` has a subclass for each code."""

    code = "http_error"
    status = 0
    """The HTTP status, or 0 without an answer."""
    problem: Problem | None = None
    call_id: str | None = None
    """The call was accepted, and may still run. Wait for it rather than make it again."""
    idempotency_key: str | None = None
    """The request may have been accepted. Repeat it under this key, and it takes effect only once."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        _CLASSES.setdefault(cls.code, cls)


def create_error(code: str, message: str, status: int = 0, problem: Problem | None = None) -> SkillyardError:
    """A code from a newer gateway has no subclass, and gives the base class."""
    error = _CLASSES.get(code, SkillyardError)(message)
    error.code, error.status, error.problem = code, status, problem
    return error
