package dev.langchain4j.sandbox.pandastack;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.contract.DoomedReplica;
import dev.langchain4j.sandbox.contract.Tiers;
import dev.langchain4j.sandbox.spi.Environment;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import dev.langchain4j.sandbox.spi.ExecHost;
import dev.langchain4j.sandbox.spi.MachineHost;
import dev.langchain4j.sandbox.spi.supervisor.Machine;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag(Tiers.EXTENDED)
class ReplicasIT extends StandInFixture {
  private final EnvironmentRequest request =
      EnvironmentRequest.builder(SandboxSpec.defaults())
          .application(APPLICATION)
          .digest("a".repeat(40))
          .shareable(true)
          .build();

  static final class Replica {
    public static void main(String[] arguments) {
      PandaStackRuntime runtime =
          PandaStackRuntime.builder()
              .endpoint(URI.create(arguments[0]))
              .apiKey(StandIn.KEY)
              .build();
      DoomedReplica.run(runtime, APPLICATION, arguments[1]);
    }
  }

  private static MicroVms vms() {
    return new MicroVms(
        new Api(standIn.endpoint(), StandIn.KEY), "code-interpreter", Duration.ofSeconds(30));
  }

  @Test
  void should_go_on_after_a_replica_is_killed_during_a_cell() throws Exception {
    DoomedReplica.assertOutlivedBy(
        sandbox, Replica.class, standIn.endpoint().toString(), conversation.value().toString());

    assertThat(standIn.ids()).hasSize(1);
  }

  @Test
  void should_share_a_conversation_and_evict_it_by_metadata_from_anywhere() {
    use(SandboxSpec.builder().metadata("user", "ann \"a\" é"));
    sandbox.run("turns = [1]");

    try (SandboxRegistry other = registry().build()) {
      other.get(conversation).run("turns.append(2)").orThrow();
    }

    assertThat(sandbox.run("turns").value()).contains("[1, 2]");
    assertThat(standIn.rows().toString()).doesNotContain(conversation.value().toString());
    assertThat(runtime().list("another-application")).isEmpty();
    try (SandboxRegistry other = registry().build()) {
      assertThat(other.evict("user", "ann \"a\" é")).isEqualTo(1);
    }
    assertThat(standIn.ids()).isEmpty();
  }

  @Test
  void should_end_a_race_of_instances_with_one_machine() {
    // Each then finds nothing at first, and creates a machine of its own.
    standIn.order("delay rows", Map.of("seconds", 1));

    List<CompletableFuture<Environment>> racers =
        Stream.generate(() -> inBackground(this::acquireAndSetUp)).limit(4).toList();

    List<Environment> environments = racers.stream().map(CompletableFuture::join).toList();
    assertThat(environments).extracting(Environment::incarnation).containsOnly(standIn.onlyId());
    assertThat(environments).filteredOn(environment -> !environment.attached()).hasSize(1);
    environments.forEach(Environment::destroy);
  }

  @Test
  void should_count_a_machine_as_lost_when_its_supervisor_ends_as_a_relay_starts() {
    MicroVm vm = vms().create(request);
    Machine machine = Machine.of(new EndingHost(vm), vm.id(), Duration.ofSeconds(30));
    try {
      assertThat(failure(Reason.LOST, () -> machine.attach(request))).contains("process ended");
    } finally {
      vm.destroy();
    }
  }

  /** Kills the supervisor once a relay has found it running, and before it has its arguments. */
  private record EndingHost(MicroVm vm) implements MachineHost {
    @Override
    public Result run(String command) {
      return vm.run(command);
    }

    @Override
    public ExecHost.Input openTerminal(Output output) {
      ExecHost.Input terminal = vm.openTerminal(output);
      return new ExecHost.Input() {
        @Override
        public void write(ByteBuffer bytes) throws IOException {
          if (bytes.get(bytes.position()) == '[') {
            killSupervisor();
            await().until(vm.machine()::hasEnded);
          }
          terminal.write(bytes);
        }

        @Override
        public void close() {
          terminal.close();
        }
      };
    }

    @Override
    public void destroy() {
      vm.destroy();
    }
  }

  private Environment acquireAndSetUp() {
    Environment environment = runtime().acquire(request);
    environment.ready();
    return environment;
  }

  @Test
  void should_start_anew_when_the_instance_that_was_setting_up_leaves() {
    Environment leaving = runtime().acquire(request);
    CompletableFuture<Environment> waiting = inBackground(this::acquireAndSetUp);
    await().until(() -> standIn.order("terminals", Map.of()).asInt() == 2);

    leaving.detach();

    assertThat(waiting.join().incarnation())
        .isEqualTo(standIn.onlyId())
        .isNotEqualTo(leaving.incarnation());
    waiting.join().destroy();
  }

  @Test
  void should_prefer_the_running_machine_to_an_older_unused_one() {
    Environment running = acquireAndSetUp();
    standIn.order("age", Map.of("id", vms().create(request).id(), "seconds", 60));

    Environment second = acquireAndSetUp();

    assertThat(second.incarnation()).isEqualTo(running.incarnation()).isEqualTo(standIn.onlyId());
    second.destroy();
    running.detach();
  }

  @Test
  void should_replace_a_machine_whose_sandbox_ended_while_nobody_was_attached() {
    Environment first = acquireAndSetUp();
    first.detach();
    killSupervisor();
    await().until(() -> standIn.asRoot("python3 /run/*/machine.py state").contains("ENDED"));

    Environment second = acquireAndSetUp();

    assertThat(standIn.onlyId()).isEqualTo(second.incarnation()).isNotEqualTo(first.incarnation());
    second.destroy();
  }

  @Test
  void should_sweep_only_what_no_instance_can_use() {
    MicroVm ended = vms().create(request);
    ended.retire();
    standIn.order("crash", Map.of("id", vms().create(request).id()));
    standIn.order("age", Map.of("id", vms().create(request).id(), "seconds", 700));
    MicroVm starting = vms().create(request);
    Api api = new Api(standIn.endpoint(), StandIn.KEY);
    String foreign =
        api.create(Map.of("template", "no-python"), Duration.ofSeconds(30)).path("id").asText();
    sandbox.run("kept = 1");
    String live = standIn.ids().get(5);
    standIn.order("age", Map.of("id", live, "seconds", 700));

    assertThat(runtime().sweep()).isEqualTo(3);

    assertThat(standIn.ids()).containsExactly(starting.id(), foreign, live);
    assertThat(sandbox.run("kept").value()).contains("1");
    starting.destroy();
    api.delete(foreign);
  }

  @Test
  void should_not_discard_a_machine_that_it_cannot_ask_while_another_instance_uses_it() {
    MicroVm created = vms().create(request);
    Environment other = acquireAndSetUp();
    standIn.refuse(StandIn.EXEC, 1, 429, "rate limit", 60);

    MicroVms.discard(created, true);

    assertThat(standIn.faultsLeft()).isZero();
    assertThat(standIn.onlyId()).isEqualTo(other.incarnation()).isEqualTo(created.id());
    other.destroy();
  }

  @Test
  void should_sweep_a_machine_that_takes_no_commands_once_it_is_past_its_lifetime() {
    String id = vms().create(request).id();
    standIn.refuse(StandIn.EXEC, 100, 429, "rate limit", 60);
    standIn.order("age", Map.of("id", id, "seconds", request.spec().lifetime().toSeconds()));
    assertThat(runtime().sweep()).isZero();

    standIn.order("age", Map.of("id", id, "seconds", 1201));

    assertThat(runtime().list(APPLICATION)).isEmpty();
    assertThat(runtime().sweep()).isEqualTo(1);
    assertThat(standIn.ids()).isEmpty();
  }

  @Test
  void should_not_start_on_a_machine_that_was_left_unused_long_ago() {
    String old = vms().create(request).id();
    standIn.order("age", Map.of("id", old, "seconds", 700));

    Environment environment = acquireAndSetUp();

    assertThat(standIn.onlyId()).isEqualTo(environment.incarnation()).isNotEqualTo(old);
    environment.destroy();
  }

  @Test
  void should_refuse_to_fill_a_warm_pool() {
    EnvironmentRequest pooled = EnvironmentRequest.builder(SandboxSpec.defaults()).build();

    assertThat(failure(Reason.UNSUPPORTED, () -> runtime().acquire(pooled))).contains("warm pool");
  }
}
