"""Words the news as one message for each recipient."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from urllib.parse import quote

from lineal.analysis.alerts.news import News
from lineal.analysis.diff.wording import EFFECTS
from lineal.analysis.owners import Directory
from lineal.model.alerts import Alert, Channel, Notice
from lineal.model.impact import Affected, Unknown

Recipient = tuple[Channel, str]
Share = list[tuple[Alert, list[Affected | Unknown]]]
"""Alerts, each with those of its consumers that a recipient answers for."""
_MOST_CHANGES = {"email": 200, "slack": 15}
_MOST_CONSUMERS = 12
_MOST_LINKS = 5


@dataclass(frozen=True)
class Audience:
    base_url: str
    """Of Airflow's UI."""
    by_email: bool = False
    fallback_addresses: list[str] = field(default_factory=list)
    """Told of consumers whose owners have no address."""
    by_slack: bool = False

    def recipients(self, entry: Affected | Unknown, people: Directory) -> Iterator[Recipient]:
        if self.by_slack:
            yield "slack", ""
        if self.by_email:
            addresses = {address for owner in entry.owners for address in people.addresses_of(owner)}
            yield from (("email", address) for address in addresses or self.fallback_addresses)


def notices(news: News, audience: Audience, people: Directory) -> dict[Recipient, Notice]:
    raised, resolved = (_shares(each.values(), audience, people) for each in (news.raised, news.resolved))
    found = {}
    for recipient in sorted(raised.keys() | resolved.keys()):
        new, over = raised[recipient], resolved[recipient]
        most = _MOST_CHANGES[recipient[0]]
        dags = dict.fromkeys(alert.dag_id for alert, _ in (*new, *over) if alert.dag_id)
        tab = f"{audience.base_url.rstrip('/')}/dags/{{}}/plugin/lineage?view=drift"
        found[recipient] = Notice(
            subject=" ".join(_subject(new, over).split()),
            lines=[*_raised_lines(new, most), *_resolved_lines(over, most)],
            links=[tab.replace("{}", quote(dag_id, safe="")) for dag_id in dags][:_MOST_LINKS],
        )
    return found


def _shares(alerts: Iterable[Alert], audience: Audience, people: Directory) -> dict[Recipient, Share]:
    shares: dict[Recipient, Share] = defaultdict(list)
    for alert in sorted(alerts, key=lambda alert: (_run(alert), alert.text)):
        theirs = defaultdict(list)
        entries: list[Affected | Unknown] = [*alert.affected, *alert.unknown]
        for entry in entries:
            for recipient in audience.recipients(entry, people):
                theirs[recipient].append(entry)
        for recipient, entries in theirs.items():
            shares[recipient].append((alert, entries))
    return shares


def _subject(new: Share, over: Share) -> str:
    names = {alert.event.dataset for alert, _ in new or over}
    where = f"{len(names):,} datasets" if len(names) > 1 else min(names)
    if not new:
        return f"[Lineal] Resolved: the schema change in {where} was reverted"
    breaks = any(_effect(entry) == EFFECTS["breaks"] for _, entries in new for entry in entries)
    return f"[Lineal] A schema change in {where} {'breaks' if breaks else 'reaches'} what lies downstream"


def _raised_lines(share: Share, most: int) -> Iterator[str]:
    last_run = None
    for alert, entries in share[:most]:
        if (run := _run(alert)) != last_run:
            yield f"Seen by {run}:"
        last_run = run
        yield f"• {alert.text}"
        entries.sort(key=lambda entry: (_effect(entry) != EFFECTS["breaks"], entry.type in ("table", "view")))
        for entry in entries[:_MOST_CONSUMERS]:
            owners = ", ".join(entry.owners) or "no owner"
            yield f"    {entry.name} ({entry.type}, {owners}): {_effect(entry)}"
        yield from _more(len(entries) - _MOST_CONSUMERS, "    ")
    yield from _more(len(share) - most)


def _resolved_lines(share: Share, most: int) -> Iterator[str]:
    if share:
        yield "Reverted, and so resolved:"
    yield from (f"• {alert.text}" for alert, _ in share[:most])
    yield from _more(len(share) - most)


def _more(count: int, indent: str = "") -> list[str]:
    return [f"{indent}and {count:,} more: see `lineal alerts`"] if count > 0 else []


def _effect(entry: Affected | Unknown) -> str:
    return EFFECTS[entry.effect] if isinstance(entry, Affected) else "may be affected"


def _run(alert: Alert) -> str:
    event = alert.event
    if event.dag_id:
        return f"run {event.dag_run_id} of {event.dag_id}"
    return f"run {event.run}" if event.run else f"a scan on {event.at:%Y-%m-%d}"
