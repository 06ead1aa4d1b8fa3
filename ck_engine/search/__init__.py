"""The compiled board, search and game loop, behind the `Searcher` class."""
