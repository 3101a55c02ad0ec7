"""What each path in a wiki is. Paths are relative to the root, with forward slashes."""

from collections.abc import Container

SETTINGS_FILE = "lore.toml"
IGNORE_FILE = ".loreignore"
SCHEMA_FILE = "SCHEMA.md"
LOG_FILE = "log.md"
HOT_FILE = "hot.md"
MAX_HOT_CHARACTERS = 4000  # what a session is given of it
CODE_FOLDER = ".lore/"
LAUNCHER = ".lore/lore"
MANIFEST_FILE = ".lore/manifest.json"
ANSWERS_FILE = ".copier-answers.yml"
WORKFLOW_FILE = ".github/workflows/checks.yml"
SOURCES_FOLDER = "sources/"
INBOX_FOLDER = "inbox/"
REVIEW_FOLDER = "review/"
FEEDBACK_FOLDER = "pages/feedback/"
TEXT_SUFFIX = ".md"  # added to an original's name for its extracted text

_READABLE = (".md", ".markdown", ".txt")  # originals that are their own text
_AGENTS_FILES = {"agents", "claude", "gemini"}
_ROOT_FILES = {*_AGENTS_FILES, "hot", "index", "log", "overview", "readme", "schema"}
_NOT_PAGE_FOLDERS = (SOURCES_FOLDER, INBOX_FOLDER, REVIEW_FOLDER, "extensions/", "companion/")


def is_markdown(path: str) -> bool:
    """Return whether the name ends in `.md`, in any letter case."""
    return path[-3:].lower() == ".md"


def is_hidden(path: str) -> bool:
    """Return whether it is a dot-file or in a dot-folder, which Obsidian and links do not see."""
    return path.startswith(".") or "/." in path


def is_root_file(path: str) -> bool:
    """Return whether it is one of the wiki's own Markdown files, such as index.md.

    Its links count, but it needs no front matter.
    """
    if "/" in path or not is_markdown(path):
        return False
    return path[:-3].lower() in _ROOT_FILES or path.startswith("MIGRATION-")


def is_page(path: str) -> bool:
    """Return whether it lies where pages do. `Snapshot.is_page` also applies the settings."""
    if not is_markdown(path) or is_hidden(path) or path.startswith(_NOT_PAGE_FOLDERS):
        return False
    folder = "/" + path.rpartition("/")[0]
    return "/_" not in folder and not is_root_file(path)


def is_feedback(path: str) -> bool:
    """Return whether it is a page in the folder of rules."""
    return path.startswith(FEEDBACK_FOLDER) and is_page(path)


def is_instructions(path: str) -> bool:
    """Return whether an agent would obey it, as it does such a file in any folder.

    macOS ignores letter case.
    """
    name = stem(path).lower().removesuffix(".local").removesuffix(".override")
    return is_markdown(path) and name in _AGENTS_FILES


def is_source(path: str) -> bool:
    """Return whether it is an original or an extracted text in sources/."""
    return path.startswith(SOURCES_FOLDER) and not is_hidden(path)


def is_log(path: str) -> bool:
    """Return whether it is a record of what happened.

    Its links never block a change or count as backlinks.
    """
    return path == LOG_FILE or "/session-log/" in path or path.startswith("MIGRATION-")


def is_type_schema(path: str) -> bool:
    """Return whether it defines one of the user's own types of page."""
    return path.startswith("types/") and path.endswith(".json") and not is_hidden(path)


def stem(path: str) -> str:
    """Return the name that a wikilink uses: no folder, and no `.md`."""
    name = path.rpartition("/")[2]
    return name[:-3] if is_markdown(name) else name


def parents(path: str) -> list[str]:
    """Return the folders that hold a path, the topmost first."""
    return [path[:end] for end, character in enumerate(path) if character == "/"]


def text_path(original: str) -> str:
    """Return where the extracted text of an original is written."""
    return original + TEXT_SUFFIX


def find_text(path: str, paths: Container[str]) -> str | None:
    """Return the file that quotes from `path` are checked against; None if it has no text."""
    if text_path(path) in paths:
        return text_path(path)
    return path if path in paths and path.lower().endswith(_READABLE) else None


def is_text(path: str, paths: Container[str]) -> bool:
    """Return whether a file is the text of a source: the one to index and to quote."""
    return is_source(path) and find_text(path, paths) == path
