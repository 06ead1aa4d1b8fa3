"""The logs that matches and runs resume from, and the formats in which earlier releases wrote."""
