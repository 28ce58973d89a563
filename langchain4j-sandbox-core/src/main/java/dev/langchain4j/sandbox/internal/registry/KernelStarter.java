package dev.langchain4j.sandbox.internal.registry;

import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.internal.kernel.EnvironmentKernel;
import dev.langchain4j.sandbox.internal.kernel.Kernel;
import dev.langchain4j.sandbox.internal.slot.KernelFactory;
import dev.langchain4j.sandbox.internal.slot.Slot;
import dev.langchain4j.sandbox.internal.text.Note;
import dev.langchain4j.sandbox.journal.Journal;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Makes a handle's kernels: an environment, then the spec's code and set-up, then the saved state.
 */
record KernelStarter(SandboxHandle sandbox, Slot slot, Supplier<SandboxSpec> specs)
    implements KernelFactory {

  @Override
  public EnvironmentKernel start(CompletionStage<?> abandoned) {
    return sandbox.registry().kernels().start(sandbox, specs.get(), slot.turns(), abandoned);
  }

  @Override
  public Kernel prepare(EnvironmentKernel bare) {
    Registry registry = sandbox.registry();
    boolean fresh = !bare.info().attached();
    Journal journal = sandbox.journal();
    ApplicationSupport.install(bare);
    if (fresh) {
      new SetupSandbox(bare, registry.cellSettings(), slot.pending(), journal).setUp();
    }
    Consumer<Note> notes = note -> slot.pending().addForNextCell(note);
    Kernel kernel =
        registry
            .stores()
            .checkpointsFor(sandbox.key())
            .map(
                checkpoints ->
                    checkpoints.restore(
                        sandbox.key(),
                        bare,
                        journal,
                        registry.stores().journals().outline(sandbox.key()),
                        notes,
                        slot.hasLoss()))
            .orElse(bare);
    if (fresh) {
      bare.markReady();
    }
    return kernel;
  }
}
