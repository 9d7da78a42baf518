"""Model folders that are shared on the Hugging Face Hub."""

from pathlib import Path

from cjl_mm.exceptions import ModelError
from cjl_mm.resources import DEFAULT_MODEL_DIR

_PREFIX = "hf:"
_FILES = ["*.json", "*.npz", "*.onnx", "*.safetensors", "README.md"]


def model_folder(model: str | Path | None) -> Path:
    """Return the folder that a user's choice of model stands for.

    Only ``hf:OWNER/NAME`` uses the network. Offline, its last download is used.
    """
    if not (name := Path(model or DEFAULT_MODEL_DIR).as_posix()).startswith(_PREFIX):
        return Path(name).expanduser()
    from huggingface_hub import constants, snapshot_download  # slow to import

    repository = name.removeprefix(_PREFIX)
    # The hub's own cache holds links, which ONNX Runtime does not follow to a graph's weights.
    folder = Path(constants.HF_HOME, "cjl_mm", repository.replace("/", "--"))
    try:
        return Path(snapshot_download(repository, local_dir=folder, allow_patterns=_FILES))
    except Exception as error:  # the hub and its HTTP client share no base class
        cause = next(iter(str(error).splitlines()), type(error).__name__)
        raise ModelError(
            f"{name}: cannot be fetched ({cause}); check the name and the connection"
        ) from error
