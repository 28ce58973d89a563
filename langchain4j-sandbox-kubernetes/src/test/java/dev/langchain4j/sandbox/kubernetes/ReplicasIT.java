package dev.langchain4j.sandbox.kubernetes;

import static dev.langchain4j.sandbox.contract.ContractFixture.inBackground;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxInfo;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.contract.ContractFixture;
import dev.langchain4j.sandbox.contract.Tiers;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import dev.langchain4j.sandbox.store.SandboxStore;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two registries of one application, which share nothing but the cluster. */
@Tag(Tiers.EXTENDED)
class ReplicasIT extends ContractFixture {
  private static final Cell SLEEP = Cell.python("import time\nprint('asleep')\ntime.sleep(600)");
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  private final String application = "replicas-" + UUID.randomUUID();
  private final Map<ChatMemoryId, SandboxSpec> secondSpecs = new ConcurrentHashMap<>();
  private final AtomicReference<Duration> secondIsAhead = new AtomicReference<>(Duration.ZERO);
  private SandboxRegistry second;
  private Sandbox twin;

  @Override
  protected SandboxRuntime runtime() {
    return TestCluster.runtime().build();
  }

  @Override
  protected SandboxRegistry.Builder registry() {
    return super.registry().application(application);
  }

  @BeforeAll
  void openSecond() {
    second =
        registry()
            .clock(() -> Instant.now().plus(secondIsAhead.get()))
            .specPerConversation(id -> secondSpecs.getOrDefault(id, SandboxSpec.defaults()))
            .build();
  }

  @BeforeEach
  void findTwin() {
    twin = second.get(conversation);
  }

  @AfterAll
  void closeSecond() {
    if (second != null) {
      second.close();
      TestCluster.deletePodsOf(application);
    }
  }

  @Test
  void should_end_a_race_with_one_pod_set_up_once_and_cells_in_turn() {
    SandboxSpec.Builder spec =
        SandboxSpec.builder()
            .setupCode("import time\nlog = globals().get('log', []) + ['<']\ntime.sleep(0.5)")
            .setupCode("log.append('>')");
    use(spec);
    secondSpecs.put(conversation, spec.build());
    String cell = "log.append('(')\ntime.sleep(0.2)\nlog.append(')')";

    List.of(sandbox, twin).stream()
        .map(each -> inBackground(() -> List.of(each.run(cell), each.run(cell))))
        .toList()
        .forEach(cells -> cells.join().forEach(Execution::orThrow));

    assertThat(twin.run("''.join(log)").value()).contains("'<>()()()()'");
    assertThat(TestCluster.podsOf(application)).hasSize(1);
  }

  @Test
  void should_interrupt_another_replicas_cell_and_start_nothing_to_do_so() {
    assertThat(twin.interrupt()).isFalse();
    assertThat(TestCluster.podsOf(application)).isEmpty();
    CompletableFuture<Execution> running = begin(sandbox, SLEEP);

    assertThat(twin.interrupt()).isTrue();

    assertThat(running.join().status()).isEqualTo(Execution.Status.INTERRUPTED);
    assertThat(twin.interrupt()).isFalse();
  }

  @Test
  void should_read_another_replicas_files_and_start_nothing_where_there_are_none() {
    assertThat(twin.files().list()).isEmpty();
    assertThat(twin.variables()).isEmpty();
    assertThat(TestCluster.podsOf(application)).isEmpty();

    sandbox.files().write("kept.txt", new byte[] {7});

    assertThat(twin.files().read("kept.txt")).containsExactly(7);
  }

  @Test
  void should_cancel_or_refuse_a_waiting_cell_and_leave_the_running_one() {
    twin.run("ran = []");
    CompletableFuture<Execution> running = begin(sandbox, SLEEP);

    Execution refused = twin.run(Cell.python("ran.append(1)").withTimeout(Duration.ofMillis(100)));
    CompletableFuture<Execution> cancelled = new CompletableFuture<>();
    Thread caller = new Thread(() -> cancelled.complete(twin.run("ran.append(2)")));
    caller.start();
    await().until(() -> caller.getState() == Thread.State.TIMED_WAITING);
    caller.interrupt();

    assertThat(refused.text()).contains("was not run", "busy");
    assertThat(cancelled.join().status()).isEqualTo(Execution.Status.INTERRUPTED);
    assertThat(running).isNotDone();
    sandbox.interrupt();
    assertThat(twin.run("ran").value()).contains("[]");
  }

  @Test
  void should_stop_a_checkpoint_for_another_replicas_cell_and_take_it_later(@TempDir Path folder) {
    SandboxStore store = SandboxStore.inFolder(folder);
    try (SandboxRegistry eager = registry().store(store).checkpointDelay(Duration.ZERO).build()) {
      Sandbox own = eager.get(conversation);
      own.run(
              """
              import time
              class Slow:
                  def __reduce__(self):
                      open('saving', 'w').close()
                      time.sleep(600)
              slow = Slow()
              kept = 1
              """)
          .orThrow();
      await().until(() -> !twin.files().list().isEmpty());

      // A cell that waited for the save's 15 s on this object would be refused as busy.
      twin.run(Cell.python("del slow").withTimeout(Duration.ofSeconds(8))).orThrow();

      assertThat(eager.evict(conversation)).isTrue();
      assertThat(own.run("kept").text()).startsWith("1\n").doesNotContain("were not", "slow (");
    }
  }

  @Test
  void should_report_no_loss_after_only_letting_go() {
    twin.run("kept = 1");
    secondIsAhead.updateAndGet(ahead -> ahead.plusHours(1));
    await().until(() -> second.list().stream().allMatch(ReplicasIT::isElsewhere));

    Execution back = twin.run("kept");

    assertThat(back.text()).isEqualTo("1");
    assertThat(back.stateLost()).isFalse();
  }

  @Test
  void should_end_a_sandbox_for_all_when_one_evicts_it() {
    sandbox.run("gone = 1");

    assertThat(second.evict(conversation)).isTrue();

    await().until(() -> sandboxes.list().isEmpty());
    assertThat(sandbox.run("'gone' in globals()").text())
        .startsWith("False")
        .contains("the application ended it");
  }

  @Test
  void should_bind_pooled_pods_atomically_and_leave_them_on_shutdown() {
    ChatMemoryId id = newConversation();
    try (SandboxRegistry one = registry().warmPool(1).build();
        SandboxRegistry other = registry().warmPool(1).build()) {
      await().atMost(PATIENCE).until(() -> pooled(one).size() + pooled(other).size() == 2);
      List<String> warm = List.of(pooled(one).get(0), pooled(other).get(0));

      List.of(one, other).stream()
          .map(each -> inBackground(() -> each.get(id).run("n = globals().get('n', 0) + 1")))
          .toList()
          .forEach(cell -> cell.join().orThrow());

      await()
          .atMost(PATIENCE)
          .untilAsserted(
              () ->
                  assertThat(one.list())
                      .filteredOn(info -> info.digest().isPresent())
                      .extracting(SandboxInfo::id)
                      .singleElement()
                      .isIn(warm));
      one.sweep();
    }

    assertThat(sandboxes.get(id).run("n").value()).contains("2");
  }

  private static boolean isElsewhere(SandboxInfo info) {
    return info.state() == SandboxInfo.State.ELSEWHERE;
  }

  private static List<String> pooled(SandboxRegistry registry) {
    return registry.list().stream()
        .filter(info -> info.state() == SandboxInfo.State.POOLED)
        .map(SandboxInfo::id)
        .toList();
  }
}
