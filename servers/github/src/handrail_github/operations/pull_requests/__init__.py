"""Pull requests: their overview, reviews and threads, and how they are changed and merged."""
