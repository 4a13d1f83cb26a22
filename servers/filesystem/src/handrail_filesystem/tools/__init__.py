"""The tools, by subject. The disk blocks, so each does its work in a worker thread."""
