"""The `girsdf` command, a file for each subcommand."""
