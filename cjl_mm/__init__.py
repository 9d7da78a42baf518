"""Cephalometric landmarks on lateral skull X-rays, by contour-aware joint learning."""

__version__ = "0.1.0"
