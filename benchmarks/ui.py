"""The Lineage tab in Chromium and a real Airflow, on a large store.

    python -m benchmarks.ui [--models 5000] [--rounds 3] [--cases team whole hub wide]

Each step runs from the click to the first frame that shows its result. Nothing hovers first, so nothing is
fetched ahead. The peer is Airflow's own Tasks tab, in the same run. After the wall times come the CPU times
of the page's main thread and of the API server, for when the machine is busy.
"""

import argparse
import gzip
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

import psutil

import airflow_plugin
from airflow_plugin.demo.local_airflow import LocalAirflow
from airflow_plugin.demo.signals import interruptible
from benchmarks.ui_store import DAGS, fill
from tests.browser.tab import NO_CHROMIUM, chromium, logged_in_page

CLICK_AND_WAIT = """([target, result]) => new Promise((done, fail) => {
    setTimeout(() => fail(`A click on ${target} changed no ${result}`), 30000);
    const all = () => [...document.querySelectorAll(result)];
    const shown = () => all().map(each => each.ariaLabel).join() + all().length;
    const [before, start] = [shown(), performance.now()];
    const observer = new MutationObserver(() => {
        if (shown() === before) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
    });
    observer.observe(document.body, {subtree: true, childList: true, attributes: true});
    document.querySelector(target).click();
})"""
CARD = ".lineal-card"
OWN = f"{CARD}[data-role=written]"
PATH = f"{CARD}[data-on-path=true]"
STEPS = {
    "Airflow's Tasks tab": ("a[href$='/tasks']", "a[href$='/tasks/run']"),
    "open the tab": ("a[href$='/plugin/lineage']", CARD),
    "open columns": (f"{OWN} .lineal-toggle", ".lineal-row"),
    "light a path": (".lineal-row", PATH),
    "clear the path": (".lineal-row[aria-pressed=true]", PATH),
    "unfold a group": (f"{CARD}[data-role=group] button", CARD),
    "grow a hop": (".lineal-grow", ".lineal-grow"),
    "select a card": (f"{OWN} button", f"{CARD}[data-selected=true]"),
    "light from the panel": (".lineal-column:nth-of-type(2) button", PATH),
}
CASES = {"team": "50 models", "whole": "all models", "hub": "1,000 consumers", "wide": "1,000 columns"}


def measure(page, url: str, dag_id: str, server: psutil.Process) -> dict[str, tuple[float, ...]]:
    """Each step's milliseconds: wall, page and server."""
    devtools = page.context.new_cdp_session(page)
    devtools.send("Network.clearBrowserCache")
    page.goto(f"{url}/dags/{dag_id}")
    page.locator(STEPS["open the tab"][0]).wait_for()
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def cpu() -> list[float]:
        metrics = {each["name"]: each["value"] for each in devtools.send("Performance.getMetrics")["metrics"]}
        return [1000 * metrics["TaskDuration"], 1000 * sum(server.cpu_times()[:2])]

    costs = {}
    for step, (target, result) in STEPS.items():
        before = _at_rest(page, cpu)
        if page.evaluate("target => Boolean(document.querySelector(target))", target):
            wall = page.evaluate(CLICK_AND_WAIT, [target, result])
            costs[step] = (wall, *(now - then for now, then in zip(cpu(), before, strict=True)))
    devtools.detach()
    return costs


def _at_rest(page, cpu) -> list[float]:
    """Waits for the last step's leftovers, so that they are not counted against the next."""
    for _ in range(10):
        before = sum(cpu())
        page.wait_for_timeout(400)
        if sum(cpu()) - before < 15:
            break
    return cpu()


def report(page, url: str, server: psutil.Process, rounds: int, cases: list[str]) -> None:
    samples = defaultdict(list)
    for dag_id in cases * rounds:
        for step, cost in measure(page, url, dag_id, server).items():
            samples[step, dag_id].append(cost)
    for at, title in enumerate(("Wall, ms", "Page's CPU", "Server's CPU")):
        print(f"\n{title:22}", *(f"{CASES[case]:>16}" for case in cases))
        for step in STEPS:
            costs = ([cost[at] for cost in samples[step, dag_id]] for dag_id in cases)
            print(f"{step:22}", *(f"{median(each):16.0f}" if each else " " * 16 for each in costs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=5000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=[*CASES])
    options = parser.parse_args()
    bundle = Path(airflow_plugin.__file__).with_name("static") / "lineal.js"
    print(f"First load: {len(gzip.compress(bundle.read_bytes())) / 1000:.0f} KB gzipped")
    with interruptible(), tempfile.TemporaryDirectory() as folder, chromium() as browser:
        if browser is None:
            sys.exit(NO_CHROMIUM)
        dags = Path(folder, "dags")
        dags.mkdir()
        (dags / "dags.py").write_text(DAGS)
        airflow = LocalAirflow(Path(folder), dags)
        fill(airflow.lineal_home, options.models)
        try:
            airflow.create_database()
            airflow.start()
            airflow.processes.wait_until(lambda: airflow.rest("GET", "/dags")["dags"], "the DAGs")
            server = next(each for each in psutil.Process().children() if "api" in " ".join(each.cmdline()))
            report(logged_in_page(browser, airflow), airflow.url, server, options.rounds, options.cases)
        finally:
            airflow.stop()


if __name__ == "__main__":
    main()
