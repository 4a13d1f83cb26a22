"""Finds, installs, starts and attaches to browsers."""
