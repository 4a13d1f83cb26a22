"""Changes files, records each change in the undo journal, and undoes changes."""
