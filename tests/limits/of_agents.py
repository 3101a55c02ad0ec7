"""The limits on rules, sessions, hooks and the agent's own files."""

import json
import shutil

from loregate.agents import run_hook
from loregate.agents.companion import files as reading
from loregate.agents.companion import proposals
from loregate.agents.companion.preferences import MAX_DEPTH, MAX_VALUES
from loregate.agents.settings_document import MAX_SETTINGS_BYTES
from loregate.gate.commit import HOOK_SECONDS
from loregate.rules.feedback import MAX_RULE_CHARACTERS
from loregate.rules.injection import MAX_INJECTED
from loregate.rules.targets import MAX_TARGET_BYTES
from loregate.sessions.payload import MAX_PAYLOAD_BYTES
from tests.limits.table import Tried, default, limit, line, padded, prose, ran, stated
from tests.wikis import REPOSITORY

PAYLOAD = json.loads((REPOSITORY / "schema/crystallize.json").read_text())["properties"]
SKILL = "---\nname: pots\ndescription: Throw pots\n---\n"

stated("Your own commit hooks, in a sync", HOOK_SECONDS, "seconds")
stated("The rules that a start hook gives", MAX_INJECTED, "characters")
stated("The pull at a session's start", default("sync", "pull_seconds"), "seconds")
stated("An unattended fetch or push", default("sync", "network_seconds"), "seconds")


def crystallized(wiki, lore, payload):
    return ran(lore("crystallize", "--minimal", "--check", wiki.write("inbox/p.json", payload)))


def companion(wiki, lore, content):
    wiki.write("companion/settings.json", content)
    return ran(lore("lint"))


def captured(desk, files):
    desk.install()
    shutil.rmtree(desk.folder / "skills", ignore_errors=True)
    for name, content in {"SKILL.md": SKILL, **files}.items():
        desk.put(f"skills/pots/{name}", content)
    return ran(desk.lore("capture", "pots"))


@limit("A rule", MAX_RULE_CHARACTERS, "characters", "longer than 2,000 characters")
def rule(size, wiki, lore):
    decisions = ("--reason=It cracked", "--global", "--sensitivity=public", "--priority=3")
    return ran(lore("feedback", line(size), *decisions))


@limit("Global rules", default("rules", "global_cap"), "rules", "holds only 10 rules")
def global_rules(size, wiki, lore, rules):
    shutil.rmtree(wiki.root / "pages", ignore_errors=True)
    for number in range(size):
        rules.add(f"rule-{number}")
    return ran(lore("feedback-sync", "--write"))


@limit("A file that rules are projected into", MAX_TARGET_BYTES, "MiB", "larger than 2 MiB")
def target(size, lore, rules):
    """Our block counts, so that what we write can be read again."""
    rules.add("cool")
    rules.put("x")
    lore("feedback-sync", "--write")
    own = prose(size - rules.claude_md.stat().st_size + 1)
    rules.put(own)
    result = ran(lore("feedback-sync", "--write"))
    assert rules.claude_md.read_text().startswith(own)
    assert lore("feedback-sync", "--check").code == (0 if result.worked else 1)
    return result


@limit("An agent's settings file", MAX_SETTINGS_BYTES, "MiB", "larger than 32 MiB", costly=True)
def agent_settings(size, desk):
    """Our entries count, so that an uninstall can read it."""
    desk.put("settings.json", '{"notes": ""}')
    desk.install()
    ours = len(desk.read("settings.json")) - len('{"notes": ""}')
    desk.run("uninstall")
    desk.put("settings.json", own := padded('{"notes": "', size - ours, '"}'))
    result = ran(desk.lore("install"))
    desk.run("uninstall")
    assert len(desk.read("settings.json")) == len(own)
    return result


@limit("A hook's payload", run_hook.MAX_PAYLOAD_BYTES, "MiB", "at most 64 MiB", costly=True)
def hook_payload(size, wiki, agent):
    agent.may_fail = True
    start = json.dumps({"session_id": "one", "cwd": str(agent.folder)})[:-1] + ', "prompt": "'
    said = agent.send_bytes("UserPromptSubmit", padded(start, size, '"}').encode()).notice
    said += agent.prompt("Hello").notice
    return Tried(not said, said)


@limit("A payload for `lore crystallize`", MAX_PAYLOAD_BYTES, "MiB", "larger than 2 MiB")
def payload(size, wiki, lore):
    pages = [{"title": f"Pot {n}", "type": "concept", "body": prose(10**5)} for n in range(2)]
    return crystallized(wiki, lore, json.dumps({"summary": "Fired", "pages": pages}).ljust(size))


@limit("A list in that payload", PAYLOAD["pages"]["maxItems"], "items", "51 items, and may have 50")
def payload_list(size, wiki, lore):
    pages = [{"title": f"Pot {n}", "type": "concept", "body": "Thrown."} for n in range(size)]
    return crystallized(wiki, lore, json.dumps({"summary": "Fired", "pages": pages}))


@limit("Its `summary`", PAYLOAD["summary"]["maxLength"], "characters", "may have 300")
def summary(size, wiki, lore):
    return crystallized(wiki, lore, json.dumps({"summary": line(size)}))


@limit("A file in `companion/`, or a hook's manifest", reading.MAX_BYTES, "MiB", "than 1 MiB")
def companion_size(size, wiki, lore):
    return companion(wiki, lore, padded('{"notes": "', size, '"}'))


@limit("A key in `companion/settings.json`", MAX_DEPTH, "levels", "nested over 32 deep")
def companion_depth(size, wiki, lore):
    return companion(wiki, lore, '{"a": ' * size + "1" + "}" * size)


@limit("`companion/settings.json`", MAX_VALUES, "values", "more than 1,000 values")
def companion_values(size, wiki, lore):
    return companion(wiki, lore, json.dumps({f"key{n}": n for n in range(size)}))


@limit("Files of an extension", proposals.MAX_FILES, "files", "over 2,000 files", costly=True)
def extension_files(size, desk):
    return captured(desk, {f"{number}.txt": f"Pot {number}" for number in range(size - 1)})


@limit("An extension", proposals.MAX_BYTES, "MiB", "or 20 MiB", costly=True)
def extension_size(size, desk):
    return captured(desk, {"notes.txt": prose(size - len(SKILL))})
