"""Sends alerts through Airflow's own notifiers. Runs in the API server, as one of its chores."""

from html import escape
from importlib import import_module

from airflow.configuration import conf

from lineal.analysis.alerts.notices import Audience
from lineal.analysis.alerts.outbox import alert
from lineal.ingest.background import Chore
from lineal.model.alerts import Channel, Notice

PERIOD_SECONDS = 30


def alert_chores() -> list[Chore]:
    """None, unless a connection is named for alerts."""
    audience = Audience(
        base_url=_base_url(),
        by_email=bool(_option("alert_smtp_conn_id")),
        fallback_addresses=_option("alert_fallback_to").replace(",", " ").split(),
        by_slack=bool(_option("alert_slack_conn_id")),
    )
    if not (audience.by_email or audience.by_slack):
        return []
    return [Chore("send alerts", PERIOD_SECONDS, lambda store: alert(store, audience, _send))]


def _option(name: str) -> str:
    return (conf.get("lineal", name, fallback=None) or "").strip()


def _base_url() -> str:
    url = conf.get("api", "base_url", fallback=None) or ""
    return url if "://" in url else f"http://localhost:{conf.get('api', 'port')}{url}"


def _send(channel: Channel, recipient: str, notice: Notice) -> None:
    # Calling a notifier would render users' names as Jinja, and swallow a failure. `notify` does neither.
    if channel == "email":
        notifier = import_module("airflow.providers.smtp.notifications.smtp").SmtpNotifier(
            smtp_conn_id=_option("alert_smtp_conn_id"),
            to=[recipient],
            subject=notice.subject,
            html_content=_as_html(notice),
        )
    else:
        notifier = import_module("airflow.providers.slack.notifications.slack_webhook").SlackWebhookNotifier(
            slack_webhook_conn_id=_option("alert_slack_conn_id"), text=_as_slack_text(notice)
        )
    notifier.notify({})


def _as_html(notice: Notice) -> str:
    text = escape("\n".join(notice.lines))
    links = "".join(f'<p><a href="{link}">{link}</a></p>' for link in map(escape, notice.links))
    return f'<pre style="font-family: sans-serif; white-space: pre-wrap">{text}</pre>{links}'


def _as_slack_text(notice: Notice) -> str:
    """Slack reads `<!channel>` as a mention, and has the same three escapes as HTML."""
    return escape("\n".join([notice.subject, *notice.lines, *notice.links]), quote=False)
