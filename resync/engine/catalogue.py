"""Searches the whole project's text, and records what each part of a run asks of it."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from resync.engine.cache import digest
from resync.engine.inputs import Inputs, Policy
from resync.syntax.files import Namesakes, header_name, included_names, namesakes_among
from resync.syntax.lexing import blank_comments, words_in

_ODD_INCLUDE = re.compile(rb'include[ \t]*"([^"\n\0]++)(?<!\.h)(?<!\.hpp)(?<!\.cuh)"')
_FEW_SEARCHES = 40  # after so many, an index costs less than going through the text again

Question = tuple[str, str]  # its kind, and what it is about


class Catalogue:
    """No file is preprocessed for it, so dead arms count."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs, self.named = inputs, frozenset(inputs.files)
        self.paths = {str(path): path for path in (*inputs.evidence, *inputs.files)}
        self.namesakes: Namesakes = namesakes_among(self.paths.values())
        self._searches = 0
        self._answers: dict[Question, object] = {}
        self._includes: dict[str, list[str]] = {}
        self._code_words: dict[str, frozenset[str]] = {}
        self._policies: dict[Policy, str] = {}

    @cached_property
    def texts(self) -> dict[str, bytes]:
        """With the files that these include from beside them, whatever their suffix."""
        found = {name: self.inputs.read(path) or b"" for name, path in sorted(self.paths.items())}
        for file in (pending := list(found)):
            for written in _ODD_INCLUDE.findall(found[file]):
                name = str(self.inputs.resolve(Path(os.path.dirname(file), os.fsdecode(written))))
                if name not in found and (data := self.inputs.read(Path(name))):
                    found[name], self.paths[name] = data, Path(name)
                    pending.append(name)
        return found

    def includes(self, file: str) -> list[str]:
        """With their quotes or brackets."""
        if file not in self._includes:
            self._includes[file] = included_names(self.texts[file].decode("latin-1"))
        return self._includes[file]

    def beside(self, file: str, written: str) -> str | None:
        """The header in the includer's own folder, which wins whatever the flags say."""
        header = os.path.normpath(os.path.join(os.path.dirname(file), header_name(written)))
        return header if written[0] == '"' and header in self.paths else None

    def includers(self, header: str) -> list[str]:
        """The files that may include it directly."""
        including = self._including.get(os.path.basename(header).lower(), ())
        return [file for file, written in including if self.beside(file, written) in (None, header)]

    def mentioning(self, names: Sequence[str]) -> list[str]:
        self._searches += len(names)
        if self._searches > _FEW_SEARCHES:
            likely = (file for file, words in self._words.items() if not words.isdisjoint(names))
        else:
            likely = (file for file, data in self.texts.items() if any(name.encode() in data for name in names))
        return [file for file in likely if not self._words_of_code(file).isdisjoint(names)]

    def _words_of_code(self, file: str) -> frozenset[str]:
        if file not in self._code_words:
            self._code_words[file] = words_in(blank_comments(self.texts[file].decode("latin-1")))
        return self._code_words[file]

    def answer(self, question: Question) -> object:
        """It changes whenever the real answer does."""
        if question not in self._answers:
            self._answers[question] = self._work_out(*question)
        return self._answers[question]

    def spelled(self, policy: Policy) -> str:
        if policy not in self._policies:
            selected = None if policy.select is None else sorted(policy.select)
            self._policies[policy] = digest(policy.builds, selected, sorted(policy.ignore), policy.style)
        return self._policies[policy]

    def _work_out(self, kind: str, subject: str) -> object:
        if kind == "file":
            path = self.paths.get(subject) or Path(subject)
            data = self.inputs.read(path)
            return None if data is None else (sha256(data).hexdigest(), self.spelled(self.inputs.policy(path)))
        searches: dict[str, Callable[[], object]] = {
            "link": lambda: str(self.inputs.resolve(Path(subject))),
            "namesakes": lambda: self.namesakes(subject),
            "mentioning": lambda: self.mentioning(subject.split()),
            "includers": lambda: self.includers(subject),
            "unnamed includers": lambda: [
                each for each in self.includers(subject) if self.paths[each] not in self.named
            ],
        }
        return searches[kind]()

    @cached_property
    def _including(self) -> dict[str, list[tuple[str, str]]]:
        index = defaultdict(list)
        for file in self.texts:
            for written in self.includes(file):
                index[header_name(written).rpartition("/")[2].lower()].append((file, written))
        return index

    @cached_property
    def _words(self) -> dict[str, frozenset[str]]:
        return {file: words_in(data.decode("latin-1")) for file, data in self.texts.items()}


class Enquiry:
    """A part's only view of the project. If each of its questions has the same answer, so has the part."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self.questions: dict[Question, None] = {}

    def read(self, path: Path) -> bytes | None:
        self.questions["file", str(path)] = None
        return self._catalogue.inputs.read(path)

    def resolve(self, path: Path) -> Path:
        self.questions["link", str(path)] = None
        return self._catalogue.inputs.resolve(path)

    def namesakes(self, name: str) -> Sequence[str]:
        self.questions["namesakes", name] = None
        return self._catalogue.namesakes(name)

    def mentioning(self, names: Iterable[str]) -> set[Path]:
        return self._files("mentioning", " ".join(sorted(names)))

    def includers(self, header: Path, only_unnamed: bool) -> set[Path]:
        return self._files("unnamed includers" if only_unnamed else "includers", str(header))

    def _files(self, kind: str, subject: str) -> set[Path]:
        self.questions[kind, subject] = None
        found = self._catalogue.answer((kind, subject))
        assert isinstance(found, list)
        return {self._catalogue.paths[each] for each in found}
