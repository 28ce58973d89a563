package dev.langchain4j.sandbox.internal.registry;

import dev.langchain4j.sandbox.internal.checkpoint.Checkpoints;
import dev.langchain4j.sandbox.internal.coordination.DeletionFence;
import dev.langchain4j.sandbox.internal.kernel.EnvironmentKernel;
import dev.langchain4j.sandbox.internal.kernel.Kernel;
import dev.langchain4j.sandbox.internal.slot.KernelFactory;
import dev.langchain4j.sandbox.internal.slot.Slot;
import java.util.Map;
import java.util.concurrent.CompletionStage;

/**
 * Makes a handle's kernels: an environment, the application's code, the spec's set-up, and then the
 * saved state.
 *
 * @param fence that of the call which needs the kernel. The kernel keeps it for its own writes
 */
record KernelStarter(SandboxHandle sandbox, Slot slot, DeletionFence fence)
    implements KernelFactory {

  @Override
  public EnvironmentKernel start(CompletionStage<?> abandoned) {
    fence.check();
    return sandbox
        .registry()
        .kernels()
        .start(sandbox, sandbox.journalWriter(fence), slot.turns(), abandoned);
  }

  @Override
  public Kernel prepare(EnvironmentKernel bare) {
    Registry registry = sandbox.registry();
    boolean fresh = !bare.info().attached();
    ApplicationSupport.install(bare);
    if (fresh) {
      new SetupSandbox(bare, registry.cellSettings(), slot.pending(), sandbox.journal()).setUp();
    }
    fence.check();
    Map<String, String> metadata = bare.info().spec().metadata();
    Checkpoints checkpoints = registry.stores().checkpointsFor(sandbox.key()).orElse(null);
    Kernel kernel = bare;
    if (checkpoints == null) {
      sandbox.tryToIndex(metadata, fence);
    } else {
      kernel =
          checkpoints.restore(
              sandbox.key(),
              bare,
              new Checkpoints.Start(
                  note -> slot.pending().addForNextCell(note),
                  slot.hasLoss(),
                  fence,
                  () -> sandbox.index(metadata, fence)));
    }
    try {
      if (fresh) {
        bare.markReady();
      }
      return kernel;
    } catch (RuntimeException e) {
      kernel.discard();
      throw e;
    }
  }
}
