"""The launcher and its environments. Most tests use a stand-in program with one tiny library."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import zipfile

import pytest

from tests.support.scaffold import run, wait_for
from tests.wikis import REPOSITORY, page
from vault import environment

PROGRAM = """\
import json, sys
def start():
    import tiny
    if sys.argv[1:2] == ["extra"]:
        from vault.environment import python_command, require
        require("more")
        import subprocess
        sys.exit(subprocess.call(python_command("more", "a b")))
    print(json.dumps({"argv": sys.argv[1:], "path": sys.path, "library": tiny.__cached__}))
    sys.exit(2 if "fail" in sys.argv else 0)
"""


def make_wheel(folder, name, code=""):
    with zipfile.ZipFile(folder / f"{name}-1.0-py3-none-any.whl", "w") as wheel:
        info = f"{name}-1.0.dist-info"
        wheel.writestr(f"{name}.py", code)
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{info}/RECORD", "")


@pytest.fixture
def launcher(tmp_path, monkeypatch):
    code = tmp_path / "my code"
    shutil.copytree(REPOSITORY / "vault", code / "vault")
    for folder in ("loregate/cli", "requirements"):
        (code / folder).mkdir(parents=True)
    (code / "loregate/cli/app.py").write_text(PROGRAM)
    make_wheel(tmp_path, "tiny")
    make_wheel(tmp_path, "more", "import sys, tiny; print(sys.argv[1:])")
    offline = f"--no-index\n--find-links {tmp_path}\n"
    (code / "requirements/core.txt").write_text(f"# 1234\n{offline}tiny==1.0\n")
    (code / "requirements/more.txt").write_text(f"{offline}more==1.0\n")
    (code / "requirements/more.in").write_text("more\n")
    monkeypatch.setenv("LORE_CACHE", str(tmp_path / "my cache"))
    monkeypatch.setenv("LORE_PYTHON", sys.executable)
    return shutil.copy(REPOSITORY / "lore", code)


def test_it_starts_through_links_with_an_empty_environment_and_no_stray_imports(launcher, tmp_path):
    (tmp_path / "json.py").write_text("raise SystemExit('imported from the current folder')")
    (tmp_path / "bin").mkdir()
    (tmp_path / "first").symlink_to(launcher)
    (tmp_path / "bin/lore").symlink_to("../first")
    bare = ("env", "-i", "PATH=/nowhere", f"HOME={tmp_path}", f"LORE_PYTHON={sys.executable}")
    first = run(*bare, f"PYTHONPATH={tmp_path}", "bin/lore", "a b", "")
    started = json.loads(first.stdout)
    assert "installing" in first.stderr
    assert started["argv"] == ["a b", ""]
    assert started["path"][-2] == str(tmp_path / "my code")  # before the libraries
    assert started["library"].startswith(f"{tmp_path}/.cache/lore/")
    assert run(*bare, "bin/lore").stderr == ""


def test_first_runs_at_once_build_one_environment(launcher):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    processes = [subprocess.Popen([launcher], **pipes) for _ in range(3)]
    said = "".join(process.communicate()[0] for process in processes)
    assert [process.returncode for process in processes] == [0, 0, 0]
    assert said.count("installing") == 1


def test_a_killed_build_and_a_broken_environment_are_built_again(launcher, tmp_path):
    environments = tmp_path / "my cache/environments"
    with subprocess.Popen([launcher], start_new_session=True, stderr=subprocess.DEVNULL) as first:
        wait_for(lambda: list(environments.glob("*/bin/python")))
        os.killpg(first.pid, signal.SIGKILL)
    assert "installing" in run(launcher).stderr
    (environments / "core-1234/bin/python").unlink()
    assert "installing" in run(launcher).stderr
    assert len(list(environments.glob("*.build-*"))) == 1


def test_an_agent_hook_builds_in_the_background_and_never_exits_2(launcher, tmp_path):
    assert run(launcher, "hook", "Stop").said == ""
    wait_for((tmp_path / "my cache/environments/core-1234").exists)
    assert run(launcher, "hook", "fail", check=False).returncode == 1
    assert run(launcher, "lint", "fail", check=False).returncode == 2


def test_a_git_hook_waits_for_the_build(launcher):
    assert "post-merge" in run(launcher, "hook", "post-merge").stdout


def test_a_failed_install_says_why_and_is_recorded(launcher, tmp_path):
    (tmp_path / "tiny-1.0-py3-none-any.whl").unlink()
    failed = run(launcher, check=False)
    assert failed.returncode == 1 and "tiny" in failed.stderr and "Traceback" not in failed.stderr
    assert "tiny" in environment.failure_log().read_text()
    make_wheel(tmp_path, "tiny")
    run(launcher)
    assert not environment.failure_log().exists()


def test_an_extra_is_installed_once_and_reaches_a_child(launcher):
    first, second = run(launcher, "extra"), run(launcher, "extra")
    assert "libraries for more" in first.stderr
    assert (second.stdout, second.stderr) == ("['a b']\n", "")


def test_an_extra_that_is_importable_is_not_installed(tmp_path, monkeypatch):
    monkeypatch.setenv("LORE_CACHE", str(tmp_path / "cache"))
    environment.require("core")
    assert not (tmp_path / "cache").exists()
    assert "schema version" in run(*environment.lore_command("--version")).stdout


def test_a_commit_rebuilds_a_deleted_cache(real_wiki, tmp_path):
    real_wiki.write("pages/kiln.md", page())
    result = real_wiki.try_commit(env={"LORE_CACHE": tmp_path / "deleted"})
    assert result.returncode == 0, result.said
    assert "installing" in result.said and result.said.count("Passed") == 4


def test_pins_are_exact_agree_and_match_their_hash():
    versions = {}
    for wanted in (REPOSITORY / "requirements").glob("*.in"):
        header, _, pins = wanted.with_suffix(".txt").read_text().partition("\n")
        digest = run("git", "hash-object", "--stdin", stdin=pins).stdout
        assert header.split()[1] == digest[:16], f"run requirements/pin {wanted.stem}"
        for line in pins.splitlines():
            name, version, marker = re.fullmatch(r"([\w.-]+)==([\w.]+)( ; .*)?", line).groups()
            assert versions.setdefault((name, marker), version) == version, line


@pytest.mark.parametrize("words", [[], ["extra"], ["--python", "-c", "import tiny"]])
@pytest.mark.parametrize("damage", [b"", b"\0" * 99], ids=["cut", "zeroed"])
def test_damaged_bytecode_is_compiled_again(launcher, tmp_path, words, damage):
    run(launcher, *words)
    files = [*tmp_path.glob("my code/**/*.pyc"), *tmp_path.glob("my cache/**/*.pyc")]
    assert {"tiny", "environment"} <= {file.name.partition(".")[0] for file in files}
    for file in files:
        file.write_bytes(file.read_bytes()[:24] + damage)
    assert run(launcher, *words).stderr == ""
    shutil.rmtree(tmp_path / "my cache")  # building imports the code too
    assert "installing" in run(launcher).stderr


def test_a_run_that_may_write_only_small_files_does_not_spoil_the_next(launcher, tmp_path):
    run(launcher, "extra")
    for file in tmp_path.glob("my code/**/*.pyc"):
        file.unlink()
    run("sh", "-c", 'ulimit -f 4; exec "$0" extra', launcher)
    assert run(launcher, "extra").stdout == "['a b']\n"


def test_a_python_without_pip_is_told_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("LORE_CACHE", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("sysconfig.get_path", lambda name: str(tmp_path / "lib/python3"))
    monkeypatch.setattr("sysconfig.get_config_var", lambda name: None)
    assert environment.main(str(tmp_path / "core")) == 1
    assert "`sudo apt install python3-venv`" in capsys.readouterr().err
