package dev.langchain4j.sandbox.internal.registry;

import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.internal.checkpoint.Checkpoints;
import dev.langchain4j.sandbox.internal.coordination.DeletionFence;
import dev.langchain4j.sandbox.internal.kernel.EnvironmentKernel;
import dev.langchain4j.sandbox.internal.kernel.Kernel;
import dev.langchain4j.sandbox.internal.slot.KernelFactory;
import dev.langchain4j.sandbox.internal.slot.Slot;
import dev.langchain4j.sandbox.internal.slot.StartRecord;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletionStage;

/**
 * Makes a handle's kernels: an environment, the application's code, the spec's set-up, and then the
 * saved state. It serves one start, on the thread of the call that needs the kernel.
 */
final class KernelStarter implements KernelFactory {
  private final SandboxHandle sandbox;
  private final Slot slot;
  private final DeletionFence fence;
  private final Optional<UUID> invocation;
  private final Optional<Reservation> reservation;
  private Map<String, String> metadata = Map.of();
  private Optional<String> sandboxId = Optional.empty();

  /** The kernel keeps the call's {@code fence} for its own writes. */
  KernelStarter(
      SandboxHandle sandbox,
      Slot slot,
      DeletionFence fence,
      Optional<UUID> invocation,
      Optional<Reservation> reservation) {
    this.reservation = reservation;
    this.sandbox = sandbox;
    this.slot = slot;
    this.fence = fence;
    this.invocation = invocation;
  }

  @Override
  public StartRecord describe() {
    return new StartRecord(sandboxId, sandbox.conversation(), metadata, invocation);
  }

  @Override
  public EnvironmentKernel start(CompletionStage<?> abandoned) {
    SandboxSpec spec = reservation.map(Reservation::spec).orElseGet(sandbox::nextSpec);
    metadata = spec.metadata();
    fence.check();
    if (reservation.isEmpty()) {
      sandbox.registry().earlyStarts().cancel(sandbox.key());
    }
    EnvironmentKernel bare =
        sandbox
            .registry()
            .kernels()
            .start(
                sandbox, spec, reservation, sandbox.journalWriter(fence), slot.turns(), abandoned);
    sandboxId = Optional.of(bare.info().id());
    return bare;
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
    bare.warnOfCrashesFromNowOn();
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
