"""A timm model inside MMEngine, with pretrained weights that survive initialisation."""

from pathlib import Path
from typing import Any

import timm
from huggingface_hub import hf_hub_download
from mmengine.model import BaseModule, initialize
from torch import Tensor, nn

from cjl_mm.exceptions import ConfigError, ModelError
from cjl_mm.models.backbones.transformers_keys import to_timm_keys

_HUB_PREFIX = "hf:"


class TimmBackbone(BaseModule):
    """Hold a timm model. ``init_weights`` fetches its weights, so testing needs no download.

    Args:
        model_name: A timm model.
        pretrained: True for timm's weights, False for none, the path of a weights file, or
            ``hf:OWNER/NAME`` for a Hugging Face repository. The last two may hold a ViT in
            the key names of Transformers.
        in_channels: The channels of the first layer, 1 or 3. Either kind of image may be passed.
        only_for: Settings of ``timm.create_model`` by the name of the model that they are meant
            for, so that a config which inherits them and swaps the model does not get them.
        init_cfg: MMEngine's initialiser, which runs after ``pretrained``. It can take the weights
            out of a larger model's checkpoint.
        **timm_kwargs: Passed to ``timm.create_model``.
    """

    is_init: bool

    def __init__(
        self,
        model_name: str,
        pretrained: bool | str,
        in_channels: int,
        *,
        only_for: dict[str, dict[str, Any]] | None = None,
        init_cfg: dict[str, Any] | None = None,
        **timm_kwargs: Any,
    ) -> None:
        super().__init__(init_cfg)
        if not timm.is_model(model_name):
            raise ConfigError(f"timm has no model {model_name!r}; see timm.list_models()")
        self.model_name = model_name
        self.pretrained = pretrained
        self.in_channels = in_channels
        self.timm_kwargs = {
            **settings_for(model_name, only_for),
            **timm_kwargs,
            "in_chans": in_channels,
        }
        self.model: Any = timm.create_model(model_name, **self.timm_kwargs)

    def init_weights(self) -> None:
        """Load the pretrained weights, if any are named."""
        # No call to super(): it would reach timm's own init_weights and wipe what is loaded.
        if self.pretrained and not self.is_init:
            self.model.load_state_dict(self._pretrained_twin().state_dict(), strict=False)
        if self.init_cfg and not self.is_init:
            initialize(self, self.init_cfg)
        self.is_init = True

    def _with_own_channels(self, images: Tensor) -> Tensor:
        if images.shape[1] == self.in_channels:
            return images
        return images.mean(dim=1, keepdim=True).expand(-1, self.in_channels, -1, -1)

    def _pretrained_twin(self) -> nn.Module:
        """Build the model again with weights, which timm fits to our channels, patch and size."""
        try:
            overlay = {}
            if isinstance(self.pretrained, str):
                weights = to_timm_keys(timm.models.load_state_dict(_local_file(self.pretrained)))
                overlay = dict(state_dict=weights, hf_hub_id=None, url=None, custom_load=False)
            twin = timm.create_model(
                self.model_name,
                pretrained=True,
                pretrained_cfg_overlay=overlay,
                pretrained_strict=False,  # a trimmed model leaves weights over
                **self.timm_kwargs,
            )
            if overlay:
                self._require_all(weights)
        except Exception as error:  # the hub, its HTTP client and torch share no base class
            cause = next(iter(str(error).splitlines()), type(error).__name__)
            raise ModelError(
                f"{self.model_name}: cannot load pretrained weights ({cause}); set this "
                "backbone's `pretrained` to a local weights file, or to False"
            ) from error
        return twin

    def _require_all(self, weights: dict[str, Any]) -> None:
        # timm's feature extractors flatten "features.0" to "features_0".
        offered = {key.replace(".", "_") for key in weights}
        for key, _ in self.model.named_parameters():
            if key.replace(".", "_") not in offered:
                raise ValueError(f"{self.pretrained} lacks {key}")


def settings_for(model_name: str, only_for: dict[str, dict[str, Any]] | None) -> dict[str, Any]:
    """Return the entry of a backbone's ``only_for`` that applies, whichever weights are named."""
    return (only_for or {}).get(model_name.partition(".")[0], {})


def _local_file(source: str) -> str:
    if source.startswith(_HUB_PREFIX):
        return hf_hub_download(source.removeprefix(_HUB_PREFIX), "model.safetensors")
    path = Path(source).expanduser()
    if not path.is_file():
        raise FileNotFoundError(f"{source} does not exist")
    return str(path)
