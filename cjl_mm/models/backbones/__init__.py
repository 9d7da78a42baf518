"""Feature extractors, built on timm."""
