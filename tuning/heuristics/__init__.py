"""The numbers in a heuristic's source, and the tables that give exactly its scores."""
