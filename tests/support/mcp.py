"""The MCP server in this process, called through the SDK's client."""

from contextlib import ExitStack

import pytest


class Session:
    """`call` returns a tool's typed result, and `refusal` the error that it must end in."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def raw(self, tool, **arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        assert "This is a bug" not in result.content[0].text
        return result

    def call(self, tool, **arguments):
        result = self.raw(tool, **arguments)
        assert not result.is_error, result.content[0].text
        return result.structured_content

    def refusal(self, tool, **arguments):
        result = self.raw(tool, **arguments)
        assert result.is_error, result.content[0].text
        return result.content[0].text


@pytest.fixture
def connect():
    """`connect(server)` takes a server object, or the parameters of a process."""
    from anyio.from_thread import start_blocking_portal
    from mcp import Client

    with start_blocking_portal() as portal, ExitStack() as stack:
        yield lambda server, **options: Session(
            portal,
            stack.enter_context(portal.wrap_async_context_manager(Client(server, **options))),
        )


@pytest.fixture
def serve(wiki, connect):
    from loregate.mcp.server import build_server

    return lambda **options: connect(build_server(wiki.root, **options))


@pytest.fixture
def mcp(studio, serve):
    return serve()
