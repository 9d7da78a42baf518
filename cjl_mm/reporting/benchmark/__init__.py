"""A benchmark's tables and plots."""
