"""The terms of Eq 9 and their alternatives."""
