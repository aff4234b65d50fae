"""Lambdas: what they capture, and calls to them."""

from __future__ import annotations

from collections.abc import Sequence

from resync.analysis.events import Frame, Guard
from resync.analysis.frames import Argument, Frames
from resync.analysis.terms import BLOCK, Term
from resync.analysis.values import Local, Place
from resync.model.nodes import Lambda, Node, Variable


class Closures(Frames):
    def declare(self, variable: Variable) -> None:
        raise NotImplementedError

    def lambda_(self, node: Lambda) -> Term:
        for variable in node.captures:
            self.declare(variable)
        copies = {}
        for variable in node.copies:
            held = self.get(key := (variable, self.frame.scope))
            if variable.type.is_array and not variable.type.const:
                self.lose_track(held)
            elif held.op == "reference" and isinstance(held.place, Local):
                copies[key] = self.read(held.place)
            elif held.op != "reference" and key in self.variables:
                copies[key] = held
        return self.values.make("lambda", (node, self.frame, tuple(copies.items())), ())

    def call_lambda(self, value: Term, arguments: Sequence[Argument], node: Node) -> Place | Term:
        """A copy goes by the name of its original, and so takes the original's place for the length of the call."""
        closure, home, copies = value.args
        if any(frame.closure is closure for frame in self.frame.chain()):
            return self.values.symbol(1, BLOCK)
        frame = Frame(home.function, home.names, self.frame, node, self.frame.depth + 1, home.scope, closure, home.this)
        frame.settings, frame.types, frame.causes = home.settings, home.types, home.causes
        stale = {key: copy for key, copy in copies if closure.is_mutable or copy is not self.get(key)}
        arguments = [
            (self.detached(place) if isinstance(place, Local) and place.key in stale else place, given)
            for place, given in arguments
        ]
        originals = {key: self.get(key) for key in stale}
        for key, copy in stale.items():
            self.set(key, self.values.doubted(copy) if closure.is_mutable and copy.op != "lambda" else copy)
        result = self.run_frame(frame, closure.parameters, closure.body, arguments)
        for key, original in originals.items():
            is_untouched = key not in self.escaped and (closure.is_mutable or self.get(key) is stale[key])
            self.set(key, original if is_untouched or original.op == "reference" else self.values.doubted(original))
        return result

    def detached(self, original: Local) -> Term:
        self.escape(original)
        return self.read(original)

    def call_unseen_lambda(self, value: Term, node: Node) -> None:
        """Nothing says which threads the unseen code calls it in."""
        guard = Guard(self.values.truth(self.values.symbol(1, BLOCK)), "branch", node, self.frame)
        self.branch(guard, lambda: self.call_lambda(value, (), node), lambda: None)
