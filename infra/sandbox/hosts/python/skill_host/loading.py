"""Imports a skill's files, and says where they went wrong."""

import importlib
import importlib.machinery
import importlib.util
import inspect
import os
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from .adapter import Json

Base = TypeVar("Base")

SKILL = Path(os.environ["SKILL_DIR"])
_HOSTS = Path(__file__).parents[1]


class SkillError(Exception):
    """A sentence for the skill's author."""


def import_entry(entry: str, package: str) -> ModuleType:
    """A file at the top becomes a module of `package`, so that its relative imports find the framework."""
    path = SKILL / entry
    root = path.parent
    while root != SKILL and (root / "__init__.py").exists():
        root = root.parent
    sys.path[:0] = [folder for folder in {str(root), str(SKILL)} if folder not in sys.path]
    if path.parent != SKILL:
        parts = path.relative_to(root).with_suffix("").parts
        return importlib.import_module(".".join(parts).removesuffix(".__init__"))

    if package not in sys.modules:
        holder = importlib.machinery.ModuleSpec(package, None, is_package=True)
        holder.submodule_search_locations = [str(SKILL)]
        sys.modules[package] = importlib.util.module_from_spec(holder)
    name = f"{package}.{path.stem}"
    if name in sys.modules:
        return sys.modules[name]
    # By loader, since a file's name need not be one that `import` could spell.
    loader = importlib.machinery.SourceFileLoader(name, str(path))
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, loader, origin=str(path)))
    module.__file__ = str(path)
    sys.modules[name] = module
    try:
        loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module


def find_subclasses(
    modules: Sequence[ModuleType], base: type[Base], preferred: Sequence[str] = ()
) -> list[type[Base]]:
    """The class with a preferred name, or else all but those that others build on, in the order written."""
    found = {
        (name, value): None
        for module in modules
        for name, value in vars(module).items()
        if inspect.isclass(value) and issubclass(value, base) and value is not base
    }
    for name, value in found:
        if name in preferred:
            return [value]
    classes = [value for _, value in found]
    parents = {parent.__name__ for value in classes for parent in value.__mro__[1:]}
    return list({value.__name__: value for value in classes if value.__name__ not in parents}.values())


def find_subclass(modules: Sequence[ModuleType], base: type[Base]) -> type[Base] | None:
    """The one class that is the skill."""
    classes = find_subclasses(modules, base)
    if len(classes) > 1:
        names = ", ".join(sorted(value.__name__ for value in classes))
        raise SkillError(
            f"It defines several {base.__name__} classes ({names}). Make each a skill of its own."
        )
    return next(iter(classes), None)


def message_of(error: BaseException) -> str:
    if isinstance(error, SyntaxError):
        return f"{type(error).__name__}: {error.msg}"
    # The frameworks' convention: a skill explains a failure by raising ValueError.
    if type(error) in (SkillError, ValueError) and str(error):
        return str(error)
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def fault_of(error: BaseException) -> Json:
    """The last line of the skill's own that was running, and the module that it lacked."""
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno))
    fault: Json = {}
    for file, line in places:
        if Path(file).is_relative_to(SKILL):
            fault = {"file": str(Path(file).relative_to(SKILL)), "line": line}
    # Our modules have only some of the names that the framework's own have.
    if isinstance(error, ImportError) and (error.path is None or Path(error.path).is_relative_to(_HOSTS)):
        fault["missingModule"] = error.name
    return fault
