package dev.langchain4j.sandbox.stored;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.CodeResult;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxFiles;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.contract.ContractFixture;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;

/** One thread's random calls, each checked against its conversation's model. */
final class Operations {
  private final Workload workload;
  private final Random random;

  /** Taken before an operation picks its instance, which may crash before the first call. */
  private long calm;

  Operations(Workload workload, Random random) {
    this.workload = workload;
    this.random = random;
  }

  private <T> T any(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  /** Returns false if the conversation that it picked was in use. */
  boolean next() {
    calm = workload.calm();
    ConversationModel model = any(workload.conversations);
    int dice = random.nextInt(100);
    if (dice < 15) {
      disturb(model, dice);
      return true;
    } else if (!model.turn.tryLock()) {
      return false;
    }
    try {
      if (random.nextInt(25) == 0) {
        model.instance ^= 1;
      }
      call(model, workload.instance(model.instance), dice);
      return true;
    } catch (AssertionError | RuntimeException e) {
      throw new AssertionError(model.history(), e);
    } finally {
      model.turn.unlock();
    }
  }

  /** These change nothing, and so need not wait for their turn. */
  private void disturb(ConversationModel model, int dice) {
    int index = model.instance ^ (random.nextInt(10) == 0 ? 1 : 0);
    SandboxRegistry registry = workload.instance(index).registry;
    if (dice < 2) {
      attempt(model, "evict", () -> registry.evict(model.id));
    } else if (dice < 8) {
      attempt(model, "interrupt", () -> registry.get(model.id).interrupt());
    } else {
      attempt(model, "list", () -> registry.get(model.id).files().list());
    }
  }

  private void call(ConversationModel model, Instance instance, int dice) {
    Sandbox sandbox = instance.registry.get(model.id);
    String value = workload.newValue();
    String file = any(ConversationModel.FILES);
    String variable = any(ConversationModel.VARIABLES);
    model.log("on %d: %s %s %s".formatted(model.instance, variable, file, value));
    if (dice < 55) {
      cell(model, sandbox, variable, file, value);
    } else if (dice < 68) {
      write(model, "upload", file, value, () -> sandbox.files().write(file, value));
    } else if (dice < 74) {
      write(
          model, "set", variable, value, () -> sandbox.setVariable(variable, Long.valueOf(value)));
    } else if (dice < 79) {
      write(model, "remove", file, ConversationModel.ABSENT, () -> sandbox.files().delete(file));
    } else if (dice < 94) {
      read(model, file);
    } else if (dice < 96) {
      erase(model, "reset", sandbox::reset);
    } else if (dice < 98) {
      deleteDuringTurn(model, value);
    } else {
      fork(model, instance);
    }
  }

  /** Returns whether the call returned normally. It may fail only for these reasons. */
  private boolean attempt(ConversationModel model, String name, Runnable call) {
    try {
      call.run();
      workload.count(name);
      model.log(name + " returned");
      return true;
    } catch (SandboxException e) {
      workload.count(name + " failed: " + e.reason());
      model.log(name + " failed: " + e.reason() + " " + e.getMessage());
      boolean overtaken =
          Set.of(Reason.NOT_FOUND, Reason.LOST, Reason.CLOSED, Reason.CANCELLED)
                  .contains(e.reason())
              || e.getMessage().endsWith("INTERRUPTED");
      // A listing out of turn can find its checkpoint pruned or erased under it.
      if (!overtaken && workload.isStillCalm(calm) && !name.equals("list")) {
        throw e;
      }
      return false;
    }
  }

  private void cell(
      ConversationModel model, Sandbox sandbox, String variable, String file, String value) {
    AtomicReference<Execution> result = new AtomicReference<>();
    attempt(
        model,
        "cell",
        () -> result.set(sandbox.run("step " + variable + " " + file + " " + value)));
    Execution execution = result.get();
    String notes = execution == null ? "" : String.join(" ", execution.notes());
    if (execution != null) {
      model.log(execution.status() + " " + execution.stdout().strip() + " " + notes);
    }
    if (notes.contains("Work was lost.")) {
      assertThat(execution.stateLost()).isTrue();
      model.lossAnnounced();
    }
    boolean warned = notes.contains("cannot be saved for now") || notes.contains("not be restored");
    if (warned || (execution == null && !workload.isStillCalm(calm))) {
      workload.count("warned cell");
      model.writtenUnderWarning(value);
    } else if (execution != null && execution.succeeded()) {
      List<String> values = List.of(execution.stdout().strip().split(" ", -1));
      List<String> names = ConversationModel.names().toList();
      boolean lost =
          model.checkCell(
              names.stream()
                  .collect(
                      Collectors.toMap(name -> name, name -> values.get(names.indexOf(name)))));
      workload.count(lost ? "announced loss" : "checked cell");
      model.acknowledged(variable, value);
      model.acknowledged(file, value);
    } else {
      model.maybeWritten(variable, value);
      model.maybeWritten(file, value);
    }
  }

  private void write(
      ConversationModel model, String call, String name, String value, Runnable write) {
    if (attempt(model, call, write)) {
      model.acknowledged(name, value);
    } else {
      model.maybeWritten(name, value);
    }
  }

  private void read(ConversationModel model, String file) {
    int index = model.instance ^ (random.nextInt(10) == 0 ? 1 : 0);
    SandboxFiles files = workload.instance(index).registry.get(model.id).files();
    attempt(
        model,
        "read",
        () -> {
          String content = ConversationModel.ABSENT;
          try {
            content = new String(files.read(file), UTF_8);
          } catch (SandboxException e) {
            if (e.reason() != Reason.NOT_FOUND) {
              throw e;
            }
          }
          model.log("read on " + index + ": " + content);
          if (workload.isStillCalm(calm)) {
            model.checkRead(file, content);
          }
        });
  }

  private boolean erase(ConversationModel model, String name, Runnable erasure) {
    boolean erased = attempt(model, name, erasure);
    if (erased) {
      model.erased();
    } else {
      model.maybeErased();
    }
    return erased;
  }

  /** Any instance deletes it, while a request that began before runs a cell on any instance. */
  private void deleteDuringTurn(ConversationModel model, String value) {
    SandboxRegistry deleting = any(workload.instances()).registry;
    CodeInterpreter serving = any(workload.instances()).interpreter;
    boolean byMetadata = random.nextInt(4) == 0;
    InvocationContext request =
        ContractFixture.contextOf(model.id.value()).toBuilder().timestampNow().build();
    if (byMetadata) { // Its metadata is known only once it has been used.
      attempt(model, "upload", () -> deleting.get(model.id).files().write("other", ""));
    }
    Runnable deletion =
        byMetadata
            ? () -> deleting.delete("user", model.id.value().toString())
            : () -> deleting.delete(model.id);
    CompletableFuture<CodeResult> turn =
        ContractFixture.inBackground(() -> serving.runPython("step x f " + value, request));
    boolean returned = attempt(model, byMetadata ? "delete by metadata" : "delete", deletion);
    String text = turn.join().text();
    model.log("the turn read: " + text);
    if (!returned || !workload.isStillCalm(calm)) {
      if (text.contains("Work was lost.")) {
        model.lossAnnounced();
      }
      model.maybeErased();
      model.writtenUnderWarning(value);
      return;
    }
    model.erased();
    attempt(
        model, "journal", () -> assertThat(deleting.get(model.id).journal().entries()).isEmpty());
  }

  private void fork(ConversationModel source, Instance instance) {
    ConversationModel target = any(workload.conversations);
    if (target.equals(source) || !target.turn.tryLock()) {
      return;
    }
    try {
      if (erase(target, "delete", () -> instance.registry.delete(target.id))) {
        target.log("forked from " + source.history());
        target.copy(source);
        if (!attempt(source, "fork", () -> instance.registry.fork(source.id, target.id))) {
          target.maybeErased();
          target.lossAnnounced(); // A fork that failed promised nothing.
        }
      }
    } catch (IllegalArgumentException e) {
      // An instance that cannot reach the store has not heard of the deletion.
      assertThat(workload.isStillCalm(calm)).as("%s", e).isFalse();
      target.erased();
    } finally {
      target.turn.unlock();
    }
  }
}
