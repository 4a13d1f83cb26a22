"""Turn results into the text that a model reads. Nothing here does any I/O."""
