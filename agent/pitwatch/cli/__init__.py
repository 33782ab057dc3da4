"""The pitwatch command: one module for each subcommand."""
