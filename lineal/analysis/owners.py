"""Who answers for a dataset or a job, and which people that means."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from sqlalchemy import select

from lineal.analysis.declarations import declared
from lineal.analysis.facts import DatasetFacts
from lineal.analysis.lens import Lens
from lineal.analysis.patterns import AnnotationIndex, names_match
from lineal.analysis.tasks import launching_tasks
from lineal.model.declared import Person, Team
from lineal.store.keys import one_of
from lineal.store.tables import jobs

PLACEHOLDERS = frozenset(
    ("", "-", "?", "airflow", "n/a", "nobody", "none", "null", "tbd", "todo", "unassigned", "unknown")
)
_NAMED_ADDRESS = re.compile(r"[^<>]*<([^<>]+@[^<>]+)>")
_OWNERS = select(jobs.c.id, jobs.c.owners).where(one_of(jobs.c.id), jobs.c.owners.is_not(None))


class Directory:
    """The declared teams and their people. Any spelling of an owner will do, in any letter case."""

    def __init__(self, teams: Iterable[Team]) -> None:
        self._teams: dict[str, Team] = {}
        self._people: dict[str, Person] = {}
        for team in teams:
            # Several files may each add people to one team.
            whole = self._teams.setdefault(_key(team.name), replace(team, members=[]))
            whole.email = whole.email or team.email
            whole.members += [each for each in team.members if _spellings(each) and each not in whole.members]
            for spelling in filter(None, (team.email, *team.aliases)):
                self._teams.setdefault(_key(spelling), whole)
            for person in team.members:
                for spelling in _spellings(person):
                    self._people.setdefault(spelling, person)

    def team_of(self, owner: str) -> Team | None:
        return self._teams.get(_key(owner))

    def people_of(self, owner: str) -> list[Person]:
        """A team's members, or the one person. Nobody for a placeholder."""
        key = _key(owner)
        if team := self._teams.get(key):
            return team.members
        if key in PLACEHOLDERS:
            return []
        if key in self._people:
            return [self._people[key]]
        if key.startswith("@"):
            return [Person(handle=key[1:])]
        return [Person(email=key) if "@" in key else Person(user=owner.strip())]

    def addresses_of(self, owner: str) -> list[str]:
        """Where to write: a team's own address, or else its people's."""
        if (team := self.team_of(owner)) and team.email:
            return [team.email]
        return list(dict.fromkeys(person.email for person in self.people_of(owner) if person.email))

    def is_member(
        self, owner: str, *, user: str | None = None, email: str | None = None, handle: str | None = None
    ) -> bool:
        """Whether someone speaks for the owner. Like is compared with like: a user name is no handle."""
        asking = _identities(Person(email, handle, user))
        return any(asking & _identities(person) for person in self.people_of(owner))

    def parties(self, owners: Iterable[str]) -> list[str]:
        """The real owners among these, sorted, each under its one name."""
        names = {self._name(owner) for owner in owners if self.people_of(owner)}
        by_key = {_key(name): name for name in sorted(names)}
        for address in [key for key in by_key if "@" in key[1:]]:
            # "Finance" beside finance@example.com is one party, given by name and by address.
            if name := by_key.get(address.partition("@")[0]):
                names.discard(address if self.team_of(name) else name)
        return sorted(names.intersection(by_key.values()))

    def _name(self, owner: str) -> str:
        key = _key(owner)
        if team := self._teams.get(key):
            return team.name
        if person := self._people.get(key):
            return _spellings(person)[0]
        return key if "@" in key else owner.strip()


class Ownership:
    """Applies the order of docs/owners.md: the first source that gives a real owner decides."""

    def __init__(self, lens: Lens) -> None:
        declarations = declared(lens)
        self._lens = lens
        self._directory = Directory(declarations.teams)
        owning = [each for each in declarations.annotations if each.owners]
        self._annotations = AnnotationIndex(each for each in owning if not each.column)
        self._column_annotations = AnnotationIndex(each for each in owning if each.column)
        self._parties: dict[tuple[str, ...], list[str]] = {}

    def of_datasets(self, facts: Collection[DatasetFacts]) -> dict[int, list[str]]:
        owners = {fact.id: next(filter(None, map(self._real, self._stated(fact))), []) for fact in facts}
        unowned = [fact for fact in facts if not owners[fact.id]]
        by_job = self.of_jobs({job_id for fact in unowned for job_id in fact.writers})
        for fact in unowned:
            owners[fact.id] = self._real(owner for job_id in fact.writers for owner in by_job[job_id])
        return owners

    def of_columns(self, fact: DatasetFacts, names: Collection[str]) -> list[str]:
        """Those who are declared to own any of these columns, beside the dataset's owners."""
        return self._real(
            owner
            for each in self._column_annotations.matching(fact.name)
            if any(names_match(each.column or "", name) for name in names)
            for owner in each.owners
        )

    def of_jobs(self, job_ids: Collection[int]) -> dict[int, list[str]]:
        """A job's own owners, or else those of the tasks that launch it."""
        owners = self._own(job_ids)
        launchers = launching_tasks(self._lens, [job_id for job_id in job_ids if not owners[job_id]])
        by_task = self._own({task.id for tasks in launchers.values() for task in tasks})
        for job_id, tasks in launchers.items():
            owners[job_id] = self._real(owner for task in tasks for owner in by_task[task.id])
        return owners

    def _stated(self, fact: DatasetFacts) -> Iterator[list[str]]:
        yield from (each.owners for each in self._annotations.by_name(fact.name))
        yield fact.description.get("owners", [])
        yield from (each.owners for each in self._annotations.by_pattern(fact.name))

    def _own(self, job_ids: Collection[int]) -> dict[int, list[str]]:
        rows = self._lens.rows(_OWNERS, set(job_ids) - self._lens.rights.hidden_jobs)
        return defaultdict(list, {job_id: self._real(json.loads(owners)) for job_id, owners in rows})

    def _real(self, owners: Iterable[str]) -> list[str]:
        given = tuple(owners)
        if given not in self._parties:
            self._parties[given] = self._directory.parties(given)
        return list(self._parties[given])


def directory(lens: Lens) -> Directory:
    return Directory(declared(lens).teams)


def owners_of(lens: Lens, facts: Collection[DatasetFacts]) -> dict[int, list[str]]:
    return Ownership(lens).of_datasets(facts)


def _key(owner: str) -> str:
    address = _NAMED_ADDRESS.fullmatch(owner.strip())
    return (address[1] if address else owner).strip().lower()


def _identities(person: Person) -> set[tuple[str, str]]:
    given = {"email": person.email, "user": person.user, "handle": (person.handle or "").lstrip("@")}
    return {(kind, value.strip().lower()) for kind, value in given.items() if value}


def _spellings(person: Person) -> list[str]:
    handle = person.handle and f"@{person.handle.lstrip('@')}"
    return [_key(each) for each in (person.email, person.user, handle, person.name) if each]
