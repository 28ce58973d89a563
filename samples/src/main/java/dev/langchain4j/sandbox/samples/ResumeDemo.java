package dev.langchain4j.sandbox.samples;

import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.store.SandboxStore;
import java.io.IOException;

/** With a store, a conversation's files and variables outlive its sandbox and its registry. */
final class ResumeDemo implements Demo {
  private static final ChatMemoryId ALICE = ChatMemoryId.of("alice");

  @Override
  public void configure(SandboxRegistry.Builder registry, Options options, Transcript transcript) {
    registry
        .application("resume-demo")
        .store(SandboxStore.inFolder(options.output().resolve("store")))
        .listener(transcript);
  }

  @Override
  public void run(SandboxRegistry before, Options options, Transcript transcript)
      throws IOException {
    before.delete(ALICE); // The demo's last run is still in the store.
    before.get(ALICE).files().write("orders.csv", SampleData.orders());
    before.get(ALICE).run(ScriptedModel.source("orders_total")).orThrow();
    before.close();
    transcript.says("java", "The registry is closed and its sandbox is gone. Starting another.");

    SandboxRegistry.Builder restarted = SandboxRegistry.builder().runtime(Demos.runtime(options));
    configure(restarted, options, transcript);
    try (SandboxRegistry after = restarted.build()) {
      Sandbox sandbox = after.get(ALICE);
      sandbox.run(ScriptedModel.source("orders_by_month")).orThrow();
      transcript.save("resume", sandbox);
    }
  }
}
