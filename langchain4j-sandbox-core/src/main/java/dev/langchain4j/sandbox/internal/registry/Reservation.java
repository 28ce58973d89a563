package dev.langchain4j.sandbox.internal.registry;

import dev.langchain4j.sandbox.SandboxSpec;

/** A permit taken ahead for one start with this spec. Closing releases it, unless it was used. */
final class Reservation implements AutoCloseable {
  private final SandboxSpec spec;
  private final Runnable release;
  private boolean held = true;

  Reservation(SandboxSpec spec, Runnable release) {
    this.spec = spec;
    this.release = release;
  }

  SandboxSpec spec() {
    return spec;
  }

  /** Passes the permit to the caller. True only once. */
  synchronized boolean use() {
    boolean wasHeld = held;
    held = false;
    return wasHeld;
  }

  /** An unused permit is free when this returns, even if another thread closed it first. */
  @Override
  public synchronized void close() {
    if (use()) {
      release.run();
    }
  }
}
