"""The shape of each tool's result.

The SDK publishes these as the tools' output schemas, and checks every result against its own. They
are an interface: a field may be added, but none renamed or removed. What a tool's function returns
has the same fields, mostly as named tuples, which the SDK would describe as arrays without names.
A nested class has a comment and no docstring, which the SDK would add to the schema.
"""

from dataclasses import dataclass


# A page or a passage of a source that matches a query.
@dataclass
class Hit:
    path: str
    title: str
    score: float
    snippet: str
    type: str
    marks: tuple[str, ...]
    page: int | None
    why: str


# A page or a source in a list.
@dataclass
class Listed:
    path: str
    title: str
    type: str
    updated: str


@dataclass
class Found:
    """The result of `search`."""

    hits: list[Hit]
    closest: list[Listed]


@dataclass
class Reading:
    """The result of `read`."""

    cite: str
    path: str
    title: str
    version: str
    whole: bool
    next_offset: int | None
    text: str


@dataclass
class Entries:
    """The result of `list`."""

    entries: list[Listed]
    total: int
    next_offset: int | None


# A page or a source near another, with the kinds of link between them.
@dataclass
class Neighbour:
    path: str
    title: str
    type: str
    distance: int
    outgoing: list[str]
    incoming: list[str]


@dataclass
class Neighbours:
    """The result of `neighbours`."""

    path: str
    neighbours: list[Neighbour]
    total: int


# What a check found.
@dataclass
class Finding:
    path: str
    line: int
    rule: str
    message: str
    hint: str
    severity: str


@dataclass
class Findings:
    """The result of `lint`."""

    findings: list[Finding]
    errors: int
    total: int
    next_offset: int | None


@dataclass
class Written:
    """The result of `write_note` and `write_page`."""

    cite: str
    path: str
    action: str
    version: str
    findings: list[Finding]
    not_committed: str


@dataclass
class Deleted:
    """The result of `delete`."""

    steps: list[str]
    left: list[str]
    written: list[str]
    removed: list[str]
    findings: list[Finding]


# What became of one input.
@dataclass
class IngestedDocument:
    input: str
    status: str
    path: str | None
    text_path: str | None
    reason: str | None
    notes: tuple[str, ...]
    title: str
    replaces: str
    stale: tuple[str, ...]
    summary: str | None
    synthesis: str | None
    pages: tuple[str, ...]
    affects: tuple[str, ...]
    review: tuple[str, ...]
    error: str | None


@dataclass
class Ingested:
    """The result of `ingest`."""

    sources: list[IngestedDocument]
    notes: list[str]


@dataclass
class Proposed:
    """The result of `feedback`."""

    status: str  # recorded, or drafted
    path: str
    next_step: str  # for a draft: why it is one, and the command with which a person finishes it
    notices: list[str]
    not_committed: str


# A handoff or a session's log.
@dataclass
class ResumedPage:
    path: str
    title: str
    updated: str
    text: str


# Another session, whose work is not in the wiki yet.
@dataclass
class UnsavedSession:
    id: str
    age: str
    state: str
    text: str


@dataclass
class Resumed:
    """The result of `resume`."""

    project: str | None
    session: str
    next: ResumedPage | None
    hot: ResumedPage | None
    sessions: list[ResumedPage]
    unsaved: str
    projects: list[str]
    unsaved_sessions: list[UnsavedSession]


@dataclass
class Saved:
    """The result of `crystallize`."""

    project: str | None
    written: list[str]
    kept_both: list[str]  # handoffs that also hold what another session wrote meanwhile
    not_committed: str
