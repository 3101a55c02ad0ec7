"""Store a wiki as this checkout writes it: `python -m tests.compatibility.freeze NAME`."""

import json
import os
import re
import sys
import tempfile
from pathlib import Path

from tests.compatibility.stored import FOLDER, pack
from tests.sources.samples import at, pdf
from tests.support.scaffold import RealWiki, run
from tests.wikis import REPOSITORY, isolated_environment, page

CONE = "Cone 6 glazes mature at 1222 degrees."
OWN_FILES = {
    ".claude/CLAUDE.md": "# Mine\n\nWrite British English.\n",
    ".claude/settings.json": '{\n  "model": "opus",\n  "theme": "dark"\n}\n',
    ".claude/agents/potter.md": "---\nname: potter\ndescription: Knows clay\n---\nAdvise.\n",
    "code/shop/README.md": "# Shop\n",
}
RECIPE = {"required": ["cone"], "properties": {"cone": {"type": "integer"}}}
CLOSING = {
    "summary": "Added the price list",
    "project": "shop",
    "next": "- Photograph the teapots",
    "hot": "The price list is done.",
    "log": "Priced the mugs.",
    "decisions": [{"title": "Price by weight", "body": "Clay is the main cost."}],
    "pages": [{"title": "Mugs sell best", "type": "learning", "body": "See [[kiln]]."}],
}


def live(home):
    for path, text in OWN_FILES.items():
        (home / path).parent.mkdir(parents=True, exist_ok=True)
        (home / path).write_text(text)
    run(REPOSITORY / "lore", "init", home / "wiki", "--name=Studio")
    wiki = RealWiki(home / "wiki")

    def lore(*words, **options):
        wiki.lore(*words, check=True, **options)

    lore("install")
    write_pages(wiki, lore)
    lore("new", "project", "Shop", "--dir", home / "code/shop")
    lore("crystallize", stdin=json.dumps(CLOSING))
    decided = ("--reason=It went wrong", "--sensitivity=public", "--priority=4")
    lore("feedback", "Never force-push", *decided, "--global", "--deny=Bash(git push --force*)")
    memory = ("--scope=project:shop", "--tier=L2", "--targets=project-memory")
    lore("feedback", "Keep prices in pence", *decided, *memory)
    lore("sync")
    lore("capture")
    lore("capture", "settings.model")
    lore("repair")
    lore("sync")
    return wiki


def write_pages(wiki, lore):
    wiki.write("inbox/manual.pdf", pdf(at(700, "About this kiln."), at(700, CONE)))
    wiki.write("inbox/rumour.txt", "Any glaze is safe for food.\n")
    lore("ingest", "--no-model")
    cites = f'[^1]: [[sources/manual.pdf#page=2]] "{CONE}"\n'
    lore("new", "concept", "Kiln", "--body", f"Fire [[celadon]] to cone 6.[^1]\n\n{cites}")
    cites = '[^1]: [[sources/rumour.txt]] "Any glaze is safe"\n'
    lore("new", "note", "Food safety", "--body", f"So they say.[^1]\n\n{cites}")
    wiki.write("types/recipe.schema.json", json.dumps(RECIPE))
    lore("new", "recipe", "Celadon", "--set", "cone=6", "--body", "Jade green, from the [[kiln]].")
    wiki.write("pages/töpfern.md", "\ufeff" + page("Töpfern", "Ton.\n").replace("\n", "\r\n"))
    wiki.write("pages/wedging.md", "# Wedging\n\nKnead the air out of the clay.\n")
    wiki.configure('[pages]\nfront_matter_optional = ["pages/wedging.md"]')
    wiki.write("pages/firing.md", page("Firing", "Use [[celadom]] in the [[kiln]].\n"))
    lore("sync")
    lore("rm", "sources/rumour.txt", "--yes", "--reason=It was wrong")


def kept_paths(wiki, home):
    tracked = wiki.git("ls-files", "-z").split("\0")[:-1]
    yield from (f"wiki/{path}" for path in tracked if not path.startswith(".lore/"))
    yield from ("wiki/.lore/manifest.json", ".claude.json", "code/shop/README.md")
    for folder in (".claude", ".local"):
        files = (it for it in (home / folder).rglob("*") if it.is_symlink() or it.is_file())
        yield from (str(it.relative_to(home)) for it in files if it.suffix != ".lock")
    yield "wiki/.git/lore/installed"


def main(name):
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        environment = isolated_environment(home) | {"LORE_DEVICE": "studio"}
        os.environ.clear()
        os.environ.update(environment)
        wiki = live(home)
        answers = wiki.read(".copier-answers.yml")
        wiki.write(".copier-answers.yml", re.sub("(?<=_src_path: ).*", '"/gone"', answers))
        with open(FOLDER / f"{name}.json", "x") as file:  # a stored wiki is never written again
            print(pack(home, kept_paths(wiki, home)), file=file)


if __name__ == "__main__":
    main(sys.argv[1])
