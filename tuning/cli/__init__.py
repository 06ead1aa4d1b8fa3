"""The `ck` command: it parses, calls the library and prints.

Commands import what they need when they run, so that `ck --help` answers at once.
"""
