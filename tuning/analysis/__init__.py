"""Questions about weights: what each family is worth, and how few weights will do."""
