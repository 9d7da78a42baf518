"""The ``cjl`` command. Each module has the subcommands of one kind of work."""
