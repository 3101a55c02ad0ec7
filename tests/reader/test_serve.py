import signal
import socket
import subprocess
from contextlib import suppress

import httpx

from loregate.reader.templating import FOLDER
from tests.reader.rig import running


def test_a_real_wiki_serves_itself_and_stops_without_waiting_for_a_model(real_wiki, model_server):
    for file in (*FOLDER.glob("templates/*"), *FOLDER.glob("static/**/*.*")):
        copy = real_wiki.root / ".lore/loregate/reader" / file.relative_to(FOLDER)
        assert copy.read_bytes() == file.read_bytes()
    real_wiki.configure(f'[model]\nendpoint = "{model_server.url}"')
    command = [real_wiki.root / ".lore/lore", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as server:
        # The model is asked, Ctrl-C is pressed, and no reply comes while the server lives.
        model_server.on("ask", lambda _: server.send_signal(signal.SIGINT) or str(server.wait()))
        try:
            assert server.stdout.readline().startswith(b"Serving "), server.stderr.read()
            visit(httpx.URL(server.stdout.readline().decode().strip()))
            assert (server.wait(60), b"Traceback" in server.stderr.read()) == (0, False)
        finally:
            server.kill()
    assert real_wiki.git("status", "--porcelain") == " M lore.toml\n"


def visit(url):
    assert url.host == "127.0.0.1"
    with httpx.Client(follow_redirects=True, trust_env=False, timeout=120) as client:
        assert client.get(url.join("/")).status_code == 403
        home = client.get(url)
        assert "Getting started" in home.text
        assert "javascript" in client.get(url.join("/static/main.js")).headers["Content-Type"]
        origin = {"Origin": f"http://127.0.0.1:{url.port}"}
        with suppress(httpx.TransportError):
            client.post(home.url.join("ask"), data={"question": "First steps?"}, headers=origin)


def test_what_a_killed_reader_left_goes_but_not_a_running_readers_drop(wiki):
    def answers(reader):
        return httpx.get(reader.origin, trust_env=False, timeout=120).status_code == 403

    copy = wiki.root / "inbox/.dropped/notes.txt"
    wiki.write("inbox/.dropped/notes.txt", "Left by a killed reader.")
    with running(wiki) as first:
        assert answers(first) and not copy.exists()
        wiki.write("inbox/.dropped/notes.txt", "Being ingested.")
        with running(wiki) as second:
            assert answers(second)
        assert copy.exists()
    assert not copy.exists()


def test_a_port_that_cannot_be_used_is_named(wiki, lore):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = lore("serve", "--port", taken.getsockname()[1])
    assert (refused.code, "Choose another with --port" in refused.err) == (1, True)
    assert lore("serve", "--port", "70000").code == 2
