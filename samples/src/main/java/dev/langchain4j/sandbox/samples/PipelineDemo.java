package dev.langchain4j.sandbox.samples;

import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxRegistry;
import java.io.IOException;
import java.util.Objects;

/** A fixed step of a batch job, with no model: files and values go in, and come out. */
final class PipelineDemo implements Demo {
  record Summary(int orders, String revenue) {}

  @Override
  public void run(SandboxRegistry sandboxes, Options options, Transcript transcript)
      throws IOException {
    try (Sandbox sandbox = sandboxes.open()) {
      sandbox.files().write("orders.csv", SampleData.orders());
      sandbox.setVariable("least_quantity", 6);

      sandbox.run(Cell.shell("head -n 3 orders.csv")).orThrow();
      sandbox.run(ScriptedModel.source("bulk_orders")).orThrow();

      Summary summary = Objects.requireNonNull(sandbox.getVariable("summary", Summary.class));
      transcript.says("java", summary.toString());
      transcript.save("pipeline", sandbox);
    }
  }
}
