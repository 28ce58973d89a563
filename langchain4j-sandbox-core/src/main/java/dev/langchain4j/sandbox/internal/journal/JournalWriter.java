package dev.langchain4j.sandbox.internal.journal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.CellInfo;
import dev.langchain4j.sandbox.EndCause;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.internal.lifecycle.Owner;
import dev.langchain4j.sandbox.internal.lifecycle.Recorder;
import dev.langchain4j.sandbox.internal.lifecycle.SandboxKey;
import dev.langchain4j.sandbox.journal.Journal;
import dev.langchain4j.sandbox.store.JournalStore;
import java.io.IOException;
import java.time.InstantSource;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns a sandbox's events into records. A store that fails is logged, and fails no cell. */
public final class JournalWriter implements Recorder {
  static final int VERSION = 1;
  private static final Logger log = LoggerFactory.getLogger(JournalWriter.class);
  private static final int MAX_UNENCODED_IDS = 10_000;

  private final JournalStore store;
  private final InstantSource clock;

  /** Names for the journals of ids that work only by {@code equals}, least recently used first. */
  private final Map<SandboxKey, String> names = new LinkedHashMap<>(16, 0.75f, true);

  private final Set<String> running = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean failing = new AtomicBoolean();

  public JournalWriter(JournalStore store, InstantSource clock) {
    this.store = store;
    this.clock = clock;
  }

  /**
   * {@code files} reads a changed file as it is now, and {@code fresh} opens a sandbox to replay
   * in.
   */
  public Journal read(Owner owner, Function<String, byte[]> files, Supplier<Sandbox> fresh) {
    return new StoredJournal(
        store, nameOf(owner.journalKey()), owner.conversation(), running::contains, files, fresh);
  }

  public void delete(SandboxKey key) {
    try {
      store.delete(nameOf(key));
    } catch (IOException e) {
      throw Failures.io("delete a journal", e);
    }
  }

  private String nameOf(SandboxKey key) {
    if (key.digest() != null) {
      return key.digest();
    }
    synchronized (names) {
      String name =
          names.computeIfAbsent(
              key, unnamed -> "00000000" + UUID.randomUUID().toString().replace("-", ""));
      if (names.size() > MAX_UNENCODED_IDS) {
        names.remove(names.keySet().iterator().next());
      }
      return name;
    }
  }

  @Override
  public void submitted(Owner owner, CellInfo cell, String approval) {
    running.add(cell.id());
    append(owner, "BEGIN", "", approval, record -> record.set("cell", ExecutionJson.write(cell)));
  }

  @Override
  public void executed(Owner owner, Execution execution, String approval) {
    append(
        owner,
        "EXECUTION",
        "",
        approval,
        record -> record.set("cell", ExecutionJson.write(execution)));
    running.remove(execution.id());
  }

  @Override
  public void uploaded(Owner owner, String path, long size, byte @Nullable [] content) {
    append(owner, "UPLOAD", path, size + " bytes", record -> record.put("content", content));
  }

  @Override
  public void deleted(Owner owner, String path) {
    append(owner, "DELETION", path, "", record -> {});
  }

  @Override
  public void variableSet(Owner owner, String name, String json) {
    byte[] content = json.getBytes(UTF_8);
    append(
        owner,
        "VARIABLE",
        name,
        content.length + " bytes",
        record -> record.put("content", content.length > MAX_CONTENT_BYTES ? null : content));
  }

  @Override
  public void decided(Owner owner, Cell cell, String decision) {
    append(owner, "APPROVAL", cell.code(), decision, record -> {});
  }

  @Override
  public void reached(Owner owner, String target, String decision) {
    append(owner, "NETWORK", target, decision, record -> {});
  }

  @Override
  public void calledJavaTool(Owner owner, String call, String outcome) {
    append(owner, "JAVA_TOOL", call, outcome, record -> {});
  }

  @Override
  public void ended(Owner owner, EndCause cause) {
    append(owner, "END", "", cause.name(), record -> {});
  }

  private void append(
      Owner owner, String kind, String subject, String detail, Consumer<ObjectNode> more) {
    try {
      ObjectNode record =
          Json.object()
              .put("version", VERSION)
              .put("kind", kind)
              .put("at", clock.instant().toString())
              .put("subject", subject)
              .put("detail", detail);
      more.accept(record);
      store.append(nameOf(owner.journalKey()), Json.bytes(record));
      failing.set(false);
    } catch (IOException | RuntimeException e) {
      if (!failing.getAndSet(true)) {
        log.error(
            "The journal cannot be written, and loses records until it can: {}", e.toString());
      }
    }
  }
}
