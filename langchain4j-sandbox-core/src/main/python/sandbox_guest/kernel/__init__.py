"""The Python worker: runs cells in one namespace and reports what they show.

`worker` and what it imports are compiled at every start. Everything else is imported by the first
cell that needs it.
"""
