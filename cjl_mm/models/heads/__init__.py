"""Decoders from feature maps to landmarks."""

from cjl_mm.models.heads._celda_head import CeLDAHead
from cjl_mm.models.heads._fpa_head import FPAHead
from cjl_mm.models.heads._gu2net_head import GU2NetHead
from cjl_mm.models.heads._visibility_head import VisibilityHead
from cjl_mm.models.heads.afpf_head import AFPFHead
from cjl_mm.models.heads.cjl_head import CJLHead
from cjl_mm.models.heads.super_resolution_head import SuperResolutionHead
from cjl_mm.models.heads.voting_head import HeadMaps, VotingHead

__all__ = [
    "AFPFHead",
    "CJLHead",
    "CeLDAHead",
    "FPAHead",
    "GU2NetHead",
    "HeadMaps",
    "SuperResolutionHead",
    "VisibilityHead",
    "VotingHead",
]
