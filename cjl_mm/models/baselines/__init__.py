"""The rival methods that a benchmark needs and MMPose lacks."""
