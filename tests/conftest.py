"""Fixtures for every test. No test can reach the real home, agent settings or git config."""

import json
import os
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from loregate.cli.app import main
from tests.wikis import REPOSITORY, isolated_environment, make_wiki

pytest_plugins = [
    f"tests.support.{file.stem}" for file in sorted(Path(__file__).parent.glob("support/*.py"))
]

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("long", settings.get_profile("quick"), max_examples=20_000)
settings.load_profile(os.environ.get("LORE_TEST_PROFILE", "quick"))


def use_home(home, patch):
    environment = isolated_environment(home)
    for name in os.environ.keys() - environment.keys() - {"PYTEST_CURRENT_TEST"}:
        patch.delenv(name)
    for name, value in environment.items():
        patch.setenv(name, value)


@pytest.fixture(scope="session", autouse=True)
def session_home(tmp_path_factory):
    """Covers the fixtures that outlive one test."""
    with pytest.MonkeyPatch.context() as patch:
        use_home(tmp_path_factory.mktemp("session-home"), patch)
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    use_home(tmp_path / "home", monkeypatch)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture
def wiki(tmp_path, home, monkeypatch):
    """A small committed wiki with no git hooks and no code of its own, as the current folder."""
    made = make_wiki(tmp_path / "wiki")
    monkeypatch.chdir(made.root)
    return made


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def lore(capfd):
    """Run a command line in this process."""

    def run(*argv):
        capfd.readouterr()
        result = Result(main([str(word) for word in argv]), *capfd.readouterr())
        if "This is a bug" in result.err:
            pytest.fail(Path(result.err.split()[-1].rstrip(".")).read_text())
        return result

    return run


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ.get("LORE_SHARED", REPOSITORY.parent / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip("the public test data in ../shared is absent")
    return folder
