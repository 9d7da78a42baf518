"""The ``cjl`` command: one module a subcommand."""
