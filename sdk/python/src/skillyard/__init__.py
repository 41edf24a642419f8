"""The client of Skillyard. `Skillyard` blocks, and `AsyncSkillyard` has the same methods for `await`."""

from . import errors, models
from ._async.client import AsyncSkillyard
from ._error import SkillyardError
from ._sync.client import Skillyard
from ._wire import if_unchanged

__all__ = ["AsyncSkillyard", "Skillyard", "SkillyardError", "errors", "if_unchanged", "models"]
