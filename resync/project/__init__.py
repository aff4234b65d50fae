"""Which files to read, and with which settings."""

from resync.project.baseline import Baselines
from resync.project.options import ConfigError, Options
from resync.project.settings import Settings
from resync.project.workspace import Workspace

__all__ = ["Baselines", "ConfigError", "Options", "Settings", "Workspace"]
