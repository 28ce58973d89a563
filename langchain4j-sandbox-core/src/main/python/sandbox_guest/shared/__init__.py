"""A supervisor that several JVMs attach to, and that outlives each one's stream."""
