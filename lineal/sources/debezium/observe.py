"""Turns a file of connector configurations into an observation."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lineal.model import identity
from lineal.model.declared import Declarations
from lineal.model.flows import Flow, Replication
from lineal.model.observation import DatasetReport, Description, JobReport, Observation
from lineal.sources.debezium.capture import PLATFORMS, captures
from lineal.sources.debezium.configs import Config, UnsupportedError, read_configs
from lineal.sources.debezium.sink import sink
from lineal.sources.declaring import file_observation

SUFFIXES = (".json", ".properties")


@dataclass
class ConnectorReader:
    kafka: str
    """The instance of the topics, which a connector's configuration does not name."""
    instances: dict[str, str]
    """Database servers by connector, where others reach them by another address."""
    warn: Callable[[str], None]

    def observe(self, path: Path) -> Observation:
        jobs: dict[str, tuple[JobReport, Flow]] = {}
        tables = []
        for config in read_configs(path):
            operator = config.required("connector.class").rpartition(".")[2]
            for rule in self._replications(config):
                key = "/".join([f"connector:{config.name}", rule.source_instance, *rule.source_parts])
                if key in jobs:
                    raise config.fault("it is given twice. Keep one.")
                jobs[key] = JobReport(key, config.name, "connector", operator), Flow(key, replication=rule)
                if rule.source_instance != self.kafka:
                    start = rule.source_instance, *rule.source_parts
                    tables += [identity.table(*start, *name.split(".")) for name in rule.named]
        reports = [DatasetReport(table, description=Description()) for table in dict.fromkeys(tables)]
        return file_observation("debezium", path, list(jobs.values()), reports, Declarations())

    def _replications(self, config: Config) -> list[Replication]:
        kind, instance = config.required("connector.class"), self.instances.get(config.name)
        try:
            if config.get("sink.type") not in ("", "kafka"):
                raise UnsupportedError("it does not write to Kafka")
            if kind in PLATFORMS:
                return list(captures(config, self.kafka, instance))
            if kind.endswith("JdbcSinkConnector"):
                return [sink(config, self.kafka, instance)]
            raise UnsupportedError(f"Lineal does not read its class, {kind.rpartition('.')[2]}")
        except UnsupportedError as cause:
            self.warn(f"{config.path}: left out {config.name}, as {cause}. Declare it under `connectors:`.")
            return []
