"""A small Superset's objects, as exports and behind a loopback server that answers as Superset 6.1 does."""

import io
import json
import re
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import unquote

import yaml

PASSWORD = "password-of-the-login"


def shop():
    """By the path that each has in an export."""
    adhoc = {
        "expressionType": "SQL",
        "sqlExpression": "max(CENTS) filter (where status = 'literal-in-a-chart')",
    }
    return {
        "databases/Warehouse.yaml": {
            "uuid": "db",
            "database_name": "Warehouse",
            "sqlalchemy_uri": "postgresql+psycopg2://bi:literal-in/a@url@db/shop",
        },
        "datasets/Warehouse/orders.yaml": {
            "uuid": "orders",
            "database_uuid": "db",
            "table_name": "orders",
            "schema": "marts",
            "sql": None,
            "columns": [
                *({"column_name": name, "expression": None} for name in ("cents", "status", "placed_at")),
                {"column_name": "euros", "expression": "cents / 100"},
            ],
            "metrics": [
                {"metric_name": "count", "expression": "COUNT(*)"},
                {
                    "metric_name": "cents",
                    "expression": "sum(case when status = 'literal-in-sql' then cents end)",
                },
                {"metric_name": "basket", "expression": "{{ metric('cents') }} / count(id)"},
            ],
        },
        "datasets/Warehouse/buyers.yaml": {
            "uuid": "buyers",
            "database_uuid": "db",
            "table_name": "buyers",
            "schema": "marts",
            "sql": "select c.*, cents from customers c join orders on c.id = customer_id "
            "{% if from_dttm %} where placed_at > '{{ from_dttm }}' {% endif %}",
            "columns": [{"column_name": "email"}, {"column_name": "cents"}],
        },
        "charts/Revenue.yaml": {
            "uuid": "revenue",
            "dataset_uuid": "orders",
            "slice_name": "Revenue",
            "params": {
                "x_axis": "placed_at",
                "metrics": [
                    "cents",
                    {"expressionType": "SIMPLE", "aggregate": "AVG", "column": {"column_name": "euros"}},
                    adhoc | {"label": adhoc["sqlExpression"]},
                ],
                "adhoc_filters": [
                    {"expressionType": "SIMPLE", "subject": "status", "comparator": "literal-in"}
                ],
            },
        },
        "charts/Contacts.yaml": {
            "uuid": "contacts",
            "dataset_uuid": "buyers",
            "slice_name": "Contacts",
            "params": {"query_mode": "raw", "all_columns": ["email"], "groupby": ["cents"]},
        },
        "charts/Orders.yaml": {
            "uuid": "count",
            "dataset_uuid": "orders",
            "slice_name": "Orders",
            "params": {"metric": "count"},
        },
        "dashboards/Sales.yaml": {
            "uuid": "sales",
            "dashboard_title": "Sales",
            "position": {
                "DASHBOARD_VERSION_KEY": "v2",
                **{
                    f"CHART-{each}": {"type": "CHART", "meta": {"uuid": each}}
                    for each in ("revenue", "contacts")
                },
            },
            "metadata": {
                "native_filter_configuration": [
                    {"targets": [{"datasetUuid": "orders", "column": {"name": "status"}}]}
                ]
            },
        },
    }


def zipped(objects, kind="Dashboard"):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in (objects | {"metadata.yaml": {"type": kind}}).items():
            archive.writestr(f"export/{path}", yaml.safe_dump(content))
    return packed.getvalue()


class StandIn(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.objects = shop()
        self.token = "token-of-the-login"
        self.faults = {}
        """The status to answer with once, by a part of the path."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        login = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._answer(200 if login["password"] == PASSWORD else 401, {"access_token": self.server.token})

    def do_GET(self):
        path, objects = unquote(self.path), self.server.objects
        for part in self.server.faults:
            if part in path:
                return self._answer(self.server.faults.pop(part), {})
        if self.headers["Authorization"] != f"Bearer {self.server.token}":
            return self._answer(401, {})
        paths = [each for each in objects if each.startswith(path.split("/")[3] + "s/")]
        if ids := re.search(r"export/\?q=!\((.*)\)", path):
            wanted = [paths[int(number)] for number in ids[1].split(",")]
            return self._answer(
                200, zipped({each: objects[each] for each in (*wanted, "databases/Warehouse.yaml")})
            )
        owner = {"id": 1, "first_name": "Data", "last_name": "Team"}
        owner |= {} if "/dataset/" in path else {"email": "bi@example.com"}
        rows = [
            {"id": number, "uuid": objects[each]["uuid"], "owners": [owner]}
            for number, each in enumerate(paths)
        ]
        # A server may give fewer rows a page than were asked for.
        start = 2 * int(re.search(r"page:(\d+)", path)[1])
        return self._answer(200, {"count": len(rows), "result": rows[start : start + 2]})

    def _answer(self, status, body):
        self.send_response(status)
        self.send_header("Location", self.path)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def log_message(self, *arguments):
        pass
