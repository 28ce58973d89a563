"""Saves and restores the Python namespace as a stream of pickles."""
