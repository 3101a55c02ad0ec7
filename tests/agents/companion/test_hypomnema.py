import io
import json
import shutil
import sys

import pytest

from tests.support.companion import hook

ITS = hook("node $HOME/.claude/hooks/hypo-lookup.mjs")
OTHERS = [hook("node $HOME/.claude/hooks/hypo-ext-mine.mjs"), hook("echo hypo-lookup.mjs")]


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(("typed", "left"), [("y\n", 0), ("\n", 2), (None, 2)])
def test_its_hooks_go_only_on_a_yes(desk, monkeypatch, typed, left):
    mixed = {"hooks": [*ITS["hooks"], *hook("say done")["hooks"]]}
    desk.set(hooks={"Stop": [*OTHERS, ITS], "Notification": [mixed]})
    monkeypatch.setattr(sys, "stdin", Terminal(typed) if typed else io.StringIO("y\n"))
    said = desk.install()
    assert ("[y/N]" in said) == bool(typed) and ("--unregister-hypomnema" in said) == bool(left)
    assert len(desk.hooks("hooks/hypo-lookup")) == left
    assert len(desk.hooks("hypo-")) == left + 2 and len(desk.hooks("say done")) == 1
    desk.run("uninstall")
    assert len(desk.hooks("hooks/hypo-lookup")) == 2


def test_a_hook_whose_script_was_deleted_is_not_put_back(desk):
    script = desk.put("hooks/hypo-lookup.mjs", "")
    desk.put("commands/hypo/query.md", "")
    desk.set(hooks={"Stop": [ITS]}, enabledPlugins={"hypo@hypomnema": True})
    assert "claude plugin disable hypo@hypomnema" in desk.run("install", "--unregister-hypomnema")
    assert desk.run("capture") == "Nothing to capture.\n"
    script.unlink()
    desk.run("uninstall")
    assert not desk.hooks("hypo-lookup")


@pytest.mark.parametrize("has_settings", [True, False])
def test_the_sample_vaults_extensions(desk, shared, has_settings):
    sample = shared / "data/vaults/hypomnema"
    shutil.copytree(sample / "vault/extensions", desk.wiki.root / "extensions")
    desk.commit({})
    original = json.loads((sample / "claude-home/settings.json").read_text())
    has_settings and desk.put("settings.json", original)
    desk.install()
    expected = desk.settings
    desk.run("install", "--unregister-hypomnema")
    assert desk.has("commands/standup.md") and desk.has("skills/release-notes/SKILL.md")
    ((event, only),) = desk.hooks("hypo-")
    assert (
        event == "PostToolUse" and "hypo-ext-noop.mjs" in only["command"] and only["timeout"] == 5
    )
    for event, groups in list(expected["hooks"].items()):
        groups[:] = [g for g in groups if "hooks/hypo-" not in str(g) or "hypo-ext-" in str(g)]
        groups or expected["hooks"].pop(event)
    assert desk.settings == expected and desk.run("capture") == "Nothing to capture.\n"
    assert desk.doctor("hypomnema") == "" and "invalid-extension" not in desk.lore("lint").out
