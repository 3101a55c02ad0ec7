"""OpenDocument slides. Each is one page, with its speaker's notes."""

from loregate.sources.document import Document, Job
from loregate.sources.formats import odt


def extract(job: Job) -> Document:
    """Return the slides in order. They are made of the same elements as a text document."""
    return odt.extract(job)
