"""Player strings and the built-in players. Importing them compiles nothing."""
