"""Schemas, curves, geometry, errors and measurements. No torch, no files of users."""
