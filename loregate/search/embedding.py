"""The embedding model: fetch it for this machine, find it, and turn texts into vectors.

Its libraries are an extra, and take several times as long to load as a whole search by words. So
whatever is slow is imported where it is used, and `installed_model` tells without it whether there
is a model.
"""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from vault.errors import LoreError
from vault.files import read_json, write_json
from vault.machine import data_dir
from vault.wiki import Wiki

if TYPE_CHECKING:
    import numpy

_EXTRA = "meaning"
_TOKENIZER = "tokenizer.json"
# The quantised weights come first: they are a quarter of the size, and load faster.
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_MOST_TOKENS = 256
_CHOOSE_ANOTHER = "Check `model` under [meaning] in lore.toml."
_INSTALL_AGAIN = "Run `lore install --meaning`."


class Embedder:
    """A loaded model. Similar texts get vectors whose dot product is near 1."""

    def __init__(self, folder: Path) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy's threads are slow to start
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER))
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=_MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4  # what a hook prints reaches the agent
        # Deeper optimisation takes longer than it saves on one prompt.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        # A thread that spins while it waits would slow whatever the user is running.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(
            _weights_in(folder), options, providers=["CPUExecutionProvider"]
        )

    def embed(self, texts: Sequence[str]) -> "numpy.ndarray":
        """Return a row of length 1 for each text."""
        import numpy

        # One at a time: in a quantised model, a vector depends on the rest of its batch.
        vectors = numpy.array([self._mean_of_tokens(text) for text in texts])
        unit_vectors: numpy.ndarray = vectors / numpy.linalg.norm(vectors, axis=1, keepdims=True)
        return unit_vectors

    def _mean_of_tokens(self, text: str) -> "numpy.ndarray":
        import numpy

        ids = numpy.array([self._tokenizer.encode(text).ids], dtype=numpy.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": numpy.ones_like(ids),
            "token_type_ids": numpy.zeros_like(ids),
        }
        wanted = {each.name: inputs[each.name] for each in self._session.get_inputs()}
        token_vectors = self._session.run(None, wanted)[0][0]
        mean: numpy.ndarray = token_vectors.mean(axis=0)
        return mean


def model_name(wiki: Wiki) -> str:
    """Return the hub name or the folder of the model that the wiki's settings choose."""
    return str(wiki.settings["meaning"]["model"])


def installed_model(wiki: Wiki) -> Path | None:
    """Return the folder of the wiki's model, or None if it was not set up on this machine."""
    folder = _installed().get(model_name(wiki))
    return Path(folder) if folder else None


@cache
def load_model(folder: Path) -> Embedder:
    """Load an installed model. It installs nothing, so that a hook never waits for the network."""
    from vault import environment

    if not environment.is_available(_EXTRA):
        raise LoreError("The libraries for search by meaning are missing.", _INSTALL_AGAIN)
    environment.require(_EXTRA)
    try:
        model = Embedder(folder)
        model.embed(["a trial"])
    except Exception as error:  # neither library has a base class for its errors
        cause = str(error).partition("\n")[0]
        message = f"The embedding model in {folder} does not load: {cause}"
        raise LoreError(message, f"{_CHOOSE_ANOTHER} {_INSTALL_AGAIN}") from error
    return model


def install_model(wiki: Wiki) -> None:
    """Install the libraries and the wiki's model. It counts as installed once it has run."""
    from vault import environment

    environment.require(_EXTRA)
    name = model_name(wiki)
    if name.startswith(("/", "~")):
        folder = Path(name).expanduser()
    else:
        folder = _downloads() / name.replace("/", "--")
        if not _loads(folder):
            _download(name, folder)
    load_model(folder)
    write_json(_record_file(), _installed() | {name: str(folder)})


def remove_models() -> None:
    """Turn search by meaning off on this machine, and delete the models that were downloaded."""
    import shutil

    _record_file().unlink(missing_ok=True)
    shutil.rmtree(_downloads(), ignore_errors=True)


def _loads(folder: Path) -> bool:
    try:
        load_model(folder)
    except LoreError:
        return False
    return True


def _download(name: str, folder: Path) -> None:
    """Fetch a model's tokenizer, and the first of `_WEIGHTS` that it has."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import shutil

    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    shutil.rmtree(folder, ignore_errors=True)  # whatever is there does not load
    try:
        hf_hub_download(name, _TOKENIZER, local_dir=folder)
        for weights in _WEIGHTS:
            try:
                hf_hub_download(name, weights, local_dir=folder)
                return
            except RemoteEntryNotFoundError:
                continue
    except Exception as error:  # the hub's client passes on those of its HTTP library too
        cause = str(error).partition("\n")[0]
        hint = f"Check the connection. {_CHOOSE_ANOTHER} Search by words works as before."
        raise LoreError(f"The model {name} could not be downloaded: {cause}", hint) from error
    raise LoreError(f"The model {name} has no ONNX file.", _CHOOSE_ANOTHER)


def _weights_in(folder: Path) -> Path:
    for name in _WEIGHTS:
        if (folder / name).is_file():
            return folder / name
    raise FileNotFoundError(f"it has none of {', '.join(_WEIGHTS)}.")


def _installed() -> dict[str, str]:
    """Return the folder of each model that was set up on this machine, by its name."""
    record = read_json(_record_file())
    return record if isinstance(record, dict) else {}


def _record_file() -> Path:
    return data_dir() / "meaning.json"


def _downloads() -> Path:
    return data_dir() / "models"
