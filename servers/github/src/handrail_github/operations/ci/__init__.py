"""Continuous integration (CI): the checks of a commit, job logs, and why a job failed."""
