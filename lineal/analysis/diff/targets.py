"""Puts a project that was compiled for another target under the names of a reference."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

from lineal.model import identity
from lineal.model.observation import DatasetRef, JobReport, Observation, Statement

Move = Callable[[DatasetRef], DatasetRef]
Namespace = tuple[str, tuple[str, ...]]
Pairs = list[tuple[JobReport, JobReport]]
_PART = r"""(?:"[^"\n]+"|`[^`\n]+`|\[[^]\n]+\]|\w+)"""


def aligned(observation: Observation, reference: Observation) -> Observation:
    """The observation itself if both have one target."""
    theirs = {job.key: job for job in reference.jobs}
    pairs = [(job, theirs[job.key]) for job in observation.jobs if job.key in theirs]
    unedited = [(a, b) for a, b in pairs if a.code and b.code and a.code.digest == b.code.digest]
    moves = dict(_paired_outputs(unedited))
    if observation.scope.key == reference.scope.key and all(old == new for old, new in moves.items()):
        return observation
    places: dict[Namespace, Counter[Namespace]] = defaultdict(Counter)
    for old, new in moves.items():
        places[_namespace(old)][_namespace(new)] += 1
    witnessed = {place for usual in places.values() for place in usual}
    for old, new in _paired_outputs(pairs):
        # An edit may have given a model another name, or taken it out of its neighbours' schema.
        usual = places[_namespace(old)]
        if old not in moves and (_namespace(new) in usual or _namespace(new) not in witnessed):
            moves[old] = _within(old, _namespace(new))
            usual[_namespace(new)] += 1
    built = {ref for job in observation.jobs for ref in _outputs(job)}
    for old, new in _paired_inputs(pairs):
        if old not in built:
            moves.setdefault(old, new)
            places[_namespace(old)].setdefault(_namespace(new), 0)
    for ref in {*built, *(report.ref for report in observation.datasets)} - moves.keys():
        moves[ref] = _like_its_neighbours(ref, places)
    session = next((each for job in reference.jobs for each in _statements(job)), None)
    return _moved(observation, moves, session)


def on_instance(observation: Observation, old: str, new: str) -> Observation:
    refs = [
        *(report.ref for report in observation.datasets),
        *(r for j in observation.jobs for r in _outputs(j)),
    ]
    own = next(each for job in observation.jobs for each in _statements(job) if each.instance == old)
    moves = {ref: replace(ref, instance=new) for ref in refs if ref.instance == old}
    return _moved(observation, moves, replace(own, instance=new))


def _statements(job: JobReport) -> list[Statement]:
    return job.lineage.statements if job.lineage else []


def _outputs(job: JobReport) -> list[DatasetRef]:
    refs = [each.target for each in _statements(job)] + (job.lineage.outputs if job.lineage else [])
    return [ref for ref in refs if ref and identity.dialect_of(ref.instance)]


def _paired_outputs(pairs: Pairs) -> Iterator[tuple[DatasetRef, DatasetRef]]:
    for ours, theirs in pairs:
        yield from zip(_outputs(ours), _outputs(theirs), strict=False)


def _paired_inputs(pairs: Pairs) -> Iterator[tuple[DatasetRef, DatasetRef]]:
    def inputs(job: JobReport) -> list[DatasetRef]:
        return [ref for each in _statements(job) for ref in each.inputs if identity.dialect_of(ref.instance)]

    for ours, theirs in pairs:
        for ref in inputs(ours):
            namesakes = {other for other in inputs(theirs) if other.parts[-1] == ref.parts[-1]}
            namesakes = {other for other in namesakes if other.parts[-2:] == ref.parts[-2:]} or namesakes
            if len(namesakes) == 1:
                yield ref, namesakes.pop()


def _namespace(ref: DatasetRef) -> Namespace:
    return ref.instance, ref.parts[:-1]


def _within(ref: DatasetRef, namespace: Namespace) -> DatasetRef:
    instance, parts = namespace
    return (
        replace(ref, instance=instance, parts=(*parts, ref.parts[-1]))
        if len(parts) + 1 == len(ref.parts)
        else ref
    )


def _like_its_neighbours(ref: DatasetRef, places: dict[Namespace, Counter[Namespace]]) -> DatasetRef:
    """Where the reference would put a table that it lacks: by its schema, or else by its database."""
    if usual := places.get(_namespace(ref)):
        return _within(ref, usual.most_common(1)[0][0])
    for (instance, parts), usual in places.items():
        if usual and (instance, parts[:-1]) == (ref.instance, ref.parts[:-2]) and len(ref.parts) > 1:
            new_instance, new_parts = usual.most_common(1)[0][0]
            return _within(ref, (new_instance, (*new_parts[:-1], ref.parts[-2])))
    return ref


def _moved(
    observation: Observation, moves: dict[DatasetRef, DatasetRef], session: Statement | None
) -> Observation:
    rename = _renamer(moves)

    def move(ref: DatasetRef) -> DatasetRef:
        return moves.get(ref, ref)

    def statement(each: Statement) -> Statement:
        where = session or each
        return replace(
            each,
            sql=rename(each.sql),
            target=each.target and move(each.target),
            inputs=[*map(move, each.inputs)],
            instance=where.instance,
            database=where.database,
            search_path=where.search_path,
        )

    def job(each: JobReport) -> JobReport:
        lineage = each.lineage and replace(
            each.lineage,
            statements=[*map(statement, each.lineage.statements)],
            inputs=[*map(move, each.lineage.inputs)],
            outputs=[*map(move, each.lineage.outputs)],
        )
        return replace(each, lineage=lineage, subject=each.subject and move(each.subject))

    datasets = [replace(report, ref=move(report.ref)) for report in observation.datasets]
    return replace(observation, jobs=[*map(job, observation.jobs)], datasets=datasets)


def _renamer(moves: dict[DatasetRef, DatasetRef]) -> Callable[[str], str]:
    """Rewrites the qualified names in SQL, and keeps how each part is quoted."""
    new_names = {
        tuple(part.lower() for part in old.parts): new.parts
        for old, new in moves.items()
        if old.parts != new.parts and len(old.parts) == len(new.parts) > 1
    }
    if not new_names:
        return lambda sql: sql
    firsts = "|".join(sorted({re.escape(parts[0]) for parts in new_names}))
    pattern = re.compile(rf"""(?<![\w."`\[])["`\[]?(?:{firsts})["`\]]?(?:\.{_PART}){{1,2}}""", re.IGNORECASE)

    @cache
    def rename(name: str) -> str:
        spelled = re.findall(_PART, name)
        bare = [part.strip('"`[]') for part in spelled]
        new = new_names.get(tuple(part.lower() for part in bare))
        return ".".join(map(str.replace, spelled, bare, new)) if new else name

    return lambda sql: pattern.sub(lambda found: rename(found[0]), sql)
