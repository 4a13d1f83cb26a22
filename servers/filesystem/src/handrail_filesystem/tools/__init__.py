"""The tools and resources, by subject. Disk access blocks, so each works in a worker thread."""
