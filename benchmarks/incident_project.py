"""A small dbt project on DuckDB that lives through simulated days, and the ways to spoil one of them."""

import json
import os
import random
import shutil
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import duckdb
from dbt.cli.main import dbtRunner

from dbt_hooks import HOOK_LINE
from lineal.ingest.parsing import parse_observation
from lineal.model import identity
from lineal.model.observation import Observation
from lineal.sources.warehouse.database import Database
from lineal.sources.warehouse.inventory import read_inventory
from lineal.sources.warehouse.observe import scope_of
from lineal.sources.warehouse.profiles import profile_tables

DAY = 86400
FIRST_DAY = 1767571200
"""A Monday's midnight."""
LANES = ("orders", "payments")
"""Two chains from a source to the mart. Orders are kept for good; of payments, only the last three days."""
LEVELS = ("raw", "stg", "int", "fct")
_WEEK = {"orders": (1, 1.05, 1, 0.95, 1.2, 0.45, 0.3), "payments": (1.5, 1, 0.9, 1, 1.1, 0.2, 0.15)}
_TAMPER = """{% macro tamper() %}{% if execute %}
{{ run_query("select coalesce(max(sql), '') from raw.tampering where model = '" ~ this.name ~ "'")[0][0] }}
{% endif %}{% endmacro %}"""


def _models() -> dict[str, str]:
    models = {
        "stg_customers": "select id as customer_id, upper(country) as country"
        " from {{ source('raw', 'customers') }}",
        "stg_channels": "select id as channel_id, fee, tier from {{ source('raw', 'channels') }}",
    }
    for lane in LANES:
        models[f"stg_{lane}"] = f"""select id, customer_id, channel_id, day, status,
    amount as amount,
    trim(note) as note
from {{{{ source('raw', '{lane}') }}}} as t
where status <> 'test'"""
        models[f"int_{lane}"] = f"""select t.id, t.channel_id, t.day, t.status, c.country,
    amount as amount,
    trim(note) as note
from {{{{ ref('stg_{lane}') }}}} as t
join {{{{ ref('stg_customers') }}}} as c on c.customer_id = t.customer_id
where status <> 'test'"""
        models[f"fct_{lane}"] = f"""select t.id, t.day, t.status, t.country, c.fee,
    amount as amount,
    trim(note) as note
from {{{{ ref('int_{lane}') }}}} as t
left join {{{{ ref('stg_channels') }}}} as c on c.channel_id = t.channel_id
where status <> 'test'"""
    models["stg_payments"] = "{{ config(materialized='view') }}\n" + models["stg_payments"]
    totals = ", ".join(
        f"{lane} as (select country, sum(amount::double * (1 - fee)) as total"
        f" from {{{{ ref('fct_{lane}') }}}} where status = 'paid' group by 1)"
        for lane in LANES
    )
    models["kpis"] = f"""with {totals}
select country, orders.total as orders_total, payments.total as payments_total
from orders left join payments using (country)"""
    models["notes"] = "select note, count(*) as uses from {{ ref('fct_orders') }} group by 1"
    return models


@dataclass
class Day:
    """What happens on one day, beyond the usual load and build."""

    models: dict[str, str] = field(default_factory=_models)
    after_load: list[str] = field(default_factory=list)
    not_loaded: str | None = None
    not_built: str | None = None

    def edit(self, model: str, old: str, new: str) -> None:
        assert old in self.models[model]
        self.models[model] = self.models[model].replace(old, new)


Spoiler = Callable[[Day, str, str, random.Random], None]
"""Spoils the day, in a lane, at a level."""


def _values(formula: Callable[[random.Random], str]) -> Spoiler:
    def spoil(day: Day, lane: str, level: str, chance: random.Random) -> None:
        if level == "raw":
            day.after_load.append(f"update raw.{lane} set amount = {formula(chance).replace('t.id', 'id')}")
        else:
            day.edit(f"{level}_{lane}", "amount as amount", f"{formula(chance)} as amount")

    return spoil


def _filter(day: Day, lane: str, level: str, chance: random.Random) -> None:
    kept = chance.choice(["status = 'paid'", "amount > 20", "status <> 'test' and t.channel_id < 5"])
    if level == "raw":
        day.after_load.append(f"delete from raw.{lane} as t where not ({kept})")
    else:
        day.edit(f"{level}_{lane}", "where status <> 'test'", f"where {kept}")


def _fan_out(day: Day, lane: str, level: str, chance: random.Random) -> None:
    if level == "raw":
        day.after_load.append(
            f"insert into raw.customers from raw.customers where id % {chance.choice([1, 3])} = 0"
        )
    elif level == "stg":
        joined = "join (select id as channel from {{ source('raw', 'channels') }}) on channel >= t.channel_id"
        day.edit(f"stg_{lane}", "where status", f"{joined}\nwhere status")
    elif level == "int":
        day.edit(f"int_{lane}", "c.customer_id = t.customer_id", "c.customer_id // 2 = t.customer_id // 2")
    else:
        day.edit(f"fct_{lane}", "c.channel_id = t.channel_id", "c.tier = t.channel_id % 3")


def _half_load(day: Day, lane: str, level: str, _: random.Random) -> None:
    table = f"raw.{lane}" if level == "raw" else f"main.{level}_{lane}"
    loss = f"delete from {table} where id % 2 = 0 and day = (select max(day) from {table})"
    day.after_load.append(
        loss if level == "raw" else f"insert into raw.tampering values ('{level}_{lane}', '{loss}')"
    )


def _stale(day: Day, lane: str, level: str, _: random.Random) -> None:
    if level == "raw":
        day.not_loaded = lane
    else:
        day.not_built = f"{level}_{lane}"


def _retype(day: Day, lane: str, level: str, chance: random.Random) -> None:
    kind = chance.choice(["integer", "varchar"])
    if level == "raw":
        day.after_load.append(f"alter table raw.{lane} alter amount type {kind}")
    else:
        day.edit(f"{level}_{lane}", "amount as amount", f"amount::{kind} as amount")


FAULTS: dict[str, Spoiler] = {
    "unit": _values(lambda chance: f"amount {chance.choice(['* 100', '/ 100', '* 1.6'])}"),
    "filter": _filter,
    "fan-out": _fan_out,
    "nulls": _values(lambda chance: f"case when t.id % {chance.choice([3, 10, 25])} > 0 then amount end"),
    "half-load": _half_load,
    "stale": _stale,
    "retype": _retype,
}


def add_harmless_changes(day: Day, chance: random.Random) -> None:
    """Three of them. All but the last two are in models that feed the mart."""

    def model() -> str:
        return f"{chance.choice(LEVELS[1:])}_{chance.choice(LANES)}"

    changes = [
        lambda: day.edit(model(), "select ", "-- Reviewed.\nselect "),
        lambda: day.edit(model(), "trim(note) as note", "lower(trim(note)) as note"),
        lambda: day.edit(model(), " as note", " as note, 1 as version"),
        lambda: day.edit(
            "stg_customers",
            day.models["stg_customers"],
            f"with c as ({day.models['stg_customers']}) select * from c",
        ),
        lambda: day.after_load.append(f"update raw.{chance.choice(LANES)} set note = null where id % 2 = 0"),
        lambda: day.after_load.append("alter table raw.customers add segment text"),
        lambda: day.edit("notes", "group by 1", "where note <> 'Gift' group by 1"),
    ]
    for change in chance.sample(changes, 3):
        change()


class Project:
    def __init__(self, folder: Path) -> None:
        self._folder, self._database = folder, folder / "shop.duckdb"
        self._home = folder / "home"
        os.environ.update(
            LINEAL_HOME=str(self._home), DO_NOT_TRACK="1", DBT_SEND_ANONYMOUS_USAGE_STATS="false"
        )
        never = {"warn_after": {"count": 99999, "period": "day"}}
        tables = [
            {"name": lane, "config": {"loaded_at_field": "loaded_at", "freshness": never}} for lane in LANES
        ]
        output = {"type": "duckdb", "path": str(self._database), "keep_open": False}
        files = {
            "dbt_project.yml": {
                "name": "shop",
                "profile": "shop",
                "on-run-end": [HOOK_LINE],
                "models": {"+materialized": "table", "+post-hook": "{{ tamper() }}"},
            },
            "profiles.yml": {"shop": {"target": "prod", "outputs": {"prod": output}}},
            "models/shop.yml": {
                "sources": [
                    {"name": "raw", "tables": [*tables, {"name": "customers"}, {"name": "channels"}]}
                ],
                "models": [{"name": "fct_orders", "columns": [{"name": "id", "data_tests": ["unique"]}]}],
                "exposures": [
                    {
                        "name": "board",
                        "type": "dashboard",
                        "owner": {"email": "finance@example.com"},
                        "depends_on": ["ref('kpis')"],
                    }
                ],
            },
        }
        for name, content in {**files, "macros/tamper.sql": _TAMPER}.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))

    def live(self, number: int, day: Day, *, freshness: bool = True) -> list[Observation]:
        """Load, check, build and profile. The observations are moved to that day's early morning."""
        for name, sql in day.models.items():
            (self._folder / "models" / f"{name}.sql").write_text(sql)
        with closing(duckdb.connect(self._database)) as connection:
            connection.execute(";".join([*_load(number, day), *day.after_load]))
        shift = FIRST_DAY + number * DAY + 6 * 3600 + random.Random(number).uniform(0, 600) - time.time()
        seen = self._dbt("source", "freshness") if freshness else []
        seen += self._dbt("build", *(("--exclude", day.not_built) if day.not_built else ()))
        return [_shifted(each, shift) for each in (*seen, *self._profiles())]

    def live_and_forget(self, number: int, day: Day, *, freshness: bool = True) -> list[Observation]:
        saved = shutil.copy(self._database, self._folder / "saved")
        try:
            return self.live(number, day, freshness=freshness)
        finally:
            shutil.copy(saved, self._database)

    def _dbt(self, *command: str) -> list[Observation]:
        places = ["--project-dir", str(self._folder), "--profiles-dir", str(self._folder)]
        done = dbtRunner().invoke([*command, *places, "--log-level", "none", "--log-level-file", "none"])
        if done.exception:
            raise done.exception
        (path,) = (self._home / "inbox").iterdir()
        observation = parse_observation(path.read_bytes())
        path.unlink()
        return [observation]

    def _profiles(self) -> list[Observation]:
        """What `lineal scan warehouse --profile` measures."""
        database = Database(
            identity.embedded_instance("duckdb", str(self._database)), lambda: duckdb.connect(self._database)
        )
        inventory = read_inventory(database)
        reports = list(profile_tables(database, inventory.tables, lambda *_: True, []))
        return [Observation("warehouse", time.time(), scope_of(inventory, "main"), datasets=reports)]


def _load(number: int, day: Day) -> list[str]:
    statements = [
        "create schema if not exists raw",
        "create or replace table raw.tampering (model text, sql text)",
        f"""create or replace table raw.customers as
            select i as id, ['de', 'fr', 'us', 'jp', 'br'][1 + i % 5] as country
            from range({800 + 6 * number}) t(i)""",
        """create or replace table raw.channels as
            select i as id, i / 100 as fee, i % 3 as tier from range(8) t(i)""",
    ]
    for lane in LANES:
        chance = random.Random(f"{lane}{number}")
        count = round(900 * _WEEK[lane][number % 7] * 1.004**number * chance.gauss(1, 0.03))
        statements.append(f"""create table if not exists raw.{lane} (id int, customer_id int, channel_id int,
            day int, status text, amount double, note text, loaded_at timestamp)""")
        if lane == day.not_loaded:
            continue
        die = f"(hash(i, {number}, '{lane}', {{0}}) % {{0}})::int".format
        statements.append(f"""insert into raw.{lane}
            select {number * 10000} + i, {die(800)}, {die(8)}, {number},
            case when {die(100)} < 70 then 'paid' when {die(100)} < 98 then 'open' else 'test' end,
            case when {die(200)} > 0 then round(exp(2 + {die(1000)} / 350), 2) end,
            ['Gift', 'Rush', null][1 + {die(3)}], make_timestamp({FIRST_DAY + number * DAY + 5 * 3600}000000)
            from range({count}) t(i)""")
        if lane == "payments":
            statements.append(f"delete from raw.payments where day < {number - 2}")
    return statements


def _shifted(observation: Observation, seconds: float) -> Observation:
    observation.at += seconds
    for run in (job.run for job in observation.jobs if job.run):
        run.started_at = run.started_at and run.started_at + seconds
        run.ended_at = run.ended_at and run.ended_at + seconds
    return observation
