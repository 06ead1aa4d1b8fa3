"""A study: its settings, its one loop, and the record of its run."""
