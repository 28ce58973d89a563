"""The JavaScript and TypeScript worker, and the command that starts it."""
