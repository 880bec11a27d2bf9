"""Matches the names and patterns that declarations use."""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from lineal.model.declared import Annotation


def names_match(pattern: str, name: str) -> bool:
    """Whether the pattern matches the full name or an ending of it, in any letter case."""
    return _compiled(pattern).match(name.lower()) is not None


class AnnotationIndex:
    """Finds a dataset's annotations without trying each one that gives a plain name."""

    def __init__(self, annotations: Iterable[Annotation]) -> None:
        self._named: dict[str, list[Annotation]] = defaultdict(list)
        self._patterns: list[Annotation] = []
        for annotation in sorted(annotations, key=lambda each: -len(each.match.replace("*", ""))):
            group = self._patterns if "*" in annotation.match else self._named[annotation.match.lower()]
            group.append(annotation)

    def matching(self, name: str) -> list[Annotation]:
        """The most specific first."""
        return self.by_name(name) + self.by_pattern(name)

    def by_name(self, name: str) -> list[Annotation]:
        """Those that give the name or an ending of it, the longest first."""
        if not self._named:
            return []
        folded = name.lower()
        starts = [0, *(separator.end() for separator in re.finditer("[./]", folded))]
        return [each for start in starts for each in self._named.get(folded[start:], ())]

    def by_pattern(self, name: str) -> list[Annotation]:
        """Those whose pattern matches, the one that spells out the most first."""
        return [each for each in self._patterns if names_match(each.match, name)]


@lru_cache(maxsize=4096)
def _compiled(pattern: str) -> re.Pattern[str]:
    # Only `*` is special: brackets and question marks occur in real names.
    glob = pattern.lower().replace("[", "[[]").replace("?", "[?]")
    return re.compile("(?s:.*[./])?" + fnmatch.translate(glob))
