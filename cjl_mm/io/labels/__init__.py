"""Landmark labels, in the public data sets' layouts and in the formats that users keep."""
