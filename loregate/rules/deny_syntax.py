"""Find the deny patterns that Claude Code takes without a word and never applies."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import NamedTuple

_SHELLS = ("Bash", "PowerShell", "Monitor")
# Only `Read` and `Edit` are asked about a path. Each stands for these tools too.
_FILE_TOOLS = {
    **dict.fromkeys(("Read", "Glob", "Grep", "LS", "NotebookRead"), "Read"),
    **dict.fromkeys(("Edit", "Write", "MultiEdit", "NotebookEdit"), "Edit"),
}
_GONE = ("MultiEdit", "LS", "NotebookRead")  # from the client, which had them once
_OTHER_TOOLS = ("WebFetch", "WebSearch", "Agent", "Task", "Skill", "Workflow", "Cd")
_TOOLS = (*_SHELLS, *_FILE_TOOLS, *_OTHER_TOOLS)
_OTHER_NAMES = {
    **dict.fromkeys(("shell", "sh", "zsh", "terminal", "exec", "run", "command"), "Bash"),
    **dict.fromkeys(("execute", "runshellcommand"), "Bash"),
    **dict.fromkeys(("writefile", "editfile", "update", "create", "delete"), "Edit"),
    **dict.fromkeys(("readfile", "view"), "Read"),
    "fetch": "WebFetch",
}
_SYSTEM_FOLDER = r"/(home|Users|root|etc|usr|var|tmp|opt|srv|mnt|media|dev|private|Volumes)(/|$)"
_BRACES = r"""\{([^{}$"',]*,[^{}$"']*)\}"""  # with a quote or a `$` it is JSON or a script
_BARS = r"@?\(([\w -]+(\|[\w -]+)+)\)"
_PARAMETERS = "run_in_background|timeout|description|dangerouslyDisableSandbox"  # of a shell
# What comes along when a pattern is copied from a list or a document, or is written as a negation.
_WRAPPED = r"""(?:[-!"'` ]|[Dd]eny:? )*([A-Z]\w*\(.*?\))["'`,]*(?: +#.*)?"""
_LONGEST = 1_000  # of a pattern that is judged; no typed one comes near


class _Slip(NamedTuple):
    """A way to miswrite what stands in a pattern's brackets."""

    tools: tuple[str, ...]
    wrong: str  # a regular expression
    right: str  # its replacement
    cause: str
    is_certain: bool = True  # if not, an unusual command or file could match it as it is


_FILES = ("Read", "Edit")
_NO_REGEX = "It is no regular expression."
_ONLY_STAR = "The only wildcard is `*`."
_NO_VARIABLES = "Variables are not expanded."
_SLIPS = (
    _Slip(
        (*_SHELLS, *_FILES, "WebFetch"),
        r"^(command|file_path|notebook_path|path|url|prefix|regex):\s*",
        "",
        "A tool's main argument is not named.",
    ),
    _Slip(_SHELLS, r"^(command|cmd)=|^\$ |^! ?", "", "It holds only the command.", False),
    _Slip(_FILES, r"^(file_)?path=|^@(?!.*/)", "", "It holds only the path.", False),
    _Slip(_FILES, r"^file://", "/", "It takes a path, not a URL."),
    _Slip(_FILES, r"^\s+|\s+$", "", "The spaces count as part of the path."),
    _Slip((*_SHELLS, *_FILES), r"""^["'`“]([^"'`]*)["'`”]$""", r"\1", "Quotes count.", False),
    _Slip((*_SHELLS, *_FILES), r"^\(([^()]*)\)$|^([^(]*)\)$", r"\1\2", "Brackets count.", False),
    _Slip(_SHELLS, r"(?<= )[–—](?=\w\w)", "--", "That dash is no hyphen.", False),
    _Slip((*_SHELLS, *_FILES), r"^\^|(?<=[\w*])\$$", "", _NO_REGEX, False),
    _Slip(_FILES, r"(^|/)\.[*+](?=\\\.)", r"\1*", _NO_REGEX, False),
    _Slip(_FILES, r"\\\.(?=\w+$)", ".", _NO_REGEX, False),
    _Slip(_SHELLS, r"\\s[+*]?", " ", _NO_REGEX, False),
    _Slip(_SHELLS, r"^\\b|\\b$", "", _NO_REGEX, False),
    _Slip(_SHELLS, r"\.[*+](?=--?\w)|^\.\*", "*", _NO_REGEX, False),
    # After a program, an option or a subcommand, `.*` is no file's ending as in `cat key.*`.
    _Slip(_SHELLS, r"(^\w+| --?[\w-]+|^(?:git|npm|pip|docker) \w+)\.\*", r"\1*", _NO_REGEX, False),
    _Slip(_SHELLS, r"<[\w-]+>|(?<=[\w ])(\.\.\.|…|\.\+|\?|\[[\w-]+\])$", "*", _ONLY_STAR, False),
    _Slip(_FILES, r"(?<=/)(<[\w-]+>|\.\.\.$)", "*", _ONLY_STAR, False),
    _Slip(_FILES, r"(?<![^/])\[([\w.]{2,})\](?=/)", r"\\[\1\\]", "`[…]` is one letter.", False),
    _Slip(_SHELLS, rf"^(?!{_PARAMETERS})(\w+):(?=[\w-])", r"\1 ", "A colon is no space.", False),
    _Slip(_SHELLS, r"^\s*+([^*]*[^*\s])\s*$", r"\1", "Each space counts.", False),
    _Slip(_SHELLS, r"^(\w+(?: [\w-]+)*): \*$", r"\1 *", "No space may stand in `:*`.", False),
    _Slip(_SHELLS, r"(?<=\S)  +(?=\S)", " ", "Each space counts.", False),
    _Slip(_SHELLS, r":\*(?= )", "*", "`:*` works only at the end.", False),
    _Slip(_SHELLS, r" +:\*$", " *", "No space may stand before `:*`."),
    _Slip(_SHELLS, r"^([^*]*\*.*[^*]):\*$|\*:\*$|:\*\*$|^:\*$", r"\1*", "`*` and `:*` do not mix."),
    _Slip(_FILES, r":\*$", "*", "`:*` is only for commands."),
    _Slip(_FILES, r"^(\$HOME\b|\$\{HOME\}|%USERPROFILE%)", "~", _NO_VARIABLES),
    _Slip(_FILES, r"^\$\{?(PWD|CLAUDE_PROJECT_DIR|workspaceFolder)\b\}?", ".", _NO_VARIABLES),
    _Slip(_FILES, r"^~(?=\.\w)", "~/", "The home folder is `~/`.", False),
    _Slip(_FILES, r"(?<=[\w*])\\(?=[\w.])", "/", "Folders are separated by `/`.", False),
    _Slip(_FILES, r"^(\.\./)+", "//**/", "A path cannot start with `..`."),
    _Slip(
        _FILES,
        f"^(?={_SYSTEM_FOLDER})",
        "/",
        "An absolute path starts with `//`, and one in the project with `./`.",
        False,
    ),
    _Slip(
        ("WebFetch",),
        r"^(?:domain:)?\s*(?:\w+://)?([^/:\s]+).*$",
        r"domain:\1",
        "It takes `domain:` and a host's name.",
    ),
    _Slip(("WebSearch",), r"^.*[*?].*$", "", "It takes no wildcard."),
)
# In the user's own settings one slash starts at their folder, and not at any project.
_GLOBAL_SLIP = _Slip(_FILES, r"^/(?!/)", "./", "In a global rule `/` is `~/.claude/`.", False)


class DeadPattern(NamedTuple):
    """A deny pattern that does not do what it says."""

    pattern: str
    cause: str
    spellings: list[str]  # what to write in its place
    is_certain: bool  # if not, it is still given to the client, so that no protection is lost

    @property
    def message(self) -> str:
        """The sentences that say what is wrong."""
        return f"The deny pattern `{self.pattern}` does nothing. {self.cause}"

    @property
    def hint(self) -> str:
        """The sentence that says what to write."""
        if not self.spellings:
            return "Take it out."
        return f"Write {' and '.join(f'`{spelling}`' for spelling in self.spellings)}."


def find_dead(pattern: str, *, is_global: bool) -> DeadPattern | None:
    """Return what is wrong with a pattern, or None if the client applies it."""
    if not pattern.strip():
        return DeadPattern(pattern, "It is empty.", [], True)
    if len(pattern) > _LONGEST:
        return None
    causes: list[tuple[str, bool]] = []
    parts = _entries_in(pattern)
    if len(parts) > 1:
        causes.append(("Each pattern needs an entry of its own.", True))
    elif parts != [pattern]:
        causes.append(("Nothing may stand around it.", True))
    spellings = [each for part in parts for each in _respelled(part, is_global, causes)]
    if not causes:
        return None
    is_certain = any(certain for _, certain in causes)
    return DeadPattern(pattern, causes[0][0], list(dict.fromkeys(spellings)), is_certain)


def _entries_in(pattern: str) -> list[str]:
    """Return each pattern in an entry such as `Read(a), Edit(b)` or `Read|Edit(a)`."""
    if shared := re.fullmatch(r"([A-Z]\w*(?: ?[|,/] ?[A-Z]\w*)+)(\(.*\))", pattern):
        return [tool + shared[2] for tool in re.findall(r"\w+", shared[1])]
    if wrapped := re.fullmatch(_WRAPPED, pattern):
        pattern = wrapped[1]
    return re.split(r"(?<=\))[,;\s]+(?=[A-Z]\w*\()", pattern)


def _respelled(pattern: str, is_global: bool, causes: list[tuple[str, bool]]) -> Iterator[str]:
    """Yield the patterns that do what one means. What had to change is added to `causes`."""
    tool, inside = _tool_and_argument(pattern)
    if _joined(tool, inside) != pattern:
        is_malformed = not re.fullmatch(r"[A-Z]\w*(\(.+\))?", pattern)
        causes.append(("Its form is `Tool` or `Tool(argument)`, by the exact name.", is_malformed))
    if (inside or tool in _GONE) and _FILE_TOOLS.get(tool, tool) != tool:
        cause = f"A path is checked only against `{_FILE_TOOLS[tool]}`, which covers `{tool}`."
        causes.append((cause, tool != "Grep"))
        tool = _FILE_TOOLS[tool]
    if tool in _SHELLS and (redirect := re.search(r" >>? *([\w./~][^\s&|;]*?)\*?$", inside)):
        causes.append(("A command is matched without its redirections.", False))
        tool, inside = "Edit", redirect[1]
    choices = _alternatives(tool, inside)
    if len(choices) > 1:
        causes.append(("It takes no list of alternatives.", False))
    for choice in choices:
        if tool in _FILES and choice.startswith("!"):
            # Given to the client, it would lift the user's own patterns, which come before ours.
            causes.append(("A `!` denies no file, and a rule can make no exception.", True))
            continue
        for slip in (*_SLIPS, _GLOBAL_SLIP) if is_global else _SLIPS:
            if tool in slip.tools and (mended := re.sub(slip.wrong, slip.right, choice)) != choice:
                causes.append((slip.cause, slip.is_certain))
                choice = mended
        yield _joined(tool, choice)


def _tool_and_argument(pattern: str) -> tuple[str, str]:
    """Return the tool and the argument that a pattern's writer meant."""
    pattern = pattern.strip()
    name, mark, inside = re.findall(r"(?s)^([\w*-]*)\s*([(\[:]?)(.*)", pattern)[0]
    if mark == ":":
        inside = inside.strip()
    else:
        inside = re.sub(r"[)\]][,;]?$" if mark == "[" else r"\)[,;]?$", "", inside)
    if name.lower().startswith("mcp__"):  # its brackets can hold only `parameter:value`
        return f"mcp{name[3:]}", inside if ":" in inside else ""
    is_whole = not mark and not inside
    tool = _known_tool(name)
    if tool and (mark or is_whole or name in _TOOLS):
        return tool, inside
    # The client has more tools than we know, and they change. A name may hold wildcards.
    is_parameter = mark == "(" and re.match(r"\w+:[^*]", inside)
    if re.match(r"[A-Z*]", name) and (is_whole or is_parameter):
        return name, inside
    if mark == "(":  # as in `Git(push)`
        return "Bash", f"{name.lower()} {inside.removesuffix(':*').rstrip('* ')}".strip() + "*"
    if re.fullmatch(r"https?://\S+", pattern):
        return "WebFetch", pattern
    if re.fullmatch(r"\S*[./]\S*", pattern):
        return "Read", pattern
    return "Bash", pattern if pattern.endswith("*") else f"{pattern} *"


def _known_tool(name: str) -> str:
    """Return the tool that a name means, in any letter case or with a small typo; or ""."""
    if name == "ls" or "*" in name:
        return ""
    known = {tool.lower(): tool for tool in _TOOLS} | _OTHER_NAMES
    key = name.lower().replace("_", "")
    close = get_close_matches(key, known, n=1, cutoff=0.85 if name[:1].isupper() else 1)
    return known[close[0]] if close else ""


def _alternatives(tool: str, inside: str) -> list[str]:
    """Return each choice of an argument such as `*.{pem,key}`, `a, b` or `git (push|pull)`."""
    if tool in (*_SHELLS, *_FILES) and (group := re.search(_BARS, inside)):
        choices = group[1].split("|")
    elif tool in (*_SHELLS, *_FILES) and (group := re.search(_BRACES, inside)):
        choices = group[1].split(",")
    elif tool in _SHELLS:
        return re.split(r"(?<=\*), ?(?=\w)|(?<=:\*) ?\| ?(?=.*:\*$)", inside)
    elif tool in (*_FILES, "WebFetch"):
        # An absolute path may well hold a comma, so there the next must look like a path too.
        gap = r",\s*(?=[/~.*])" if inside.startswith("//") else r"[,|;]\s*|(?<=\S) (?=\*?\.\w)"
        return re.split(gap, inside)
    else:
        return [inside]
    return [inside.replace(group[0], choice.strip(), 1) for choice in choices]


def _joined(tool: str, inside: str) -> str:
    return f"{tool}({inside})" if inside else tool
