"""Hypomnema's hooks go only when the user says so, and come back with an uninstall."""

from collections.abc import Iterator

from loregate.agents.receipt import Receipt
from loregate.agents.steps import Diagnosis, Step, how_to_run


def reverse(receipt: Receipt) -> list[str]:
    from loregate.agents.companion.hypomnema import KEEPER
    from loregate.agents.companion.registry import give_back

    give_back(receipt, KEEPER)
    return []


def diagnose(receipt: Receipt) -> Iterator[Diagnosis]:
    from loregate.agents.companion import hypomnema

    if hypomnema.registered(receipt):
        remedy = how_to_run(receipt.wiki, "install --unregister-hypomnema")
        yield Diagnosis("warning", f"Hypomnema's hooks are registered. {hypomnema.HARM}", remedy)
    for plugin in hypomnema.plugins(receipt):
        remedy = f"Run `claude plugin disable {plugin}`."
        yield Diagnosis("warning", f"Hypomnema's plugin is enabled. {hypomnema.HARM}", remedy)


STEP = Step("hypomnema", lambda _: [], reverse, diagnose, agent="claude")
