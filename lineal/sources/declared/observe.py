"""Turns a declarations file into an observation."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from lineal.model import declared, identity
from lineal.model.flows import MANUAL, End, Flow, Link
from lineal.model.observation import (
    ColumnNote,
    DatasetRef,
    DatasetReport,
    Description,
    JobReport,
    Observation,
)
from lineal.sources.declared import format as written
from lineal.sources.declared.document import Document, Place
from lineal.sources.declaring import file_observation

SUFFIXES = (".yml", ".yaml")
_NEXT_REVIEW = timedelta(days=7)


def observe(path: Path) -> Observation:
    document = Document(path)
    content = document.content
    assets: list[tuple[Place, written.ManualStep]] = [(["asset"], content.asset)] if content.asset else []
    for key in ("assets", "manual_steps"):
        assets += [([key, index], each) for index, each in enumerate(getattr(content, key))]
    connectors = [(("connectors", index), each) for index, each in enumerate(content.connectors)]
    _refuse_namesakes(document, [(place, each.name) for place, each in assets])
    _refuse_namesakes(document, [(place, each.name) for place, each in connectors])
    _refuse_namesakes(document, [(["teams", index], team.name) for index, team in enumerate(content.teams)])
    jobs = [
        *(_asset_job(document, *each) for each in assets),
        *(_connector_job(document, *each) for each in connectors),
    ]
    described = {identity.asset(each.name): _description(each) for _, each in assets}
    for _, flow in jobs:
        for end in (end for link in flow.links for end in (link.source, link.target) if end.instance):
            described.setdefault(DatasetRef(end.instance or "", tuple(end.parts)), Description())
    reports = [DatasetReport(ref, description=description) for ref, description in described.items()]
    return file_observation("declared", path, jobs, reports, _declarations(content))


def _refuse_namesakes(document: Document, named: list[tuple[Place, str]]) -> None:
    seen: dict[str, Place] = {}
    for place, name in named:
        if (first := seen.setdefault(name.lower(), place)) is not place:
            raise document.fault(
                place, f"{name!r} is also declared on line {document.line(*first)}. Rename one."
            )


def _asset_job(document: Document, place: Place, asset: written.ManualStep) -> tuple[JobReport, Flow]:
    fields = [([*place, "fields", index], each) for index, each in enumerate(asset.fields)]
    _refuse_namesakes(document, [(where, each.name) for where, each in fields])
    itself = End(asset.name, None, identity.ASSETS, [asset.name])
    links = list(_links(document, place, asset, itself))
    for where, each in fields:
        links += _links(document, where, each, replace(itself, column=each.name))
    job = JobReport(f"asset:{asset.name}", asset.name, "asset", asset.kind, asset.owners)
    return job, Flow(job.key, document.line(*place), asset.name, [each.name for each in asset.fields], links)


def _links(
    document: Document, place: Place, part: written.ManualStep | written.AssetField, itself: End
) -> Iterator[Link]:
    for index, name in enumerate(part.depends_on):
        yield Link(_end(name), itself, document.line(*place, "depends_on", index))
    for index, name in enumerate(part.feeds):
        yield Link(itself, _end(name), document.line(*place, "feeds", index))


def _connector_job(document: Document, place: Place, connector: written.Connector) -> tuple[JobReport, Flow]:
    links = []
    for index, table in enumerate(connector.tables):
        source, target, line = _end(table.source), _end(table.target), document.line(*place, "tables", index)
        if isinstance(table.columns, dict) and table.columns:
            links += [
                Link(replace(source, column=column), replace(target, column=name), line)
                for name, columns in table.columns.items()
                for column in columns
            ]
        else:
            links.append(Link(source, target, line, same_columns=table.columns == "same"))
    job = JobReport(
        f"connector:{connector.name}", connector.name, "connector", connector.tool, connector.owners
    )
    return job, Flow(job.key, document.line(*place), links=links)


def _end(name: str) -> End:
    """A URI is an identity, so it may name what no other source reports."""
    if "://" not in name:
        return End(name)
    ref = identity.dataset_from_uri(name)
    shown = identity.full_name(ref.instance, ref.parts)
    if not identity.dialect_of(ref.instance):
        return End(shown, None, ref.instance, list(ref.parts))
    # `INSTANCE/db.schema.table.column` is the NAME that tells namesakes on two servers apart.
    if "." in name.partition("?")[0].rpartition("/")[2]:
        return End(f"{ref.instance}/{shown}")
    parts = [part.upper() for part in ref.parts] if ref.quoted else list(ref.parts)
    return End(shown, None, ref.instance, parts)


def _description(asset: written.ManualStep) -> Description:
    properties = dict(asset.properties)
    if asset.kind == MANUAL:
        due = asset.review_by or (asset.reviewed + _NEXT_REVIEW if asset.reviewed else None)
        facts = {"reason": asset.reason, "reviewed": asset.reviewed, "review_by": due}
        properties |= {name: str(value) for name, value in facts.items() if value}
    notes = [ColumnNote(each.name, each.description, each.tags) for each in asset.fields]
    return Description(asset.kind, asset.description, asset.owners, asset.tags, notes, asset.url, properties)


def _declarations(content: written.Declarations) -> declared.Declarations:
    teams = [
        declared.Team(team.name, list(map(_person, team.members)), team.email, team.slack, team.aliases)
        for team in content.teams
    ]
    annotations = [one for each in content.annotations for one in _annotations(each)]
    return declared.Declarations(
        teams, annotations, [declared.Term(**dict(term)) for term in content.glossary]
    )


def _person(member: written.Member) -> declared.Person:
    return declared.Person(
        member.email, member.handle and member.handle.lstrip("@"), member.user, member.name
    )


def _annotations(given: written.Annotation) -> Iterator[declared.Annotation]:
    facts, expected = given.model_dump(exclude={"match", "column"}), given.expected_columns
    facts["expected_columns"] = expected if isinstance(expected, dict) else dict.fromkeys(expected)
    for match in given.match:
        for column in given.column or [""]:
            yield declared.Annotation(match, column or None, **facts)
