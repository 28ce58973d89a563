package dev.langchain4j.sandbox.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.contract.CheckpointContract;
import dev.langchain4j.sandbox.contract.OtherJvm;
import dev.langchain4j.sandbox.contract.StoredSample;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import dev.langchain4j.sandbox.store.SandboxStore;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NamespaceCheckpointIT extends CheckpointContract {
  @Override
  protected SandboxRuntime runtime() {
    return ThisMachine.namespacesWithCgroups();
  }

  /** Works in a namespace sandbox, and says when a checkpoint of it has been taken. */
  static class DoomedApplication {
    public static void main(String[] arguments) throws InterruptedException {
      SandboxStore store = SandboxStore.inFolder(Path.of(arguments[0]));
      SandboxRegistry registry =
          SandboxRegistry.builder()
              .runtime(ThisMachine.namespaces())
              .application("shop")
              .store(store)
              .checkpointDelay(Duration.ZERO)
              .build();
      registry
          .get(ChatMemoryId.of("alice"))
          .run(
              """
          import pandas as pd, polars as pl
          from sklearn.linear_model import LinearRegression
          frame = pd.DataFrame({'x': [1, 2, 3], 'y': [3, 5, 7], 'name': list('abc')})
          grouped = pl.from_pandas(frame).group_by('name').agg(pl.col('y').sum())
          model = LinearRegression().fit(frame[['x']].values, frame.y)
          class Basket:
              def total(self): return int(frame.y.sum())
          basket = Basket()
          open('blob', 'wb').write(bytes(range(256)) * 9000)
          """)
          .orThrow();
      await()
          .atMost(Duration.ofMinutes(1))
          .until(
              () ->
                  !store.checkpoints().groups().isEmpty()
                      && store
                          .checkpoints()
                          .names(store.checkpoints().groups().get(0))
                          .contains("head-1"));
      System.out.println("saved");
      new Semaphore(0).acquire();
    }
  }

  @Test
  void should_bring_everything_back_after_kill_9_on_another_runtime(@TempDir Path folder)
      throws Exception {
    Process doomed = OtherJvm.start(DoomedApplication.class, folder.toString());
    try {
      assertThat(doomed.inputReader().readLine()).isEqualTo("saved");
    } finally {
      doomed.destroyForcibly().waitFor();
    }

    try (SandboxRegistry registry =
        SandboxRegistry.builder()
            .runtime(ThisMachine.unisolated())
            .application("shop")
            .store(SandboxStore.inFolder(folder))
            .build()) {
      assertThat(
              registry
                  .get(ChatMemoryId.of("alice"))
                  .run(
                      "''.join(frame.name), grouped['y'].sum(), round(model.predict([[10]])[0]), basket.total(), open('blob', 'rb').read() == bytes(range(256)) * 9000")
                  .value())
          .contains("('abc', 15, 21, 15, True)");
      assertThat(
              registry
                  .get(ChatMemoryId.of("bob"))
                  .run("import os; os.listdir(), 'frame' in globals()")
                  .text())
          .isEqualTo("([], False)");
    }
  }

  /** The sample is from Python 3.10, so its function's bytecode fits no other. */
  @Test
  void should_open_the_first_formats_variables(@TempDir Path folder) throws IOException {
    Instant then = StoredSample.copyTo(folder);
    try (SandboxRegistry registry =
        SandboxRegistry.builder()
            .runtime(runtime())
            .application(StoredSample.APPLICATION)
            .store(SandboxStore.inFolder(folder))
            .clock(InstantSource.fixed(then))
            .build()) {
      Execution execution =
          registry
              .get(ChatMemoryId.of("alice"))
              .run("total, rate, order['lines'] is lines, str(order['day']), math.floor(1.5)");

      assertThat(execution.value()).contains("(42, 0.2, True, '2026-01-31', 1)");
      boolean samePython = registry.capabilities().pythonVersion().equals("3.10");
      assertThat(
              execution
                  .text()
                  .contains("double (UnpicklingError: its code was compiled by another version"))
          .isEqualTo(!samePython);
    }
  }
}
