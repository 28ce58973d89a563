"""PID 1 of a sandbox. One thread, so that it still answers when no more can be started."""
