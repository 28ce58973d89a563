package dev.langchain4j.sandbox.agentcore;

import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.contract.DoomedReplica;
import dev.langchain4j.sandbox.contract.Tiers;
import java.net.URI;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag(Tiers.EXTENDED)
class KilledReplicaIT extends ServiceFixture {
  static final class Replica {
    public static void main(String[] arguments) {
      DoomedReplica.run(
          TestService.runtimeAt(URI.create(arguments[0])).build(), "sales-chat", arguments[1]);
    }
  }

  @Test
  void should_go_on_after_a_replica_is_killed_during_a_cell() throws Exception {
    DoomedReplica.assertOutlivedBy(
        sandbox, Replica.class, service().endpoint().toString(), conversation.value().toString());

    assertThat(service().ready()).hasSize(1);
  }
}
