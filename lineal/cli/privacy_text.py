"""Personal data, for people at a terminal."""

from itertools import groupby

from rich.text import Text

from lineal.analysis.privacy.wording import NO_TAGS, PAST, form_of, path_of
from lineal.cli.lines import line, print_lines, section
from lineal.cli.output import counted
from lineal.model.privacy import (
    Declassification,
    Exposure,
    PrivacyReport,
    Reading,
    SubjectDataset,
    SubjectSearch,
    Suggestion,
)

_OTHER_TAGS_LISTED = 12


def print_privacy(report: PrivacyReport, is_narrowed: bool, most: int | None) -> None:
    certain = [each for each in report.exposures if not each.possible]
    possible = [each for each in report.exposures if each.possible]
    lines = [
        *exposure_section("Datasets with personal data", certain, most),
        *exposure_section("Possible exposure: lineage has a gap", possible, most),
        *section("Selected by jobs with no known output", report.readings, _reading_lines, most),
        *section("Declassified", report.declassified, _declassified_lines, most),
        *_suggested(report.suggestions, most),
        line(
            _summary(certain, possible)
            if report.exposures
            else "Nothing tagged was found there."
            if is_narrowed
            else NO_TAGS
        ),
    ]
    if others := ", ".join(report.other_tags[:_OTHER_TAGS_LISTED]):
        lines.append(line((f"Column tags that were not followed: {others}. Use --tag to follow one.", "dim")))
    print_lines([*lines, line((PAST, "dim"))] if report.is_past else lines)


def exposure_section(title: str, exposures: list[Exposure], most: int | None = None) -> list[Text]:
    by_dataset = [list(group) for _, group in groupby(exposures, lambda each: each.dataset_id)]
    return section(title, by_dataset, _dataset_lines, most)


def _dataset_lines(own: list[Exposure]) -> list[Text]:
    lines = [_heading(own[0].dataset_name, own[0].dataset_type, own[0].owners)]
    for each in own:
        marks = (", ".join(each.tags), "red"), ("masked" if each.masked else None, "green")
        lines.append(line(each.column_name or "(as a whole)", *marks, indent=2))
        details = path_of(each), each.reason and f"gap in {each.reason}"
        lines += [line((detail, "dim"), indent=3) for detail in details if detail]
    return lines


def _reading_lines(entry: Reading) -> list[Text]:
    return [line(entry.job, entry.column, (form_of(entry), "dim"), indent=1)]


def _declassified_lines(entry: Declassification) -> list[Text]:
    by = entry.by and f"by {entry.by}"
    return [line(entry.column, (", ".join(entry.tags), "red"), entry.reason, (by, "dim"), indent=1)]


def print_suggestions(suggestions: list[Suggestion]) -> None:
    print_lines(
        _suggested(suggestions, None)[:-1] or [line("No untagged column is named like personal data.")]
    )


def _suggested(suggestions: list[Suggestion], most: int | None) -> list[Text]:
    def render(entry: Suggestion) -> list[Text]:
        return [line(entry.column, (f"looks like {entry.looks_like} ({entry.tag})", "dim"), indent=1)]

    return section("Suggestions: untagged, but named like personal data", suggestions, render, most)


def print_search(search: SubjectSearch) -> None:
    print_lines(
        [
            *section(f"Search these by {search.identifier}", search.datasets, _subject_lines),
            *section("Personal data without this identifier", search.others, _subject_lines),
        ][:-1]
    )


def _subject_lines(entry: SubjectDataset) -> list[Text]:
    lines = [_heading(entry.dataset, entry.type, entry.owners)]
    if entry.identifiers:
        named = (
            each.name if each.match == "exact" else f"{each.name} ({each.match})"
            for each in entry.identifiers
        )
        lines.append(line(f"search by: {', '.join(named)}", indent=2))
    if entry.personal_columns:
        lines.append(line((f"personal: {', '.join(entry.personal_columns)}", "dim"), indent=2))
    return [*lines, line(("possible: lineage has a gap", "yellow"), indent=2)] if entry.possible else lines


def _heading(name: str, type_: str, owners: list[str]) -> Text:
    return line(
        name, (type_, "cyan"), (", ".join(owners) or "no owner", "green" if owners else "yellow"), indent=1
    )


def _summary(certain: list[Exposure], possible: list[Exposure]) -> str:
    datasets = {each.dataset_id for each in certain}
    doubted = len({each.dataset_id for each in possible} - datasets)
    masked = sum(each.masked for each in certain)
    found = f"Personal data is in {counted(len(certain), 'place')} in {counted(len(datasets), 'dataset')}"
    return f"{found}; {masked:,} masked." + (
        f" It may be in {counted(doubted, 'more dataset')}." if doubted else ""
    )
