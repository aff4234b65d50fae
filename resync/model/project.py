"""The files of a run, and which of their declarations each can see."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from resync.model.functions import Function, Members, lower_function, lower_members
from resync.source import Flags, Source, Span
from resync.syntax.aliases import Aliases
from resync.syntax.arms import Arm
from resync.syntax.files import Directive, File, Files, Namesakes, Read, Resolve
from resync.syntax.lexing import words_in
from resync.syntax.limits import VAST_BYTES, Unreadable
from resync.syntax.macros import Macro
from resync.syntax.outline import Declaration, Outline, Scope
from resync.syntax.preprocessor import PROGRAMS, Preprocessor, Unit
from resync.syntax.replays import Misreading
from resync.syntax.scanner import outline_of
from resync.syntax.switches import Setting
from resync.syntax.vocabulary import MASK_BOX, SHARES, SYNCHRONIZES

Identity = tuple[Path, int]

_HOST_SOURCES = (".cpp", ".cc", ".cxx", ".c")
_PLATFORM = re.compile(r"HIP|ROCM|__NV|__CUDA")
_HIP_MACROS = {"__HIPCC__", "__HIP__", "__HIP_PLATFORM_AMD__", "__HIP_PLATFORM_HCC__"}


class Sources(NamedTuple):
    """What a project is read from, whichever build it is read for."""

    files: frozenset[Path]  # those that may be reported on and edited
    read: Read
    builds: Callable[[Path], Sequence[Flags]]
    resolve: Resolve
    namesakes: Namesakes  # all that an include may mean
    witnesses: frozenset[Path] = frozenset()  # the other files that are read
    launchers: frozenset[Path] = frozenset()  # those of them that see and name a kernel, whether or not they show CUDA


class Build(NamedTuple):
    """One way of compiling all the files."""

    entry: int = 0  # among the flags of each file that has so many
    first: tuple[Path, ...] = ()  # the files under whose macros the headers are read
    repeat: int = 0  # at which a header with no guard is read
    choice: int = 0  # among the headers that an include may mean equally well
    setting: Setting = Setting()
    overrules: bool = (
        False  # its setting wins over the flags' device and the source's toggles, so it serves only proofs
    )
    frees_defaults: bool = False  # no build really does, but what is proved so holds for any value of them

    def flags(self, options: Sequence[Flags]) -> Flags:
        given = options[self.entry if self.entry < len(options) else 0]
        return self.setting.applied_to(given._replace(arch=None) if self.overrules and self.setting.device else given)


class Project:
    """Reads as it would with no `earlier` project, but takes over that one's work on whatever has not changed."""

    def __init__(self, sources: Sources, build: Build, earlier: Project | None = None, is_edit: bool = False) -> None:
        """A repair's edits leave each includer with the macros that it had, so it misreads the same headers."""
        self.sources, self.build, self.files = sources, build, sources.files
        self.open_groups: Mapping[Path, set[int]] = {}  # that builds differ on
        # In each file, the macros that includers or flags differ on, with all of their definitions.
        self.open_macros: Mapping[Path, Mapping[str, list[Macro]]] = {}
        self.builds: Sequence[Project] = ()  # all that are checked, before any edit
        ordered = list(dict.fromkeys((*build.first, *sorted(self.files | sources.witnesses, key=_reading_order))))
        self.opened: Files = (
            earlier.opened.reopened(sources.read, build.choice)
            if earlier
            else Files(sources.namesakes, sources.read, sources.resolve, build.choice)
        )
        pinned = {name for name, value in build.setting.switches if build.overrules and value is not None}
        preprocessor = Preprocessor(
            self.opened, earlier.units if earlier else {}, build.frees_defaults, build.repeat, pinned
        )
        preprocessor.seeks_misreadings = not is_edit
        tops = [file for file in map(self.opened.open, ordered) if file]
        self.aliases: Aliases = earlier.aliases if earlier else Aliases(self.opened, tops, self.flags)
        for file in tops:
            is_cuda = file.path.suffix not in _HOST_SOURCES or file.shows_cuda or file.path in sources.launchers
            if is_cuda or self.aliases.are_used_by(file):
                preprocessor.load(file, self.flags(file.path))
        self.units: dict[Path, Unit] = preprocessor.units
        self.decided, self.repeats = preprocessor.decided, preprocessor.repeats
        self.misread: dict[Path, set[Misreading]] = earlier.misread if earlier and is_edit else preprocessor.misread
        self.all_units = {path: self.units.get(path) or Unit(f) for path, f in self.opened.opened.items() if f}
        self._outlined: dict[Unit, Outline] = {}
        self._functions: dict[tuple[Declaration, bool], Function | Unreadable] = {}
        self._earlier_functions: dict[tuple[Identity, bool], Function] = {}
        self._members: dict[Declaration, Members] = {}
        self._sites: dict[Path, list[tuple[Identity, Span]]] = {}
        self._sources: dict[Path, Source] = {}
        self._closures: dict[Unit, dict[Unit, None]] = {}
        self._visible: dict[Unit, dict[Unit, None]] = {}
        self._unedited: Project | None = None
        if earlier:
            self._take_over(earlier)

    def flags(self, path: Path) -> Flags:
        return self.build.flags(self.sources.builds(path))

    def _take_over(self, earlier: Project) -> None:
        self.open_groups, self.open_macros, self.builds = earlier.open_groups, earlier.open_macros, earlier.builds
        kept = set(self.units.values())
        self._outlined = {unit: outline for unit, outline in earlier._outlined.items() if unit in kept}
        self._earlier_functions = dict(earlier._earlier_functions)
        for (declaration, signature_only), function in earlier._functions.items():
            if declaration.unit in kept:
                self._functions[declaration, signature_only] = function
            elif isinstance(function, Function) and declaration in earlier.identities:
                self._earlier_functions[earlier.identity(declaration), signature_only] = function

    def with_texts(self, texts: Mapping[Path, bytes]) -> Project:
        """The same project with some files changed. The others are not read again."""
        opened, read = self.opened.opened, self.sources.read

        def reread(path: Path) -> bytes | None:
            if path in texts:
                return texts[path]
            if path not in opened:
                return read(path)
            file = opened[path]
            return file.data if file else None

        project = Project(self.sources._replace(read=reread), self.build, self, is_edit=True)
        project.sources, project._unedited = self.sources, self._unedited or self
        moved = self.open_groups.keys() & texts.keys()
        project.open_groups = dict(self.open_groups) | {
            path: _renumbered(self.open_groups[path], self.all_units[path].file, project.all_units[path].file)
            for path in moved
            if path in self.all_units and path in project.all_units
        }
        return project

    def is_added(self, function: Declaration, parameter: int) -> bool:
        """An edit appended this parameter, so only the calls that were edited too pass it."""
        before = self._before_edits(function)
        return bool(before and before.head and before.name == function.name and parameter >= before.head.accepted)

    def unedited(self, function: Function) -> Function:
        before = self._before_edits(function.declaration)
        return self._unedited.function(before) if self._unedited and before else function

    def _before_edits(self, function: Declaration) -> Declaration | None:
        identity = self.identities.get(function) if self._unedited else None
        return self._unedited.by_identity.get(identity) if self._unedited and identity else None

    @cached_property
    def has_own_use_for_box(self) -> bool:
        """Before any edit, it names the type that a fix may box a mask in."""
        return any(MASK_BOX in unit.text for unit in (self._unedited or self).all_units.values())

    @cached_property
    def by_identity(self) -> dict[Identity, Declaration]:
        return {identity: function for function, identity in self.identities.items()}

    def open_arms(self, span: Span) -> list[Arm]:
        """Those within a span that only some builds take."""
        unit = self.all_units[span.path]
        arms = (
            arm for group in self.open_groups.get(span.path, ()) if group in unit.taken for arm in unit.arms_of(group)
        )
        return sorted(arm for arm in arms if span.start < arm.start < span.end or span.start < arm.end < span.end)

    def is_hip(self, unit: Unit) -> bool:
        """Its program is one for HIP in this build."""
        top = self.units[unit.includer] if unit.includer else unit
        if ".hip" in top.path.suffixes or not _HIP_MACROS.isdisjoint(
            each.partition("=")[0] for each in self.flags(top.path).defines
        ):
            return True
        is_own_use = "hipThreadIdx_x" in top.code and "hipThreadIdx_x" not in top.macros
        return is_own_use or any(each.includes_hip for each in self.closure(top))

    def hip_includer(self, span: Span) -> Unit | None:
        """A program for HIP that has this text, since no `#if` around it asks for a platform."""
        unit = self.units[span.path]
        around = (group for group in unit.file.groups.values() if group[0].start < span.start < group[-1].start)
        if any(_PLATFORM.search(each.rest) for group in around for each in group):
            return None
        tops = (each for each in self.outlines if each.includer == each.path and each.path.suffix != ".cu")
        return next((each for each in tops if unit in self.closure(each) and self.is_hip(each)), None)

    def sites(self, path: Path) -> list[tuple[Identity, Span]]:
        """The places in a file that a repair can change: its functions, and the bodies of its macros."""
        if path not in self._sites:
            unit = self.all_units[path]
            functions = self.outlines[unit].functions if unit in self.outlines else []
            macros = enumerate(each.macro for each in unit.file.directives if each.keyword == "define")
            self._sites[path] = [(self.identities[function], function.span) for function in functions]
            self._sites[path] += [((path, -1 - index), m.span) for index, m in macros if m and m.span]
        return self._sites[path]

    def source(self, path: Path) -> Source:
        if path not in self._sources:
            file = self.all_units[path].file
            self._sources[path] = Source(path, b"" if file.problem else file.data)
        return self._sources[path]

    @cached_property
    def _includes(self) -> dict[Unit, list[Unit]]:
        return {unit: [self.units[path] for path in unit.includes] for unit in self.all_units.values()}

    def closure(self, unit: Unit) -> dict[Unit, None]:
        """A file and all that it includes."""
        if unit not in self._closures:
            found, stack, is_top = {unit: None}, [unit], unit.includer == unit.path
            while stack:
                for header in self._includes[stack.pop()]:
                    if is_top and header.includer != header.path:  # many programs share what a header brings
                        found |= self.closure(header)
                    elif header not in found:
                        found[header] = None
                        stack.append(header)
            self._closures[unit] = found
        return self._closures[unit]

    def visible_from(self, unit: Unit) -> dict[Unit, None]:
        """A header also sees what its first includer does, as a template in it would."""
        if unit not in self._visible:
            around = self.closure(self.units[unit.includer] if unit.includer else unit)
            own = dict.fromkeys(filter(self.outlines.__contains__, self.closure(unit) | around))
            while linked := {
                each: None for home in self._linked(own) for each in self.closure(home) if each not in own
            }:
                own |= linked
            self._visible[unit] = own
        return self._visible[unit]

    def _linked(self, units: dict[Unit, None]) -> list[Unit]:
        """The other files that define the device functions of which these have only prototypes."""
        found: list[Unit] = []
        for name in chain.from_iterable(filter(None, map(self._device_prototypes.get, units))):
            homes = [each for each in self.functions_by_name[name] if each.has_body]
            if not any(each.unit in units for each in homes):
                found += (each.unit for each in homes if is_exported(each))
        return found

    @cached_property
    def _device_prototypes(self) -> dict[Unit, set[str]]:
        exported = {each.name for each in self.definitions() if is_exported(each)}
        return {
            unit: {each.name for each in outline.functions if not each.has_body and each.name in exported}
            for unit, outline in self.outlines.items()
        }

    @cached_property
    def outlines(self) -> dict[Unit, Outline]:
        """Of the files that share a program with a kernel, a launch, or something that synchronizes."""
        units = self.units.values()
        marked = {unit for unit in units if unit.file.shows(SHARES) or unit.file.shows(SYNCHRONIZES)}
        wanted: dict[Unit, None] = {}
        for unit in units:
            is_program = unit.file.shows_cuda and (
                not marked.isdisjoint(self.closure(unit))
                or "<<<" in unit.code
                or "__global__" in unit.code
                or (unit.path.suffix == ".cu" and "__device__" in unit.code)
            )
            if is_program or unit.path in self.sources.launchers or self.aliases.are_used_by(unit.file):
                wanted |= self.closure(unit)
        self._outlined = {unit: self._outlined.get(unit) or outline_of(unit) for unit in wanted}
        return self._outlined

    @cached_property
    def is_vast(self) -> bool:
        """A library so large that to try every function which a name may mean would unfold all of it."""
        return sum(len(unit.text) for unit in self.outlines) > VAST_BYTES

    @cached_property
    def functions_by_name(self) -> dict[str, list[Declaration]]:
        index = defaultdict(list)
        for found in self.outlines.values():
            for declaration in found.functions:
                index[declaration.name].append(declaration)
        return dict(index)

    @cached_property
    def classes_by_name(self) -> dict[str, list[tuple[Unit, Scope]]]:
        index = defaultdict(list)
        for unit, found in self.outlines.items():
            for scope in found.classes:
                index[scope.name].append((unit, scope))
        return dict(index)

    @cached_property
    def members_by_word(self) -> dict[str, list[Declaration]]:
        """For each word, the declarations outside classes that might bring it in."""
        index = defaultdict[str, list[Declaration]](list)
        for found in self.outlines.values():
            for word, members in found.scope.members_by_word.items():
                index[word] += members
        return dict(index)

    @cached_property
    def namespace_members(self) -> list[Declaration]:
        """The using-directives and the aliases of namespaces."""
        members = (member for found in self.outlines.values() for member in found.scope.members)
        return [member for member in members if "namespace" in member.head_words]

    @cached_property
    def _base_names(self) -> frozenset[str]:
        scopes = (scope for found in self.outlines.values() for scope in found.classes)
        return words_in(" ".join(base for scope in scopes for base in scope.bases))

    def is_base(self, name: str) -> bool:
        return name in self._base_names

    def definitions(self) -> Iterator[Declaration]:
        return (item for found in self.outlines.values() for item in found.functions if item.has_body)

    @cached_property
    def identities(self) -> dict[Declaration, Identity]:
        """Functions are counted from the last conditional directive, so that their numbers hold in every build."""
        found = {}
        for unit, outline in self.outlines.items():
            starts = [each.start for each in unit.file.conditionals]
            counts = Counter[int]()
            for function in outline.functions:
                stretch = bisect_left(starts, function.start)
                found[function] = unit.path, stretch << 32 | counts[stretch]
                counts[stretch] += 1
        return found

    def identity(self, declaration: Declaration) -> Identity:
        """Names a function across the rounds of a repair, which never adds or removes one."""
        return self.identities[declaration.host or declaration]

    def function(self, declaration: Declaration, signature_only: bool = False) -> Function:
        key = (declaration, signature_only)
        if key not in self._functions:
            identity = self.identities.get(declaration)
            earlier = self._earlier_functions.pop((identity, signature_only), None) if identity else None
            try:
                self._functions[key] = lower_function(declaration, signature_only, earlier)
            except Unreadable as problem:
                self._functions[key] = problem.with_traceback(None)
        function = self._functions[key]
        if isinstance(function, Unreadable):
            raise Unreadable(str(function))
        return function

    def signature(self, declaration: Declaration) -> Function:
        """The whole function if that is at hand, and otherwise one whose body is left empty."""
        whole = self._functions.get((declaration, False))
        return whole if isinstance(whole, Function) else self.function(declaration, signature_only=True)

    def members(self, declaration: Declaration) -> Members:
        if declaration not in self._members:
            self._members[declaration] = lower_members(declaration)
        return self._members[declaration]


def _renumbered(groups: set[int], old: File, new: File) -> set[int]:
    """To merge the arms of a branch can change the order of the `#if` groups in them."""

    def spelled(directives: list[Directive]) -> tuple[str, ...]:
        return tuple(each.keyword + each.rest.strip() for each in directives)

    if spelled(old.conditionals) == spelled(new.conditionals):
        return groups
    known = {spelled(old.groups[number]) for number in groups}
    return {number for number, group in new.groups.items() if spelled(group) in known}


def _reading_order(path: Path) -> tuple[bool, bool, tuple[str, ...]]:
    """A header reads differently under its includer's macros, so CUDA sources go first and headers last."""
    return path.suffix != ".cu", path.suffix not in PROGRAMS, path.parts


def is_exported(function: Declaration) -> bool:
    """With relocatable device code, other files can call it."""
    head, unit = function.head, function.unit
    is_linked = head and head.on_device and not head.is_kernel and "static" not in head.specifiers
    return bool(is_linked) and unit.includer == unit.path and unit.path.suffix == ".cu"
