"""The file system as the engine is shown it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from types import MappingProxyType

from resync import engine
from resync.embedded import Hosts
from resync.engine.inputs import Inputs
from resync.project.cache import DiskStore
from resync.project.compiler import CompilerFlags
from resync.project.config import Config, config_in, read_config
from resync.project.database import CompileCommands
from resync.project.discovery import Patterns, Selection, is_excluded, is_source, kept_files, walk
from resync.project.disk import Contents, Disk
from resync.project.git import checkout_around
from resync.project.options import ConfigError, Options, require_known
from resync.project.settings import Settings, merge


class Workspace:
    """Reads each config and lists each project once. Make a new workspace when one of them changes."""

    def __init__(self, options: Options | None = None) -> None:
        self.options = options or Options()
        self.contents, self.hosts = Contents(), Hosts()
        self._configs: dict[Path, Config] = {}
        self._databases: dict[Path, CompileCommands] = {}
        self._selections: dict[Path | None, Selection] = {}
        self._settings: dict[tuple[Path | None, Path | None], Settings] = {}
        self._roots: dict[Path, Path | None] = {}
        self._listings: dict[Path, list[Path]] = {}
        self._check_rule_names(self.options, None)
        self._only_config = Config() if self.options.isolated else None
        if self.options.config:
            self._only_config = read_config(Path(self.options.config).resolve())
            self._check_rule_names(self._only_config.options, self._only_config.path)

    @cached_property
    def rules(self) -> list[engine.Rule]:
        return engine.load_rules()

    def settings(self, path: Path) -> Settings:
        """The settings of a file, which need not exist, or of the files in a folder."""
        path = path.absolute()
        config = self._config(path if os.path.isdir(path) else path.parent)
        database = self.options.compile_commands or config.options.compile_commands
        key = (config.path, path if database else None)
        if key not in self._settings:
            if database and database not in self._databases:
                self._databases[database] = CompileCommands(Path(database).resolve())
            entries = self._databases[database].builds(path) if database else [CompilerFlags()]
            self._settings[key] = merge(self.options, config, entries)
        return self._settings[key]

    def discover(self, paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
        """The real paths of the files that are named, and of the source files in the folders that are."""
        files: set[Path] = set()
        for given in paths:
            try:
                path = Path(os.path.realpath(given, strict=True))
                if path.is_dir():
                    files.update(walk(path, self._selection, self.contents.read))
                elif path.is_file():
                    files.add(path)
                else:
                    raise ConfigError(f"{given} is neither a file nor a folder; use `-` to read a pipe")
            except OSError as error:
                culprit = error.filename if os.path.exists(given) else given
                raise ConfigError(f"cannot read {culprit}: {error.strerror}") from error
        return sorted(files)

    def excludes(self, file: Path) -> bool:
        """Whether an `exclude` pattern covers the file, which `discover` overlooks for a file that is named."""
        return any(
            is_excluded(path, path != file, self._selection(path.parent).exclude) for path in (file, *file.parents)
        )

    def root(self, path: Path) -> Path | None:
        """The folder of the project around a real path: its checkout, or else its config's."""
        folder = path if os.path.isdir(path) else path.parent
        if folder not in self._roots:
            config = self._config(folder).path
            own = config.parent if config and folder.is_relative_to(config.parent) else None
            self._roots[folder] = checkout_around(folder) or own
        return self._roots[folder]

    def evidence(self, paths: Iterable[Path]) -> list[Path]:
        """Every source file of the projects around some real paths, excluded or not."""
        given = set(paths)
        folders = {path for path in given if os.path.isdir(path)}
        roots = {root for root in map(self.root, given) if root}
        # A folder that is named counts even where git ignores it.
        return sorted((given - folders).union(*map(self._sources_in, roots | folders)), key=str)

    def inputs(
        self, files: Sequence[Path], overlay: Mapping[Path, bytes] = MappingProxyType({}), around: Iterable[Path] = ()
    ) -> Inputs:
        """`overlay` holds text that stands in for what is on disk, and `around` the paths that gave the files."""
        disk = Disk(self.contents, overlay)
        # Before any worker starts, so that all see the same bytes and a bad config stops the run at once.
        policies = {file: self.settings(file).policy for file in files}
        for file in files:
            disk.read(file)
        return Inputs(
            files=files,
            evidence=self.evidence({*files, *around}),
            read=disk.read,
            resolve=disk.resolve,
            policy=lambda path: policies.get(path) or self.settings(path).policy,
            jobs=self.settings(files[0] if files else Path.cwd()).jobs,
            store=None if self.options.no_cache else DiskStore(self.rules),
        )

    def _sources_in(self, folder: Path) -> list[Path]:
        if folder not in self._listings:
            chosen = self._selection(folder)
            files = kept_files(
                folder,
                takes=lambda file: is_source(file) or chosen.includes(file),
                enters=lambda inner: os.access(inner, os.R_OK | os.X_OK),
            )
            self._listings[folder] = list(files)
        return self._listings[folder]

    def _config(self, folder: Path) -> Config:
        if self._only_config is not None:
            return self._only_config
        if folder not in self._configs:
            config = config_in(folder)
            if config is None:
                config = Config() if folder == folder.parent else self._config(folder.parent)
            else:
                self._check_rule_names(config.options, config.path)
            self._configs[folder] = config
        return self._configs[folder]

    def _selection(self, folder: Path) -> Selection:
        config = self._config(folder)
        if config.path not in self._selections:
            include, exclude = None, []
            if config.path and config.options.include is not None:
                include = Patterns(config.path.parent, config.options.include, config.path)
            if self.options.include is not None:
                include = Patterns(Path.cwd(), self.options.include, "--include")
            if config.path and config.options.exclude:
                exclude.append(Patterns(config.path.parent, config.options.exclude, config.path))
            if self.options.exclude:
                exclude.append(Patterns(Path.cwd(), self.options.exclude, "--exclude"))
            self._selections[config.path] = Selection(include, exclude)
        return self._selections[config.path]

    def _check_rule_names(self, options: Options, where: Path | None) -> None:
        if names := [*(options.select or ()), *options.ignore]:
            require_known(names, [rule.name for rule in self.rules], "rule", where)
