"""The alerts that were raised, as far as the viewer may see them."""

from collections.abc import Iterator
from typing import TypeVar

from lineal.analysis.alerts.outbox import watching_since
from lineal.analysis.lens import Lens, moment
from lineal.analysis.tasks import current_tasks
from lineal.model.alerts import Alert, Alerts, Notice, Undelivered
from lineal.model.impact import Affected, Unknown
from lineal.store.alert_tables import alert_messages, alerts

Entry = TypeVar("Entry", Affected, Unknown)


def list_alerts(lens: Lens, limit: int) -> Alerts:
    query = alerts.select().filter_by(environment=lens.environment).where(alerts.c.at <= lens.now)
    rows = lens.connection.execute(query.order_by(alerts.c.at.desc(), alerts.c.id).limit(limit))
    found = [Alert.model_validate_json(row.content) for row in rows]
    is_restricted = bool(lens.rights.hidden_dags)
    return Alerts(
        watching_since=moment(watching_since(lens.connection, lens.environment)),
        alerts=list(_visible(lens, found)) if is_restricted else found,
        undelivered=[] if is_restricted else list(_undelivered(lens, limit)),
    )


def _visible(lens: Lens, found: list[Alert]) -> Iterator[Alert]:
    ids = {entry.id for alert in found for entries in (alert.affected, alert.unknown) for entry in entries}
    ids |= {alert.event.dataset_id for alert in found}
    present = lens.present({int(each, 16) for each in ids if each})
    tasks = {task.name for task in current_tasks(lens)}

    def shown(entries: list[Entry]) -> list[Entry]:
        return [each for each in entries if (int(each.id, 16) in present if each.id else each.name in tasks)]

    for alert in found:
        if int(alert.event.dataset_id, 16) in present and alert.dag_id not in lens.rights.hidden_dags:
            yield alert.model_copy(
                update={"affected": shown(alert.affected), "unknown": shown(alert.unknown)}
            )


def _undelivered(lens: Lens, limit: int) -> Iterator[Undelivered]:
    query = alert_messages.select().filter_by(environment=lens.environment, sent_at=None)
    for row in lens.connection.execute(query.order_by(alert_messages.c.created_at.desc()).limit(limit)):
        subject = Notice.model_validate_json(row.content).subject
        yield Undelivered(**row._asdict(), subject=subject, given_up=row.due_at is None)
