"""A user's home as a release left it, kept as one JSON file in which no path is a machine's."""

import json
import os
from pathlib import Path

from loregate.rules.claude import project_id

FOLDER = Path(__file__).parent / "wikis"
_HOME, _HOME_ID = "/@home", "@id-of-home"


def pack(home, paths):
    """A link is its target, and a file its lines."""

    def portable(text):
        return text.replace(str(home), _HOME).replace(project_id(home), _HOME_ID)

    def content(file):
        if file.is_symlink():
            return portable(os.readlink(file))
        return portable(file.read_bytes().decode(errors="surrogateescape")).split("\n")

    return json.dumps({portable(path): content(home / path) for path in sorted(paths)}, indent=1)


def unpack(file, home):
    """Returns the bytes of each file that it wrote."""

    def local(text):
        return text.replace(_HOME, str(home)).replace(_HOME_ID, project_id(home))

    written = {}
    for name, content in json.loads(file.read_text()).items():
        path = home / local(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.symlink_to(local(content))
        else:
            written[path] = local("\n".join(content)).encode(errors="surrogateescape")
            path.write_bytes(written[path])
    return written
