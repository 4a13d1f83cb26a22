"""Reads pages and finds elements in them, with the script in `js/` that runs in every frame."""
