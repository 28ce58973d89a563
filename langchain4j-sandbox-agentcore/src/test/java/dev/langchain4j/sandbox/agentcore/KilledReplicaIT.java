package dev.langchain4j.sandbox.agentcore;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.contract.OtherJvm;
import java.net.URI;
import org.junit.jupiter.api.Test;

class KilledReplicaIT extends ServiceFixture {
  /** An instance that begins a cell, which waits for the file {@code go}. */
  static final class DoomedReplica {
    public static void main(String[] arguments) {
      Sandbox sandbox =
          SandboxRegistry.builder()
              .runtime(TestService.runtimeAt(URI.create(arguments[0])).build())
              .application("sales-chat")
              .build()
              .get(ChatMemoryId.of(arguments[1]));
      String code =
          "import os, time\nturns = ['begun']\nprint(1)\nwhile not os.path.exists('go'): time.sleep(0.05)\nturns.append('ended')";
      var running = begin(sandbox, Cell.python(code));
      System.out.println("running");
      running.join();
    }
  }

  @Test
  void should_go_on_after_a_replica_is_killed_during_a_cell() throws Exception {
    Process replica =
        OtherJvm.start(
            DoomedReplica.class, service().endpoint().toString(), conversation.value().toString());
    try {
      assertThat(replica.inputReader(UTF_8).readLine()).isEqualTo("running");
    } finally {
      replica.destroyForcibly().waitFor();
    }

    sandbox.files().write("go", new byte[1]);

    assertThat(sandbox.run("turns").value()).contains("['begun', 'ended']");
    assertThat(service().ready()).hasSize(1);
  }
}
