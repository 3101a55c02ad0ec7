"""The real embedding model, downloaded once a run."""

import pytest

from loregate.search import embedding
from tests.wikis import make_wiki
from vault.errors import LoreError


@pytest.fixture(scope="session")
def model_folder(once):
    """The default model's folder, as `lore install --meaning` leaves it."""

    def build(folder):
        wiki = make_wiki(folder / "wiki")
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("XDG_DATA_HOME", str(folder / "data"))
            try:
                embedding.install_model(wiki)
            except LoreError as error:
                if "could not be downloaded" not in error.message:
                    raise
                pytest.skip(error.message)
            (folder / "model").symlink_to(embedding.installed_model(wiki))

    return once("model", build) / "model"


@pytest.fixture
def meaning_wiki(wiki, model_folder):
    """A wiki with search by meaning set up, from the folder that its settings name."""
    wiki.configure(f'[meaning]\nmodel = "{model_folder}"')
    embedding.install_model(wiki)
    return wiki
