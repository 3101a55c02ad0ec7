"""A stale lock, a remote that hangs or asks for a password, and kills in the middle of a pull."""

import fcntl
import http.server
import re
import subprocess
import threading

import pytest

from loregate.gate import history
from loregate.sync import pull as forward
from loregate.sync import remote
from loregate.sync.run import pull
from tests.machines import KILN
from tests.wikis import page


@pytest.mark.parametrize(
    "name",
    ["index.lock", "HEAD.lock", "refs/heads/main.lock", "refs/remotes/origin/main.lock", "index"],
)
def test_a_stale_lock_or_a_corrupt_index_is_left_alone_and_the_remedy_works(
    a, b, monkeypatch, name
):
    monkeypatch.setattr(history, "LOCK_WAIT_SECONDS", 0)
    b.edit("pages/kiln.md", "Line 1.", "From b.")
    b.synced()
    a.write("pages/pot.md", page("Pot"))
    a.write(f".git/{name}", "rubbish" * 20)
    [notice] = a.sync().notices
    assert notice.kind == "failure" and a.read(f".git/{name}") == "rubbish" * 20
    subprocess.run(re.search(r"\brm .*", notice.hint)[0], shell=True, check=True)
    assert a.synced().pushed and a.status() == [] and "From b." in a.read("pages/kiln.md")


def test_a_push_that_hangs_is_given_up_and_made_later(a):
    a.git("config", "remote.origin.receivepack", "sleep 60 #")
    a.configure("[sync]\nnetwork_seconds = 1")
    assert [notice.kind for notice in a.sync().notices] == ["offline"]
    a.git("config", "--unset", "remote.origin.receivepack")
    a.edit("lore.toml", "seconds = 1", "seconds = 100")
    assert a.synced().pushed


def test_a_remote_that_hangs_stops_neither_the_commit_nor_other_writers(a, monkeypatch):
    lock_was_free = []

    def fetch(*args, real=remote.fetch):
        with open(a.state / "write.lock") as lock:
            lock_was_free.append(fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB) is None)
        return real(*args)

    monkeypatch.setattr(remote, "fetch", fetch)
    a.git("config", "remote.origin.uploadpack", "sleep 60 #")
    a.configure("[sync]\npull_seconds = 0.2\nnetwork_seconds = 0.3")
    report = a.sync()
    assert report.committed and [notice.kind for notice in report.notices] == ["offline"]
    assert lock_was_free and all(lock_was_free)
    assert "did not finish in 0.2 s" in pull(a).notices[0].hint


def test_no_password_is_asked_for(a, monkeypatch):
    class Locked(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("WWW-Authenticate", "Basic")
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Locked) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        asker = a.write(".git/ask", "#!/bin/sh\ntouch asked\n")
        asker.chmod(0o755)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        a.git("config", "core.askPass", asker)
        a.git("remote", "set-url", "origin", f"http://127.0.0.1:{server.server_port}/wiki.git")
        notices = pull(a).notices
        server.shutdown()
    assert "prompts disabled" in notices[0].hint and not a.has("asked")


@pytest.mark.parametrize("commits_meanwhile", [False, True])
def test_a_pull_that_stops_halfway_is_finished(a, b, monkeypatch, commits_meanwhile):
    a.edit("pages/glaze.md", "Fired", "Baked")
    a.edit("pages/kiln.md", "Line 1.", "From a.")
    a.synced()
    write = forward._Move._write

    def disk_full(move, path):
        if path == "pages/kiln.md":
            raise OSError(28, "No space left on device", path)
        return write(move, path)

    with monkeypatch.context() as patch:
        patch.setattr(forward._Move, "_write", disk_full)
        assert "No space left" in b.sync().notices[0].message
    b.edit("pages/kiln.md", "Line 8.", "From b.")
    if commits_meanwhile:
        b.commit()
    b.synced()
    a.synced()
    both = KILN.replace("Line 1.", "From a.").replace("Line 8.", "From b.")
    assert a.read("pages/kiln.md") == both and "Baked" in a.read("pages/glaze.md")
