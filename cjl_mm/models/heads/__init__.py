"""Decoders from feature maps to landmarks."""
