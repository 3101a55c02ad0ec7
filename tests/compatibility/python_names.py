"""Describe the public Python names, and tell whether today's code still fits a description.

`python tests/compatibility/python_names.py CHECKOUT` prints the lines of `python_names.txt` for a
checkout of a release. A line is `module:name kind detail`.
"""

import ast
import inspect
import sys
from functools import reduce
from importlib import import_module
from inspect import Parameter
from pathlib import Path

PIN = Path(__file__).with_suffix(".txt")

# Everything that these modules define is public, unless its name starts with an underscore.
WHOLE_MODULES = """
    vault.files vault.git vault.text vault.layout vault.merging vault.diffs vault.visibility
    vault.secrets vault.pages.parser vault.pages.writer vault.pages.edits vault.links.resolver
    actions.change actions.processes
"""
# The other documented names, and those that a program cannot use them without. A class comes
# with its constructor and all its members, except where single members are named.
SINGLE_NAMES = {
    "loregate": "main",
    "vault.errors": "LoreError Problem did_you_mean",
    "vault.light_typing": "NamedTuple Any",
    "vault.wiki": "Wiki",
    "vault.pages.model": "Page Link",
    "vault.pages.vocabulary": "tag_vocabulary",
    "vault.snapshot": "Snapshot.files Snapshot.read Snapshot.page Snapshot.pages Snapshot.fields",
    "checks.engine.model": "Check Finding Rule Refused",
    "checks.engine.scope": "Scope.now Scope.before Scope.paths Scope.pages Scope.removed",
    "checks.tags": "CHECK",
    "vault.sources.formats": "FORMATS Format",
    "vault.sources.markup": "Sheet",
    "actions.extract.dispatch": "FORMATS",
    "actions.extract.document": "Document Job Refusal",
    "actions.extract.archive": "unpack",
    "actions.extract.markdown": "html_to_markdown",
    "actions.models.backends": "BACKENDS",
    "actions.models.protocol": "Backend Request Unreachable BadReply",
    "hooks.hosts": "HOSTS",
    "hooks.hosts.cursor": "HOST",
    "hooks.hosts.model": "Host Hooks Servers",
    "hooks.events.model": "Event Reply Section",
}
_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
_STARRED = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def find(address):
    """The object at `module:name` or `module:Class.member`."""
    module, name = address.split(":")
    return reduce(getattr, name.split("."), import_module(module))


def public_addresses():
    names = {module: _defined_in(module) for module in WHOLE_MODULES.split()}
    names |= {module: listed.split() for module, listed in SINGLE_NAMES.items()}
    for module in names:
        for name in names[module]:
            address = f"{module}:{name}"
            yield address
            if "." not in name and _is_own_class(address):
                yield from (f"{address}.{member}" for member in _members(find(address)))


def _is_own_class(address):
    """What stands in for `typing` is pinned by its name alone."""
    return inspect.isclass(find(address)) and not address.startswith("vault.light_typing:")


def _defined_in(module):
    names = []
    for statement in ast.parse(inspect.getsource(import_module(module))).body:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            names.append(statement.name)
        elif isinstance(statement, ast.AnnAssign):
            names.append(statement.target.id)
        elif isinstance(statement, ast.Assign):
            names += [node.id for node in _assigned(statement.targets[0], ast.Name)]
    return [name for name in names if not name.startswith("_")]


def _members(cls):
    tree = ast.parse(inspect.getsource(cls))
    on_self = (node for node in _assigned(tree, ast.Attribute) if ast.unparse(node.value) == "self")
    names = {*vars(cls), *(node.attr for node in on_self)}
    return sorted(name for name in names if not name.startswith("_") or name == "__call__")


def _assigned(tree, kind):
    nodes = (node for node in ast.walk(tree) if isinstance(node, kind))
    return [node for node in nodes if isinstance(node.ctx, ast.Store)]


def describe(address):
    """The kind of a name and its detail. It raises ImportError or AttributeError if it is gone."""
    owner, _, member = address.rpartition(".")
    if ":" in owner and _is_attribute(find(owner), member):
        return "attribute", ""
    found = find(address)
    if _is_own_class(address):
        return "tuple" if issubclass(found, tuple) else "class", str(_constructor(found))
    if address.startswith("vault.light_typing:"):
        return "name", ""
    if callable(found):
        return "function", str(_plain(inspect.signature(found).parameters.values()))
    return "constant", repr(found) if _is_text(found) else ""


def _is_attribute(cls, name):
    """A field, a property, or what `__init__` sets."""
    if hasattr(cls, name):
        return not callable(getattr(cls, name))
    return name in cls.__init__.__code__.co_names or name in inspect.get_annotations(cls)


def _is_text(value):
    """Names keep their spelling. A number is a limit, which a release may raise."""
    parts = value if isinstance(value, tuple) else [value]
    return all(isinstance(part, str) for part in parts)


def _constructor(cls):
    if not issubclass(cls, tuple):
        return _plain(inspect.signature(cls).parameters.values())
    kind, defaults = Parameter.POSITIONAL_OR_KEYWORD, cls._field_defaults
    return _plain(
        Parameter(name, kind, default=defaults.get(name, Parameter.empty)) for name in cls._fields
    )


def _plain(parameters):
    """A signature without annotations, and with `...` for a default that is no literal."""
    plain = []
    for parameter in parameters:
        default = parameter.default
        if default is not Parameter.empty:
            try:
                ast.literal_eval(repr(default))
            except (SyntaxError, ValueError):
                default = ...
        plain.append(Parameter(parameter.name, parameter.kind, default=default))
    return inspect.Signature(plain)


def fault(line):
    """Why today's code does not fit a pinned line, or "" if it does."""
    address, _, description = line.partition(" ")
    old_kind, _, old = description.partition(" ")
    try:
        kind, new = describe(address)
    except (ImportError, AttributeError) as error:
        return str(error)
    if kind == old_kind and (not old or _still_fits(kind, old, new)):
        return ""
    return f"it has become: {kind} {new}"


def _still_fits(kind, old, new):
    if kind != "constant":
        return takes_every_call(old, new)
    if old.startswith("(") and new.startswith("("):  # a list of names may grow
        return set(ast.literal_eval(old)) <= set(ast.literal_eval(new))
    return old == new


def takes_every_call(old, new):
    """Whether each call that fits the signature `old` means the same to the signature `new`."""
    before, after = _parameters(old), _parameters(new)
    for name, parameter in before.items():
        if name not in after or not _is_same_parameter(parameter, after[name]):
            return False
    in_order = [name for name, parameter in before.items() if parameter.kind in _POSITIONAL]
    if list(after)[: len(in_order)] != in_order:
        return False
    has_rest = any(one.kind == Parameter.VAR_POSITIONAL for one in before.values())
    for added in (after[name] for name in after.keys() - before.keys()):
        is_required = added.default is Parameter.empty and added.kind not in _STARRED
        if is_required or (has_rest and added.kind in _POSITIONAL):
            return False
    return True


def _is_same_parameter(old, new):
    either_way = new.kind == Parameter.POSITIONAL_OR_KEYWORD and old.kind not in _STARRED
    return (new.kind == old.kind or either_way) and old.default in (Parameter.empty, new.default)


def _parameters(signature):
    return inspect.signature(eval(f"lambda {signature[1:-1]}: None")).parameters


if __name__ == "__main__":
    sys.path[0] = sys.argv[1]
    for address in public_addresses():
        print(" ".join([address, *describe(address)]).strip())
