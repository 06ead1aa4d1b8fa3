"""One file for each tournament protocol, and the `ck-engine` command."""
