package dev.langchain4j.sandbox.benchmarks;

import dev.langchain4j.sandbox.benchmarks.peers.Comparison;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** This library side by side with its peers. docs/performance.md has the method. */
public final class PeersBenchmark {
  private PeersBenchmark() {}

  /** Takes the peers' interpreter and their program, then the options of scripts/bench. */
  public static void main(String[] arguments) throws IOException {
    List<String> parts = new ArrayList<>(List.of(arguments).subList(2, arguments.length));
    boolean quick = parts.remove("--quick");
    boolean json = parts.remove("--json");
    if (!Comparison.PARTS.containsAll(parts)) {
      System.err.printf("Expected --quick, --json or one of %s, not %s%n", Comparison.PARTS, parts);
      System.exit(2);
    }
    if (parts.isEmpty()) {
      parts.addAll(Comparison.PARTS);
      if (quick) {
        parts.remove("crowd");
        System.err.println("--quick leaves out the part crowd, which starts 200 containers.");
      }
    }
    String report =
        new Comparison(json ? System.err : System.out)
            .run(arguments[0], arguments[1], parts, quick);
    if (json) {
      System.out.println(report);
    }
  }
}
