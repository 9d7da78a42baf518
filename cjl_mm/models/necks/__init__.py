"""Ways to join the ViT and the CNN. A neck's last map is the one for landmarks."""

from cjl_mm.models.necks.concat import ConcatNeck
from cjl_mm.models.necks.cross_attention import CrossAttention
from cjl_mm.models.necks.jam import JAMNeck
from cjl_mm.models.necks.pyramid import PyramidNeck

__all__ = ["ConcatNeck", "CrossAttention", "JAMNeck", "PyramidNeck"]
