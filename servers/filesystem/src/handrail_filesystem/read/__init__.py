"""Reads files: text by pages, documents as text, media as bytes, and a path's details."""
