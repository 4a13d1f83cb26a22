"""Results as text. Each function is given the `room` of a reply in bytes, and stays within it."""
