"""Expands macros, and remembers where each token was written."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from resync.syntax.lexing import LITERAL, TOKEN, words_in
from resync.syntax.limits import MAX_EXPANDED_TOKENS, MAX_NESTING, Unreadable
from resync.syntax.macros import BODY, Expansion, Invocation, Macro, Token

Lookup = Callable[[str, int], Macro | None]  # by name and offset


def expand(path: Path, code: str, start: int, end: int, lookup: Lookup, names: Collection[str]) -> Expansion:
    """`names` has each word of the range that may be a macro."""
    return _Expander(path, code, end, lookup).run(start, names)


def expand_text(text: str, macros: Mapping[str, Macro]) -> str:
    return expand(Path(), text, 0, len(text), lambda name, _: macros.get(name), macros.keys() & words_in(text)).text


_NOTHING: frozenset[str] = frozenset()
_WORD_OR_STRING = re.compile(rf"\w+|{LITERAL}", re.ASCII)


class _Expander:
    def __init__(self, path: Path, code: str, end: int, lookup: Lookup) -> None:
        self.code, self.end, self.lookup = code, end, lookup
        self.result = Expansion(path)
        self.parts: list[str] = []
        self.length = self.position = self.spent = 0
        self.pending: list[Token | Invocation] = []  # a stack; an invocation marks the end of its own tokens

    def run(self, start: int, names: Collection[str]) -> Expansion:
        self.position = start
        for word in _WORD_OR_STRING.finditer(self.code, start, self.end) if names else ():
            if word[0] in names and word.start() >= self.position and self.lookup(word[0], word.start()):
                self.emit(Token(self.code[self.position : word.start()], self.position, None, (), _NOTHING))
                self.position = word.end()
                self.pending.append(Token(word[0], word.start(), None, (), _NOTHING))
                self.drain()
        self.emit(Token(self.code[self.position : self.end], self.position, None, (), _NOTHING))
        self.result.text = "".join(self.parts)
        return self.result

    def emit(self, token: Token, gap: str = "") -> None:
        self.result.starts.append(self.length)
        self.result.pieces.append(token)
        self.parts.append(text := token.text + gap)
        self.length += len(text)

    def drain(self) -> None:
        while self.pending:
            token = self.pending.pop()
            if isinstance(token, Invocation):
                token.end = self.length - 1
                continue
            is_free_name = token.text.isidentifier() and token.text not in token.hidden
            macro = self.lookup(token.text, self.position) if is_free_name else None
            if macro and macro.parameters is None:
                self.substitute(macro, token, token, [])
            elif macro and self.parenthesis_follows():
                self.substitute(macro, token, *self.arguments(macro))
            else:
                self.emit(token, " ")

    def parenthesis_follows(self) -> bool:
        for token in reversed(self.pending):
            if isinstance(token, Token):
                return token.text == "("
        match = TOKEN.search(self.code, self.position, self.end)
        return match is not None and match[0] == "("

    def take(self) -> Token:
        while self.pending:
            if isinstance(token := self.pending.pop(), Token):
                return token
        match = TOKEN.search(self.code, self.position, self.end)
        if not match:
            raise Unreadable("a macro's arguments are never closed")
        self.position = match.end()
        return Token(match[0], match.start(), None, (), _NOTHING)

    def arguments(self, macro: Macro) -> tuple[Token, list[list[Token]]]:
        self.take()
        arguments: list[list[Token]] = [[]]
        most = len(macro.parameters or ()) if macro.variadic else None  # the last takes the commas that are left
        depth = 0
        while (token := self.take()).text != ")" or depth:
            depth += (token.text == "(") - (token.text == ")")
            if token.text == "," and not depth and len(arguments) != most:
                arguments.append([])
            else:
                arguments[-1].append(token)
        return token, arguments

    def substitute(self, macro: Macro, name: Token, last: Token, arguments: list[list[Token]]) -> None:
        if len(name.trail) >= MAX_NESTING:
            raise Unreadable(f"macros nest deeper than the limit of {MAX_NESTING}")
        call = Invocation(macro, name, last, self.length)
        self.result.invocations.append(call)
        trail, hidden, parameters = (*name.trail, (call, BODY)), name.hidden | {macro.name}, macro.parameters or ()
        made = Token('""', -1, macro, trail, hidden)  # by `#`, whose text never matters, or by `##`
        tokens: list[Token] = []
        operator, has_left_operand = "", False
        for text, offset in macro.tokens:
            if text == "##" or (text == "#" and parameters):
                operator = text
                continue
            if operator == "#":
                new = [made]
            elif text in parameters:
                new = _argument(call, parameters.index(text), arguments)
            else:
                new = [Token(text, offset, macro, trail, hidden)]
            if operator == "##" and has_left_operand:
                self.paste(tokens, new, call, made)
            else:
                tokens += new
                has_left_operand = bool(new)
            operator = ""
            if self.spent + len(tokens) > MAX_EXPANDED_TOKENS:
                raise Unreadable(f"macro expansion passes the limit of {MAX_EXPANDED_TOKENS:,} tokens")
        self.spent += len(tokens) + len(trail)
        self.pending.append(call)
        self.pending += reversed(tokens)

    def paste(self, left: list[Token], right: list[Token], call: Invocation, made: Token) -> None:
        """Add `right` to `left` across a `##`."""
        if not left:
            left += right
        elif left[-1].text == ",":  # `, ##__VA_ARGS__` drops the comma if nothing follows
            left[-1:] = [left[-1], *right] if right else []
        elif right:
            joined = self.operand(left[-1], call) + self.operand(right[0], call)
            left[-1:] = [made._replace(text=joined), *right[1:]]

    def operand(self, token: Token, call: Invocation) -> str:
        """An operand of `##`. Arguments are substituted raw, so catch up on what an outer macro would have expanded."""
        text = token.text
        if any(step is not call and slot != BODY for step, slot in token.trail):
            seen = set()
            while (macro := self.lookup(text, self.position)) and macro.parameters is None and text not in seen:
                seen.add(text)
                text = macro.body.strip()
        return text


def _argument(call: Invocation, index: int, arguments: list[list[Token]]) -> list[Token]:
    """Each token's trail leads into this argument, and on through whatever set it apart from the macro's name."""
    shared = call.name.trail
    route = (*shared, (call, index))
    found = []
    for text, offset, macro, own, hidden in arguments[index] if index < len(arguments) else ():
        trail = route if own == shared else (*route, *(step for step in own if step not in shared))
        found.append(Token(text, offset, macro, trail, hidden))
    return found
