"""`lineal alerts`"""

from typing import Annotated

import typer

from lineal.cli.output import JsonOption, console, counted, print_json, printable


def alerts(
    limit: Annotated[int, typer.Option(min=1, max=10_000, help="At most this many alerts.")] = 200,
    as_json: JsonOption = False,
) -> None:
    """List the drift that owners were alerted to, and the messages that have not gone out."""
    from lineal.cli.asking import ask
    from lineal.questions.alerts import get_alerts

    result = ask(get_alerts, limit)
    if as_json:
        print_json(result)
        return
    out = console()
    if not result.watching_since:
        out.print("Alerts are off. Set [lineal] alert_smtp_conn_id or alert_slack_conn_id in Airflow.")
    elif not result.alerts:
        out.print(f"No alerts since {result.watching_since:%Y-%m-%d %H:%M} UTC.")
    for alert in result.alerts:
        state, style = ("resolved", "green") if alert.event.reverted_at else ("open", "yellow")
        out.print(printable(f"{alert.event.at:%Y-%m-%d %H:%M}  {state:8}  {alert.text}"), style=style)
        names = [each.name for each in alert.affected] + [f"perhaps {each.name}" for each in alert.unknown]
        out.print(printable(f"    reaches {', '.join(names)}"), style="dim")
    for each in result.undelivered:
        state = f"{'given up' if each.given_up else 'waiting'} after {counted(each.tries, 'attempt')}"
        cause = f" ({each.error}; see the API server's log)" if each.error else ""
        out.print(
            printable(f"Not sent to {each.recipient or 'Slack'}, {state}{cause}: {each.subject}"), style="red"
        )


COMMANDS = {"alerts": alerts}
