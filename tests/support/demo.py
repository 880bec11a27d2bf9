"""One played demo for the whole session. Tests read from it and change nothing."""

import pytest


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """A running `Demo`: see `url`, `user`, `password`, `home`, `lineal_home`, `rounds` and `tab_url()`."""
    from airflow_plugin.demo.launcher import Demo
    from airflow_plugin.demo.signals import interruptible

    # So that a terminated test run, too, stops Airflow.
    with interruptible(), Demo(tmp_path_factory.mktemp("demo")) as running:
        running.play()
        yield running
