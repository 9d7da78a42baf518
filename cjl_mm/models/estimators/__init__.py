"""Estimators that wrap MMPose's top-down ones."""
