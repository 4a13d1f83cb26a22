"""Users' files: walking, globs, ignore rules, text and edits. Needs the `files` extra."""
