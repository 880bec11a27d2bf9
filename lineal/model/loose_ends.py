"""Declared NAMEs that are not linked as their author meant."""

from lineal.model.results import Result


class LooseEnd(Result):
    name: str
    problem: str
    declared_by: str
    """The asset or connector."""
    file: str
    line: int | None
    suggestions: list[str]

    def __str__(self) -> str:
        place = f"{self.file}, line {self.line}" if self.line else self.file
        hint = f" Did you mean {' or '.join(self.suggestions)}?" if self.suggestions else ""
        return f"{place}: {self.declared_by} names {self.name}, which {self.problem}.{hint}"
