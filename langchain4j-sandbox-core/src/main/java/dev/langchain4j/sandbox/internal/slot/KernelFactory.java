package dev.langchain4j.sandbox.internal.slot;

import dev.langchain4j.sandbox.internal.kernel.EnvironmentKernel;
import dev.langchain4j.sandbox.internal.kernel.Kernel;
import java.util.concurrent.CompletionStage;

/** Makes a slot's kernels. Both steps run on the thread of the call that needs one. */
public interface KernelFactory {
  /** Gets a bare kernel. It gives up early once {@code abandoned} completes. */
  EnvironmentKernel start(CompletionStage<?> abandoned);

  /** Makes a bare kernel fit for calls, and returns the kernel that they are to use. */
  Kernel prepare(EnvironmentKernel kernel);

  /** Whose start this is, as far as it has come. */
  StartRecord describe();
}
