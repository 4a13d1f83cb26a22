"""Turns the results of operations into the text of replies. Nothing here does any I/O."""
