package dev.langchain4j.sandbox;

import static dev.langchain4j.sandbox.contract.ContractFixture.contextOf;
import static dev.langchain4j.sandbox.contract.ContractFixture.failure;
import static dev.langchain4j.sandbox.contract.ContractFixture.inBackground;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.approval.Decision;
import dev.langchain4j.sandbox.internal.registry.SandboxHandle;
import dev.langchain4j.sandbox.spi.Capabilities;
import dev.langchain4j.sandbox.spi.Environment;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A deletion wins every race, and leaves nothing that says "secret". */
class DeletionTest extends SharedStoreStage {
  private static SandboxSpec specOf(String user) {
    return SandboxSpec.builder().metadata("user", user).build();
  }

  private static SandboxRegistry.Builder byFirstLetter(SandboxRegistry.Builder builder) {
    return builder.specPerConversation(
        id -> specOf(id.value().toString().startsWith("a") ? "ann" : "bob"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void should_cancel_a_cell_whose_sandbox_is_still_starting(boolean sameInstance)
      throws IOException {
    AtomicBoolean once = new AtomicBoolean();
    SandboxRuntime slow =
        new SandboxRuntime() {
          @Override
          public Capabilities prepare(SandboxSpec spec) {
            return runtime.prepare(spec);
          }

          @Override
          public Environment acquire(EnvironmentRequest request) {
            if (!once.getAndSet(true)) {
              blocked.release();
              unblock.acquireUninterruptibly();
            }
            return runtime.acquire(request);
          }
        };
    SandboxRegistry registry = first(builder -> builder.runtime(slow).spec(specOf("secret")));
    SandboxRegistry deleting = sameInstance ? registry : another();
    CompletableFuture<Execution> cell = inBackground(() -> registry.get(id("a")).run("set secret"));
    await().until(blocked::tryAcquire);

    CompletableFuture<Void> deletion = CompletableFuture.runAsync(() -> deleting.delete(id("a")));
    await().until(() -> checkpointsOfA() == 1);
    unblock.release();

    deletion.join();
    failure(Reason.CANCELLED, cell::join);
    assertThat(everythingStored()).doesNotContain("secret");
    assertThat(registry.get(id("a")).run("get").text()).isEqualTo("nothing");
  }

  @Test
  void should_end_another_instances_cell_and_let_the_id_be_used_again() throws IOException {
    SandboxRegistry registry = first();
    Sandbox sandbox = registry.get(id("a"));
    sandbox.run("set secret");
    sandbox.files().write("secret", "secret");
    CompletableFuture<Execution> running = inBackground(() -> sandbox.run("block secret"));
    await().until(blocked::tryAcquire);

    another().delete(id("a"));

    assertThat(running.join().status()).isEqualTo(Execution.Status.LOST);
    awaitEnds("a SUPERSEDED");
    assertThat(everythingStored()).doesNotContain("secret");
    assertThat(sandbox.run("get").stdout()).isEqualTo("nothing\n");
    sandbox.run("set new");
    registry.close();
    assertThat(another().get(id("a")).run("get").stdout()).isEqualTo("new\n");
  }

  @ParameterizedTest
  @EnumSource(CodeInterpreter.Scope.class)
  void should_refuse_the_later_calls_of_a_request_that_began_before(CodeInterpreter.Scope scope)
      throws IOException {
    SandboxRegistry registry = first();
    CodeInterpreter interpreter = CodeInterpreter.builder().registry(registry).scope(scope).build();
    CodeInterpreter asking =
        CodeInterpreter.builder()
            .registry(registry)
            .approvalPolicy(call -> Decision.ask())
            .approvalWait(Duration.ZERO)
            .build();
    InvocationContext request = contextOf("a").toBuilder().timestampNow().build();

    another().delete(id("a"));

    assertThat(interpreter.runPython("set secret", request).text()).contains("Do not run it again");
    assertThat(asking.runPython("set secret", request).pendingApproval()).isEmpty();
    assertThat(runtime.cells()).isEmpty();
    assertThat(everythingStored()).doesNotContain("secret");
    assertThat(interpreter.sandboxFor(request).run("get").stdout()).isEqualTo("nothing\n");
  }

  @Test
  void should_take_back_a_journal_record_that_lands_after_the_deletion() throws IOException {
    Sandbox sandbox = first().get(id("a"));
    store.hook =
        (method, arguments) -> {
          if (method.equals("append") && blocked.availablePermits() == 0) {
            blocked.release();
            unblock.acquire();
          }
        };
    CompletableFuture<Void> upload =
        CompletableFuture.runAsync(() -> sandbox.files().write("secret", ""));
    await().until(() -> blocked.availablePermits() == 1);

    another().delete(id("a"));
    unblock.release();

    failure(Reason.CANCELLED, upload::join);
    assertThat(everythingStored()).doesNotContain("secret");
  }

  @Test
  void should_journal_no_more_of_a_folder_once_its_conversation_is_deleted(@TempDir Path folder)
      throws IOException {
    Files.writeString(folder.resolve("a-first"), "");
    Files.writeString(folder.resolve("b-secret"), "");
    Sandbox sandbox = first().get(id("a"));
    SandboxRegistry other = another();
    AtomicBoolean once = new AtomicBoolean();
    store.hook =
        (method, arguments) -> {
          if (method.equals("append") && !once.getAndSet(true)) {
            other.delete(id("a"));
            other.get(id("a")).run("set new");
          }
        };

    failure(Reason.CANCELLED, () -> sandbox.files().upload(folder, "in"));

    assertThat(everythingStored()).doesNotContain("secret", "a-first");
  }

  @Test
  void should_delete_by_metadata_all_that_any_instance_has_live_or_stored() throws IOException {
    SandboxRegistry registry = first(DeletionTest::byFirstLetter);
    registry.get(id("a-stored")).files().write("secret.txt", "secret");
    Artifact kept = registry.get(id("a-stored")).artifacts().keep("secret.txt");
    registry.evict(id("a-stored"));
    registry.fork(id("a-stored"), id("a-forked"));
    registry.get(id("a-live")).run("set secret");
    registry.get(id("b")).run("set kept");
    Sandbox opened = registry.open(specOf("ann"));
    opened.run("set secret");
    CodeInterpreter.builder()
        .registry(registry)
        .scope(CodeInterpreter.Scope.RUN)
        .metadata(context -> Map.of("user", "ann"))
        .build()
        .runPython("set secret", contextOf("default"));
    CodeInterpreter.builder()
        .registry(registry)
        .approvalPolicy(call -> Decision.ask())
        .approvalWait(Duration.ZERO)
        .build()
        .runPython("set secret", contextOf("a-asking"));
    ((SandboxHandle) registry.get(id("a-attaching"))).attach("secret.txt", new byte[1]);

    assertThat(another().delete("user", "ann")).isEqualTo(7);

    assertThat(everythingStored()).doesNotContain("secret", "ann\"");
    assertThatThrownBy(() -> opened.run("set secret")).isInstanceOf(SandboxException.class);
    await().until(() -> runtime.liveSandboxes() == 1);
    failure(Reason.CLOSED, () -> opened.run("get"));
    assertThat(registry.get(id("a-stored")).artifacts().find(kept.id())).isEmpty();
    assertThat(registry.get(id("b")).run("get").text()).isEqualTo("kept");
    assertThat(everythingStored()).doesNotContain("secret");
    assertThat(registry.delete("user", "ann")).isZero();
  }

  @Test
  void should_leave_another_applications_conversations_alone() {
    SandboxRegistry other =
        open(builder -> builder.application("other").store(shared).spec(specOf("ann")));
    other.get(id("a")).run("set 1");

    assertThat(first().delete("user", "ann")).isZero();

    assertThat(other.get(id("a")).run("get").text()).isEqualTo("1");
  }

  @Test
  void should_delete_by_metadata_with_no_store() {
    SandboxRegistry registry = open(DeletionTest::byFirstLetter);
    registry.get(id("a-ended")).files().write("f", "secret");
    Artifact kept = registry.get(id("a-ended")).artifacts().keep("f");
    registry.evict(id("a-ended"));
    Sandbox opened = registry.open(specOf("ann"));
    opened.run("set secret");
    registry.get(id("b")).run("set kept");

    assertThat(registry.delete("user", "ann")).isEqualTo(2);

    assertThat(registry.get(id("a-ended")).journal().entries()).isEmpty();
    assertThat(registry.get(id("a-ended")).artifacts().find(kept.id())).isEmpty();
    assertThat(opened.journal().entries()).isEmpty();
    assertThat(registry.get(id("b")).journal().entries()).hasSize(1);
    assertThat(runtime.liveSandboxes()).isEqualTo(1);
  }

  @Test
  void should_delete_the_sub_agents_state_that_another_instance_saved() throws IOException {
    SandboxRegistry registry = first();
    registry.registry.conversation(id("a"), "Analyst", Map.of()).run("set secret");
    registry.close();

    another().delete(id("a"));

    assertThat(everythingStored()).doesNotContain("secret");
  }

  @Test
  void should_finish_a_deletion_that_failed_when_it_is_repeated() throws IOException {
    SandboxRegistry registry = first(DeletionTest::byFirstLetter);
    registry.get(id("a")).run("set secret");
    registry.evict(id("a"));
    store.hook =
        (method, arguments) -> {
          if (method.equals("delete") && arguments.size() == 1) {
            throw new IOException("The journal's table is locked");
          }
        };
    failure(Reason.IO, () -> registry.delete("user", "ann"));
    store.hook = (method, arguments) -> {};

    assertThat(registry.delete("user", "ann")).isEqualTo(1);

    assertThat(everythingStored()).doesNotContain("secret");
  }

  @Test
  void should_leave_nothing_in_the_store_after_the_retention() throws IOException {
    SandboxRegistry registry = first(DeletionTest::byFirstLetter);
    registry.get(id("a")).run("set 1");
    registry.evict(id("a"));
    registry.delete(id("b"));

    for (int month = 0; month < 2; month++) {
      advance(Duration.ofDays(32));
      registry.sweep();
    }

    assertThat(shared.checkpoints().groups()).isEmpty();
  }
}
