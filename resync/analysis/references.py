"""Keeps proofs honest where a local is reached, or a value is made, in a way that is not followed."""

from __future__ import annotations

from resync.analysis.events import Frame
from resync.analysis.naming import Naming
from resync.analysis.terms import Term
from resync.analysis.values import Local, Place, Values
from resync.model.nodes import Expr, Type, root_variables
from resync.model.survey import Survey


class References(Naming):
    def __init__(self, survey: Survey, values: Values, frame: Frame, concrete: bool) -> None:
        super().__init__(survey, values, frame, concrete)
        self.classes = survey.classes(frame.names)
        self.acting_per_thread = self.classes.acting_per_thread

    def locate(self, node: Expr) -> Place | Term:
        raise NotImplementedError

    def referred_to(self, node: Expr) -> Place | Term:
        """For an expression that is to be written to, or read later."""
        return self.kept(self.locate(node), node)

    def kept(self, place: Place | Term, node: Expr) -> Place | Term:
        """Some that name a place, such as `c ? a : b`, are evaluated to a value."""
        if not isinstance(place, Term) or place.op in ("pointer", "address", "lambda", "group"):
            return place
        return self.values.doubted(place) if self.let_go(node) else place

    def let_go(self, node: Expr) -> bool:
        """Lose track of the locals that an expression may name a part of, and say whether there are any."""
        variables = [variable for variable in root_variables(node) if not variable.type.const]
        for variable in variables:
            key = (variable, self.frame.scope)
            self.lose_track(self.get(key))
            self.escape(Local(key))
        return bool(variables)

    def as_its_class_gives(self, value: Term, node: Expr) -> Term:
        """Operators are taken for arithmetic, which proves nothing of one that asks for the thread's index."""
        type_ = self.type_of(node) if self.acting_per_thread else None
        return (
            self.values.doubted(value) if type_ and type_.is_value and type_.name in self.acting_per_thread else value
        )

    def as_built(self, value: Term, node: Expr, wanted: Type) -> Term:
        """Where it may be converted by a constructor, which is not followed."""
        if not wanted.is_value or wanted.name not in self.classes.built_per_thread:
            return value
        given = self.type_of(node)
        is_one_already = given.name == wanted.name if given else value.op == "record"
        return value if is_one_already else self.values.doubted(value)
