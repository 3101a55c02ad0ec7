"""Keep the first release's public module paths importing, although their code has moved.

Nothing in Loregate imports the old paths. `tests/compatibility/` pins them.
"""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

# An old path, and the module that holds its names. None for a package that only held modules.
MOVED: dict[str, str | None] = {
    "actions.change": "loregate.gate.change",
    "actions.extract": None,
    "actions.extract.archive": "loregate.sources.archive",
    "actions.extract.dispatch": "loregate.sources.extract",
    "actions.extract.document": "loregate.sources.document",
    "actions.extract.markdown": "loregate.sources.markdown",
    "actions.models": None,
    "actions.models.backends": "loregate.synthesis.models.backends",
    "actions.models.protocol": "loregate.synthesis.models.protocol",
    "actions.processes": "vault.processes",
    "checks.engine": None,
    "checks.engine.model": "loregate.gate.check",
    "checks.engine.scope": "loregate.gate.check",
    "hooks.events": None,
    "hooks.events.model": "loregate.sessions.events",
    "hooks.hosts.model": "loregate.agents.hosts",
    "hooks.hosts.output": "loregate.agents.hosts",
    "vault.light_typing": "typing",
    "vault.pages.model": "vault.pages.page",
    "vault.pages.vocabulary": "vault.pages.types",
    "vault.sources": None,
    "vault.sources.formats": "loregate.sources.formats",
    "vault.sources.markup": "loregate.sources.text",
}


class _Forwarder:
    """An import hook that fills an old module with the names of the new one."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in MOVED:
            return None
        # The loader's base class is slow to import, and Python needs only its two methods.
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Leave the making of an empty module to Python."""

    def exec_module(self, module: ModuleType) -> None:
        if new_path := MOVED[module.__name__]:
            for name, value in vars(importlib.import_module(new_path)).items():
                if not name.startswith("_"):
                    setattr(module, name, value)


def forward_old_paths() -> None:
    """Make the paths in `MOVED` import."""
    # First in line: git leaves an old folder's __pycache__, which would import as an empty package.
    sys.meta_path.insert(0, _Forwarder())
