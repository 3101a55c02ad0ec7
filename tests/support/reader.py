"""The reader, behind Starlette's test client."""

import pytest


@pytest.fixture
def open_reader():
    """`open_reader(wiki)` gives a client that has the token, and whose base is that wiki."""
    from starlette.testclient import TestClient

    from loregate.reader.app import build_app
    from loregate.reader.guard import Tokens

    def open_one(wiki):
        tokens, origin = Tokens(4873), "http://127.0.0.1:4873"
        client = TestClient(build_app(wiki, tokens), base_url=origin, headers={"Origin": origin})
        client.get("/", params={"token": tokens.token}, follow_redirects=False)
        client.base_url = origin + client.get("/", follow_redirects=False).headers["Location"]
        client.tokens, client.origin = tokens, origin
        return client

    return open_one


@pytest.fixture
def site(studio, open_reader):
    return open_reader(studio)
