"""Nine days of lineage with all that the demo is too healthy to have, under the demo's DAG ids."""

from datetime import date, timedelta

from typer.testing import CliRunner

from lineal.cli.main import build_app
from lineal.model.observation import ColumnProfile, DatasetReport, Description
from lineal.settings import Settings
from lineal.store.coverage_tables import coverage_days
from lineal.store.database import Store
from tests.browser.tab import MARKUP
from tests.support.observations import DAY, START, project, store_all, table, task_run

LAST_DAY = 9
DECLARED = f"""
assets:
  - type: dashboard
    name: '{MARKUP}'
    description: '{MARKUP}'
    owner: finance
    url: https://example.com/sales
    depends_on: [sales.revenue]
teams:
  - {{name: finance, email: finance@example.com, members: [{{user: admin}}]}}
annotations:
  - {{match: sales, owner: finance}}
  - {{match: orders, owner: data-platform}}
"""


def loading(day):
    """`total` is text for one day, and then a number again."""
    orders = f"id int, total {'text' if day == 4 else 'int'}, status text"
    ran = task_run(
        "shop_load.load_orders",
        24 * day,
        "create table orders as select * from landing",
        "create table landing as select * from webshop",
        schemas={"orders": orders, "landing": orders, "webshop": orders},
    )
    measured = ran.datasets[0]
    measured.rows_written = measured.row_count = 1000 + 7 * day + 11 * (day % 3)
    measured.loaded_at = START + day * DAY - 600 - 90 * (day % 4)
    measured.profiles = [ColumnProfile("total", 0.01, 400 + day, [9, 40 + day % 2, 120])]
    return ran


def transforming(day):
    """`sales` reads itself, and on the last day an edit makes it lose most of its rows."""
    edited = day == LAST_DAY
    newer = "id > (select max(id) from sales )" + (" and total > 100" if edited else "")
    models = {"sales": f"select id, total as revenue from orders where {newer}"}
    built = project(
        24 * day + 1, models, schemas={"sales": "id int, revenue int"}, launched_by="shop_transform.dbt_build"
    )
    built.datasets[0].rows_written = 90 if edited else 1000 + 5 * day
    built.datasets.append(DatasetReport(table("sales"), description=Description("table", MARKUP)))
    return built


def exporting():
    """A cycle, a task that was only read from code, and one whose lineage never arrived."""
    hour = 24 * LAST_DAY + 2
    cycle = task_run(
        "shop_export.forecast",
        hour,
        "create table forecast as select id, revenue from sales union all select id, revenue from budget",
        "create table budget as select id, revenue from forecast",
    )
    scanned = task_run(
        "shop_export.archive", hour, "create table archive as select id from sales", evidence="intended"
    )
    scanned.jobs[0].run = None
    stranded = task_run("shop_export.export_regional_sales", hour)
    stranded.jobs[0].lineage = None
    return cycle, scanned, stranded


def fill(home):
    days = range(1, LAST_DAY + 1)
    counts = [
        {"environment": "prod", "part": "", "day": str(date.today() - timedelta(ago)), "total": 12}
        | {"covered": 4 - ago // 3}
        for ago in days
    ]
    with Store(Settings(home=home)) as store:
        store_all(store, *map(loading, days), *map(transforming, days), *exporting())
        with store.write() as connection:
            connection.execute(coverage_days.insert(), counts)
    (home / "lineage.yml").write_text(DECLARED)
    arguments = ["ingest", "declared", str(home / "lineage.yml")]
    done = CliRunner().invoke(build_app(), arguments, env={"LINEAL_HOME": str(home)})
    assert done.exit_code == 0, done.output
