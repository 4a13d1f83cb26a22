"""Turns outlines, logs and events into the text of replies. Nothing here does any I/O."""
