"""Our own implementation of the names that FERAL plugins import."""

from .client import FeralClient
from .device import HUPDevice
from .genui import GenUICard, GenUIComponent, GenUIMetric
from .manifest import Endpoint, Parameter, SkillManifest
from .plugin import FeralPlugin
from .tool import feral_tool

__all__ = [
    "Endpoint",
    "FeralClient",
    "FeralPlugin",
    "GenUICard",
    "GenUIComponent",
    "GenUIMetric",
    "HUPDevice",
    "Parameter",
    "SkillManifest",
    "feral_tool",
]
