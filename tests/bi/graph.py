"""Runs commands in this process, and reads the graph back."""

import json
from functools import cache

from typer.testing import CliRunner

from lineal.cli.main import build_app

app = cache(build_app)


class Graph:
    def run(self, *arguments):
        done = CliRunner().invoke(app(), list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done

    def datasets(self):
        return {each["name"]: each for each in json.loads(self.run("export", "json").stdout)["datasets"]}

    def fields(self, dataset):
        """Each field's direct sources, or else its reason."""
        columns = self.datasets()[dataset]["columns"]
        return {each["name"]: set(each["direct"]) or each["reason"] for each in columns}

    def sources(self, name, kind):
        """What leads to a field in one step of this kind."""
        trace = json.loads(self.run("trace", name, "--up", "--indirect", "--depth", 1, "--json").stdout)
        return {edge["from"] for edge in trace["edges"] if edge["kind"] == kind}

    def reached(self, name):
        return {
            node["name"] for node in json.loads(self.run("trace", name, "--down", "--json").stdout)["nodes"]
        }


def stored_bytes(home):
    return b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
