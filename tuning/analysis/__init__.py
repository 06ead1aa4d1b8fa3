"""Questions about weights and positions, and the pictures and pages that answer them."""
