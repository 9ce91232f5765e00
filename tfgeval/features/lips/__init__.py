"""How the lips move, and how that fits the speech."""
