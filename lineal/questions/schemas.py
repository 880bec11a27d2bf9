"""Questions about how schemas differ and change."""

from lineal.analysis import finding
from lineal.analysis.dag_graph import require_known_dag
from lineal.analysis.lens import Lens
from lineal.analysis.schemas.change_log import change_log, written_by
from lineal.analysis.schemas.compare import compare_schemas
from lineal.errors import InputError
from lineal.model.schemas import LogEntry, SchemaComparison, SchemaRequest
from lineal.model.times import parse_time
from lineal.questions.registry import READERS, Name, action, question


@action("/schema/compare", roles=READERS, writes=False)
def post_comparison(lens: Lens, request: SchemaRequest) -> SchemaComparison:
    """The differences between two sets of schemas, and a DDL script. No database is contacted."""
    return compare_schemas(lens, request)


@question("/schema/log")
def get_change_log(
    lens: Lens, name: Name | None = None, dag: Name | None = None, since: Name | None = None
) -> list[LogEntry]:
    """Changes to the columns and the code of the dataset `name`, or of all that `dag` writes."""
    if name and not dag:
        chosen = {finding.find(lens, name, datasets_only=True).id}
    elif dag and not name:
        require_known_dag(lens, dag)
        chosen = written_by(lens, dag)
    else:
        raise InputError("Give either a dataset's name or a DAG.")
    return change_log(lens, chosen, parse_time(since, end_of_day=False) if since else None)
