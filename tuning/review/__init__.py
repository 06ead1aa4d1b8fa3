"""Questions about positions and games: why a move was chosen, and where a player goes wrong."""
