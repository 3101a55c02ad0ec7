"""The public interface as facts, one a line, so that a release can be held to all earlier ones."""

from loregate.agents.hosts import HOSTS, load_host
from loregate.cli.arguments import build_parser
from loregate.cli.commands import command_names, load_command
from loregate.gate.check import HOOKS

NEEDS = " needs:"
_KEYED_BY_DATA = (".held", ".notes", ".renamed", ".types")
_KINDS = {
    bool: "boolean",
    int: "number",
    float: "number",
    str: "text",
    list: "list",
    dict: "object",
}


def parsers():
    commands = {name: load_command(name) for name in command_names()}
    return {name: build_parser(name, it) for name, it in commands.items() if not it.is_internal}


def of_commands():
    yield from (f"cli {name}" for name in command_names())
    yield from (f"cli check argument-1 = {hook}" for hook in HOOKS)
    for agent in HOSTS:
        events = hooks.events if (hooks := load_host(agent).hooks) else ()
        yield from (f"cli hook --agent {agent} argument-1 = {event}" for event in events)
    for name, parser in parsers().items():
        positions, needed = iter(range(1, 100)), []
        for action in parser._actions:
            words = action.option_strings or [f"argument-{next(positions)}"]
            needed += words[:1] if action.required and action.nargs not in ("*", "?") else []
            if words[0] != "-h":
                yield from (fact for word in words for fact in _of(f"cli {name} {word}", action))
        yield " ".join([f"cli {name}{NEEDS}", *needed])


def _of(subject, action):
    yield f"{subject}: {'switch' if action.nargs == 0 else 'value'}"
    if action.nargs in ("*", "+") or type(action).__name__ == "_AppendAction":
        yield f"{subject}: repeats"
    yield from (f"{subject} = {choice}" for choice in action.choices or ())


def of_json(subject, value):
    """A null says only that its key is there."""
    yield subject
    if value is not None:
        yield f"{subject}: {_KINDS[type(value)]}"
    if isinstance(value, dict) and subject.endswith(_KEYED_BY_DATA):
        yield from (fact for item in value.values() for fact in of_json(f"{subject}.*", item))
    elif isinstance(value, dict):
        yield from (fact for key in value for fact in of_json(f"{subject}.{key}", value[key]))
    elif isinstance(value, list):
        yield from (fact for item in value for fact in of_json(f"{subject}[]", item))


def of_tools(tools):
    for name, tool in tools.items():
        yield " ".join([f"mcp {name}{NEEDS}", *sorted(tool.input_schema.get("required", ()))])
        yield from of_schema(f"mcp {name} takes $", tool.input_schema)
        yield from of_schema(f"mcp {name} gives $", tool.output_schema)


def of_schema(subject, schema, root=None):
    root = root or schema
    if "$ref" in schema:
        schema = root["$defs"][schema["$ref"].rpartition("/")[2]]
    kinds = schema.get("type", [])
    yield subject
    yield from (f"{subject}: {kind}" for kind in ([kinds] if isinstance(kinds, str) else kinds))
    yield from (f"{subject} = {choice}" for choice in schema.get("enum", ()))
    for option in schema.get("anyOf", ()):
        yield from of_schema(subject, option, root)
    for key, about in schema.get("properties", {}).items():
        yield from of_schema(f"{subject}.{key}", about, root)
    if isinstance(schema.get("items"), dict):
        yield from of_schema(f"{subject}[]", schema["items"], root)


def of_routes(routes):
    for route in routes:
        methods = getattr(route, "methods", {"GET"}) - {"HEAD"}
        yield from (f"reader {method} {route.path}" for method in methods)


def broken(pinned, facts):
    """What no longer holds. To need fewer arguments than before breaks nothing."""
    needs = dict(_needs(fact) for fact in facts if NEEDS in fact)

    def needs_no_more(subject, before):
        return subject in needs and needs[subject] <= before

    gone = sorted(pinned - facts)
    return [fact for fact in gone if not (NEEDS in fact and needs_no_more(*_needs(fact)))]


def _needs(fact):
    subject, _, names = fact.partition(NEEDS)
    return subject, set(names.split())


def without_implied(facts):
    return facts - {fact.partition(": ")[0] for fact in facts if ": " in fact}
