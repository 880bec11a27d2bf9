"""Questions about the alerts that were sent."""

from typing import Annotated

from annotated_types import Interval

from lineal.analysis.alerts.listing import list_alerts
from lineal.analysis.lens import Lens
from lineal.model.alerts import Alerts
from lineal.questions.registry import question


@question("/alerts")
def get_alerts(lens: Lens, limit: Annotated[int, Interval(ge=1, le=10_000)] = 200) -> Alerts:
    """The drift that owners were told of, newest first, and the messages that have not gone out."""
    return list_alerts(lens, limit)
