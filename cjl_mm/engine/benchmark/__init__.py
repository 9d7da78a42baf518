"""Train and test a suite of configs under one protocol and one budget."""
