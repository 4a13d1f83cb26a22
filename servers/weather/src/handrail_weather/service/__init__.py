"""Answers that need several requests to NWS: which run side by side, and which may fail.

A task group wraps an error in an ExceptionGroup. The core unwraps it for the reply.
"""
