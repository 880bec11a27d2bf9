import os

import pytest

from dbt_hooks.launch import git_commit
from lineal.model.observation import TaskTry
from tests.dbt.shop_project import Shop


@pytest.fixture
def shop(tmp_path):
    shop = Shop(tmp_path, {})
    shop.git("init")
    shop.git("add", ".")
    shop.git("commit", "-m", "First")
    return shop


@pytest.mark.parametrize("command", [["status"], ["pack-refs", "--all"], ["checkout", "--detach"]])
def test_the_commit_is_found_in_each_of_gits_layouts(shop, command):
    shop.git(*command)
    assert git_commit(shop.dir) == shop.git("rev-parse", "HEAD")


def test_a_worktree_has_its_own_commit(shop, tmp_path):
    first = shop.git("rev-parse", "HEAD")
    shop.git("worktree", "add", tmp_path / "deployed")
    shop.git("commit", "--allow-empty", "-m", "Second")
    assert git_commit(tmp_path / "deployed") == first != git_commit(shop.dir)


def test_a_folder_of_links_has_the_commit_of_the_real_project(shop, tmp_path):
    (tmp_path / "copy").mkdir()
    (tmp_path / "copy" / "dbt_project.yml").symlink_to(shop.dir / "dbt_project.yml")
    assert git_commit(tmp_path / "copy") == shop.git("rev-parse", "HEAD")


def test_a_commit_made_after_the_run_is_not_the_runs(shop):
    created = os.stat(shop.dir / ".git" / "HEAD").st_mtime
    assert git_commit(shop.dir, unchanged_since=created - 60) is None
    assert git_commit(shop.dir, unchanged_since=created + 3600) == shop.git("rev-parse", "HEAD")


@pytest.mark.parametrize("head", [b"ref: refs/heads/unborn\n", b"\xff\xfe", b""])
def test_a_broken_repository_has_no_commit(shop, head):
    (shop.dir / ".git" / "HEAD").write_bytes(head)
    assert git_commit(shop.dir) is None


def test_a_task_that_is_not_mapped(monkeypatch):
    for name, value in {"DAG_ID": "d", "TASK_ID": "t", "DAG_RUN_ID": "r", "MAP_INDEX": "-1"}.items():
        monkeypatch.setenv(f"AIRFLOW_CTX_{name}", value)
    assert TaskTry.from_environment() == TaskTry("d", "t", "r")
