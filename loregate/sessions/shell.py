"""What a shell command of the model's tells us: the files that it showed, and how it failed."""

import os
import re
import shlex

from loregate.sessions.events import Event

_VIEWERS = {"cat", "head", "tail", "sed", "nl", "awk", "less", "more", "bat", "grep", "rg"}
# What these print is a file's text or a list of names, even where it looks like an error.
_ONLY_SHOWING = {*_VIEWERS, "cd", "ls", "find", "wc", "sort", "uniq", "pwd", "lore"}
_SHOWING_GIT = {"diff", "log", "show", "grep", "blame", "status"}
_SEPARATORS = ";&|()\n"
_HIDES_STATUS = r"[|;\n]"  # as in `pytest | tail`, which succeeds whatever pytest does
_ERROR_WORDS = (
    r"error\b|exception\b|\berr\b|fatal|fail(ed|ure)|panic|denied|refused|rejected|not found"
    r"|no such|cannot|can't|could not|couldn't|unable to|timed out|timeout|is locked|already in use"
    r"|out of memory|killed|segmentation fault|invalid|unexpected|(?-i:\bE[A-Z]{5,}\b|\bFAIL\b)"
)
_LONGEST_COMMAND = 2_000
_LONGEST_ERROR = 2_000
_SEARCHED_OUTPUT = 100_000
_MOST_FILES = 10


def with_command(event: Event, command: str, output: str, failed: bool | None) -> Event:
    """Return the event of a command. `failed` is None where the agent does not say."""
    commands = _simple_commands(command)
    if not failed and (failed is None or re.search(_HIDES_STATUS, command)):
        failed = not all(map(_only_shows, commands)) and bool(_error_lines(output))
    return event._replace(
        cause="command",
        text=_error_in(output) if failed else "",
        paths=_shown_files(commands, event.folder),
    )


def _simple_commands(line: str) -> list[list[str]]:
    """Split a command line into the words of each command in it."""
    lexer = shlex.shlex(line[:_LONGEST_COMMAND], posix=True, punctuation_chars=_SEPARATORS)
    lexer.whitespace = " \t\r"
    lexer.whitespace_split = True
    commands: list[list[str]] = [[]]
    try:
        for word in lexer:
            if word and not word.strip(_SEPARATORS):
                commands.append([])
            else:
                commands[-1].append(word)
    except ValueError:  # a quote that never closes, as in a here-document; the start still counts
        pass
    return [words for words in commands if words]


def _only_shows(words: list[str]) -> bool:
    program = os.path.basename(words[0])
    if program == "git":
        return not _SHOWING_GIT.isdisjoint(words[1:4])
    return program in _ONLY_SHOWING


def _shown_files(commands: list[list[str]], folder: str) -> list[str]:
    """Return the files that exist among the arguments of `cat`, `sed` and their kind."""
    # One agent names the folder that the command started in, another the one that it ended in.
    folders = [folder]
    files = []
    for program, *arguments in commands:
        if program == "cd" and arguments:
            folders.insert(0, os.path.join(folders[0], os.path.expanduser(arguments[-1])))
        elif os.path.basename(program) in _VIEWERS:
            for argument in arguments:
                places = (os.path.join(each, os.path.expanduser(argument)) for each in folders)
                if file := next(filter(os.path.isfile, places), None):
                    files.append(file)
    return list(dict.fromkeys(files))[:_MOST_FILES]


def _error_in(output: str) -> str:
    """Return the lines of an output that say what went wrong: of a short one, all."""
    output = re.sub(r"\x1b\[[0-9;]*m", "", output[-_SEARCHED_OUTPUT:]).strip()
    if len(output) <= _LONGEST_ERROR:
        return output
    return ("\n".join(_error_lines(output)) or output)[-_LONGEST_ERROR:]


def _error_lines(output: str) -> list[str]:
    """Return each line with a word of failure in it, once."""
    lines = dict.fromkeys(output[-_SEARCHED_OUTPUT:].splitlines())
    return [line for line in lines if re.search(_ERROR_WORDS, line, re.IGNORECASE)]
