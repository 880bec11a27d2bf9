"""An incident report and a dataset's signals, for people at a terminal."""

from collections.abc import Iterator

from rich.text import Text

from lineal.analysis.incidents.shifts import SUBJECTS, spelled
from lineal.cli.output import console, counted, printable
from lineal.model.incident import Cause, Evidence, Hop, Incident
from lineal.model.signals import Series, Signals

_TIME = "%Y-%m-%d %H:%M"
_CAUSES_SHOWN = 3
_EVIDENCE_SHOWN = 6
_DIFF_LINES = 30
_DIFF_STYLES = {"+": "green", "-": "red"}
_BARS = "▁▂▃▄▅▆▇█"
_BARS_SHOWN = 35


def print_incident(incident: Incident, everything: bool) -> None:
    console().print(Text("\n").join(_incident_lines(incident, everything)))


def print_signals(signals: Signals) -> None:
    lines = [_line(f"{signals.name}, {signals.since:{_TIME}} to {signals.until:{_TIME}} UTC", "bold")]
    columns = {each.column for each in signals.series if each.column}
    shown = [
        each
        for each in signals.series
        if not each.column or len(columns) == 1 or any(point.usual is not None for point in each.points)
    ]
    labels = [SUBJECTS[each.metric] + (f" of {each.column}" if each.column else "") for each in shown]
    for label, series in zip(labels, shown, strict=True):
        lines.append(_line(f"  {label:{max(map(len, labels))}}  ").append(_chart(series)))
    if len(shown) < len(signals.series):
        lines.append(
            _line(f"  {len(columns):,} columns have profiles. Name one to see all of its own.", "dim")
        )
    if not signals.series:
        lines.append(_line("  Nothing was measured in this period.", "dim"))
    lines += [_line(f"  {mark.at:{_TIME}}  {mark.text}") for mark in signals.marks]
    console().print(Text("\n").join(lines))


def _incident_lines(incident: Incident, everything: bool) -> Iterator[Text]:
    yield _line(incident.summary, "bold")
    examined = counted(len(incident.upstream), "dataset")
    yield _line(f"Examined {examined} for {incident.name}, from {incident.since:{_TIME}} UTC.", "dim")
    shown = incident.causes if everything else incident.causes[:_CAUSES_SHOWN]
    for number, cause in enumerate(shown, 1):
        yield Text()
        yield from _cause_lines(number, cause, everything)
    eventful = [
        hop for hop in incident.upstream if hop.evidence and hop.id not in {each.id for each in shown}
    ]
    if eventful:
        yield Text()
    if eventful and not everything:
        yield _line(f"--all shows the evidence at {counted(len(eventful), 'more dataset')}.", "dim")
    for hop in eventful if everything else ():
        yield _heading(hop)
        yield from (line for each in hop.evidence for line in _evidence_lines(each, everything))
    if incident.fallout:
        yield from (Text(), _line("Message for the owners", "bold"), _line(incident.fallout.message))
    if incident.notes:
        yield from (Text(), *(_line(note, "yellow") for note in incident.notes))


def _cause_lines(number: int, cause: Cause, everything: bool) -> Iterator[Text]:
    line = _line(f"{number}. ").append(_heading(cause))
    line.append("  likely" if cause.likely else "  possible", "red" if cause.likely else "yellow")
    yield line.append(_line(f"  {', '.join(cause.owners) or 'no owner'}", "green"))
    shown = cause.evidence if everything else cause.evidence[:_EVIDENCE_SHOWN]
    yield from (line for each in shown for line in _evidence_lines(each, everything))
    if len(shown) < len(cause.evidence):
        yield _line(f"   and {len(cause.evidence) - len(shown):,} more", "dim")
    if cause.explains:
        yield _line(
            f"   accounts for what is off in {counted(len(cause.explains), 'dataset')} on the way", "dim"
        )
    if cause.hops:
        yield _line(f"   path: {' → '.join(cause.path)}", "dim")


def _heading(hop: Hop) -> Text:
    return _line(hop.name, "bold").append(
        f"  {counted(hop.hops, 'hop')} up" if hop.hops else "", "not bold dim"
    )


def _evidence_lines(evidence: Evidence, everything: bool) -> Iterator[Text]:
    line = _line(f"   {evidence.at:{_TIME}}  {evidence.text}", "" if evidence.on_path else "dim")
    pins = {"run": evidence.dag_run_id or evidence.run}
    if evidence.kind == "code":
        pins["commit"] = evidence.commit and evidence.commit[:10]
    details = [f"{label} {value}" for label, value in pins.items() if value]
    details += [] if evidence.on_path else ["off the path"]
    yield line.append(_line(f"  ({', '.join(details)})", "dim")) if details else line
    diff = (evidence.diff or "").splitlines() if evidence.on_path or everything else []
    for each in diff if everything else diff[:_DIFF_LINES]:
        yield _line(f"      {each}", _DIFF_STYLES.get(each[:1], "dim"))
    if not everything and len(diff) > _DIFF_LINES:
        yield _line("      …", "dim")


def _chart(series: Series) -> Text:
    points = series.points[-_BARS_SHOWN:]
    low = min(0, *(point.value for point in points))
    height = max(point.value for point in points) - low or 1
    chart = Text()
    for point in points:
        bar = _BARS[round((point.value - low) / height * (len(_BARS) - 1))]
        chart.append(bar, "cyan" if point.usual is None else "red")
    last = points[-1]
    chart.append(f"  {spelled(series.metric, last.value)}")
    return (
        chart
        if last.usual is None
        else chart.append(f", usually {spelled(series.metric, last.usual)}", "red")
    )


def _line(text: str, style: str = "") -> Text:
    return Text().append(printable(text), style)
