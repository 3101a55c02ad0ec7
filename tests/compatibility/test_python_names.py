"""The Python names of python_names.txt keep importing from their paths, and take the same calls."""

import sys

import pytest

from tests.compatibility.python_names import PIN, fault, takes_every_call
from tests.support.scaffold import run

LINES = PIN.read_text().splitlines()
MODULES = sorted({line.partition(":")[0] for line in LINES})

# A process for each module, so that none is helped by what another has imported.
IMPORT_EACH_FIRST = """
import importlib, os, sys
sys.path.insert(0, sys.argv[1])
for name in sys.argv[2:]:
    if os.fork() == 0:
        importlib.import_module(name)
        os._exit(0)
    if os.wait()[1]:
        sys.exit(f"{name} does not import")
"""


@pytest.mark.parametrize("module", MODULES)
def test_a_module_keeps_its_names_and_signatures(module):
    faults = {line: fault(line) for line in LINES if line.startswith(f"{module}:")}
    assert {line: why for line, why in faults.items() if why} == {}


def test_each_module_imports_first_from_a_wikis_own_code(pristine_wiki):
    in_a_wiki = [module for module in MODULES if module != "loregate"]  # that one is the wheel's
    run(sys.executable, "-I", "-c", IMPORT_EACH_FIRST, pristine_wiki / ".lore", *in_a_wiki)


@pytest.mark.parametrize(
    ("new", "fits"),
    [
        ("(a, b=1, *, c=2)", True),
        ("(a, b=1, d=0, *, c=2, e=0)", True),
        ("(a=0, b=1, c=2, **more)", True),
        ("(a, b=1)", False),
        ("(x, b=1, *, c=2)", False),
        ("(a, b=5, *, c=2)", False),
        ("(a, b, *, c=2)", False),
        ("(a, d=0, b=1, *, c=2)", False),
        ("(a, *, b=1, c=2)", False),
        ("(a, /, b=1, *, c=2)", False),
        ("(a, b=1, *, c=2, d)", False),
    ],
)
def test_a_signature_may_only_gain_optional_parameters(new, fits):
    assert takes_every_call("(a, b=1, *, c=2)", new) == fits


@pytest.mark.parametrize(
    "line",
    [
        "vault.gone:name function ()",
        "vault.text:gone function ()",
        "vault.text:Text.gone attribute",
        "vault.text:LineFinder tuple (content)",
        "vault.text:fold function (name, more)",
        "vault.layout:LOG_FILE constant 'diary.md'",
        "hooks.hosts:HOSTS constant ('claude', 'gone')",
    ],
)
def test_the_pin_notices_a_loss(line):
    assert fault(line)
