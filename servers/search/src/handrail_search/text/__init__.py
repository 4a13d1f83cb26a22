"""How a file is cut into passages, and a passage into words."""
