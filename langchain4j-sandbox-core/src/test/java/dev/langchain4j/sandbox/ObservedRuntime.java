package dev.langchain4j.sandbox;

import dev.langchain4j.sandbox.spi.Capabilities;
import dev.langchain4j.sandbox.spi.Environment;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** Passes through to a runtime, counts its starts, and lets a test get in their way. */
class ObservedRuntime implements SandboxRuntime {
  final AtomicInteger starts = new AtomicInteger();
  volatile Consumer<EnvironmentRequest> beforeStart = request -> {};

  private final SandboxRuntime runtime;

  ObservedRuntime(SandboxRuntime runtime) {
    this.runtime = runtime;
  }

  @Override
  public Capabilities prepare(SandboxSpec spec) {
    return runtime.prepare(spec);
  }

  @Override
  public Environment acquire(EnvironmentRequest request) {
    starts.incrementAndGet();
    beforeStart.accept(request);
    return runtime.acquire(request);
  }
}
