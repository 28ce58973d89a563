package dev.langchain4j.sandbox.internal.checkpoint;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.kernel.Kernel;
import dev.langchain4j.sandbox.internal.kernel.TaskRecord;
import dev.langchain4j.sandbox.internal.text.Note;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import dev.langchain4j.sandbox.spi.Outcome;
import dev.langchain4j.sandbox.spi.Task;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Loads a checkpoint's variables into a Python process, once: the newest stream, then those that
 * were carried forward. The process remembers which names did not load, and tells each later save.
 */
final class VariableRestorer {
  private final Kernel kernel;
  private final CheckpointRepository repository;
  private final Duration timeout;
  private final Map<List<Manifest.Segment>, Boolean> fatal;
  private final Manifest manifest;
  private final List<StoredVariables> streams;
  private final List<String> storedNames;

  private final Map<StoredVariables, JsonNode> reports = new LinkedHashMap<>();
  private final Map<StoredVariables, Object> failures = new HashMap<>();
  private boolean keepBound;
  private InputStream pickles = InputStream.nullInputStream();

  /**
   * What came back.
   *
   * @param safeToSave false if a stream failed in a kernel that cannot say which names it lacks
   */
  record Result(Note report, boolean safeToSave) {}

  /** {@code fatal} has the streams whose loading ended a sandbox, as it can under gVisor. */
  VariableRestorer(
      Kernel kernel,
      CheckpointRepository repository,
      Duration timeout,
      Map<List<Manifest.Segment>, Boolean> fatal,
      Manifest manifest) {
    this.kernel = kernel;
    this.repository = repository;
    this.timeout = timeout;
    this.fatal = fatal;
    this.manifest = manifest;
    streams = manifest.streams();
    storedNames = manifest.variableNames();
  }

  /** For a new process in which a cell may have run. What that cell has bound stays. */
  Result refill() throws CheckpointException {
    keepBound = true;
    return restore(false);
  }

  /** With {@code canFallBack}, it throws if the newest stream is damaged. */
  Result restore(boolean canFallBack) throws CheckpointException {
    if (streams.isEmpty()) {
      return new Result(NoteKind.NO_VARIABLES.with(), true);
    }
    for (StoredVariables stream : streams) {
      if (fatal.remove(stream.segments()) != null) {
        failures.put(stream, NoteKind.VARIABLES_FATAL.with()); // The next start tries again.
      }
    }
    long deadline = System.nanoTime() + timeout.toNanos();
    for (int next = 0; next < streams.size(); next++) {
      StoredVariables stream = streams.get(next);
      if (next > 0 && deadline - System.nanoTime() < 0) {
        failures.putIfAbsent(stream, NoteKind.VARIABLES_TOO_SLOW.with());
      }
      if (!failures.containsKey(stream) && !load(stream, canFallBack && next == 0)) {
        reports.clear();
        next = -1; // The process has died, so the other streams are loaded again.
      }
    }
    return finish();
  }

  /** Leaves all the variables in the store, for this reason. */
  Result skip(Note reason) {
    streams.forEach(stream -> failures.put(stream, reason));
    return finish();
  }

  private Result finish() {
    boolean safeToSave = failures.isEmpty() || announceMissing();
    return new Result(safeToSave ? describe() : describeUntracked(), safeToSave);
  }

  /** Returns false if the stream failed and took the process with it. */
  private boolean load(StoredVariables stream, boolean canFallBack) throws CheckpointException {
    Outcome outcome;
    try {
      outcome = run(request(stream), stream.segments());
    } catch (IOException e) {
      Failures.throwIfInterrupted();
      if (canFallBack && e instanceof CheckpointException known && known.isDamage()) {
        throw known;
      }
      failures.put(stream, CheckpointException.forModel(e));
      return true;
    } catch (SandboxException e) {
      // A stream with no bytes is not to blame, and its key would be every conversation's.
      if (e.reason() == Reason.LOST && !stream.segments().isEmpty()) {
        fatal.put(stream.segments(), true);
      }
      throw e;
    }
    switch (outcome.status()) {
      case OK -> reports.put(stream, reportOf(outcome));
      case INTERRUPTED ->
          throw new SandboxException(Reason.CANCELLED, "Restoring the variables was interrupted");
      default -> {
        failures.put(stream, VariableTransfer.whyFailed(outcome));
        return !outcome.lostKernels().containsKey(Language.PYTHON);
      }
    }
    return true;
  }

  private String request(StoredVariables stream) {
    if (!(Json.parseOrMissing(stream.index()) instanceof ObjectNode index)
        || !index.path("names").isArray()) {
      return stream.index();
    }
    index.set("stored", Json.MAPPER.valueToTree(storedNames));
    if (keepBound) {
      index.put("keepBound", true);
    }
    if (manifest.carried().contains(stream)) {
      index.set("wanted", Json.MAPPER.valueToTree(stream.names()));
    }
    return index.toString();
  }

  private Outcome run(String request, List<Manifest.Segment> segments) throws IOException {
    ChunkReader reader = new ChunkReader(repository);
    return new VariableTransfer(
            TaskRecord.python(Task.Kind.RESTORE_VARIABLES, "", request, timeout),
            (restart, bytes) -> {
              pickles = restart ? reader.open(segments) : pickles;
              byte[] chunk = new byte[1 << 20];
              int count = pickles.readNBytes(chunk, 0, chunk.length);
              return count == chunk.length ? chunk : Arrays.copyOf(chunk, count);
            })
        .runOn(kernel);
  }

  private static JsonNode reportOf(Outcome outcome) {
    return Json.parseOrMissing(Text.head(outcome.json().orElse("{}"), 1 << 20));
  }

  /** Has the process watch the stored names. Returns whether it is of a kind that can. */
  private boolean announceMissing() {
    if (!Json.parseOrMissing(manifest.index()).path("names").isArray()) {
      return false;
    }
    ObjectNode nothing = Json.object();
    nothing.putArray("names");
    nothing.putObject("skipped");
    nothing.set("stored", Json.MAPPER.valueToTree(storedNames));
    try {
      return reportOf(run(nothing.toString(), List.of())).has("unloaded");
    } catch (IOException e) {
      return false;
    }
  }

  private Note describe() {
    List<String> loaded = new ArrayList<>();
    Map<String, String> reasons = new LinkedHashMap<>();
    for (JsonNode report : reports.values()) {
      loaded.addAll(Json.strings(report.path("names"), StoredVariables.MAX_NAMES));
      reasons.putAll(Json.stringMap(report.path("skipped")));
    }
    Set<String> back = new HashSet<>(loaded);
    Set<String> stored = new HashSet<>(storedNames);
    List<String> unsaved = new ArrayList<>();
    List<String> older = new ArrayList<>();
    List<String> kept = new ArrayList<>();
    reasons.forEach(
        (name, why) ->
            (back.contains(name) ? older : stored.contains(name) ? kept : unsaved)
                .add(name + " (" + why + ")"));
    Note left = unlessEmpty(NoteKind.VARIABLES_SKIPPED_AND_KEPT, kept);
    for (StoredVariables stream : streams) {
      Object why = failures.get(stream);
      if (why != null && !stream.names().isEmpty()) {
        left = NoteKind.VARIABLES_NOT_LOADED.with(left, why, stream.names());
      }
    }
    return NoteKind.VARIABLES_RESTORED.with(
        loaded,
        unlessEmpty(NoteKind.VARIABLES_OLDER, older),
        unlessEmpty(NoteKind.VARIABLES_SKIPPED, unsaved),
        left.equals(Note.NONE) ? left : NoteKind.VARIABLES_STAY_SAVED.with(left));
  }

  private Note describeUntracked() {
    return NoteKind.VARIABLES_LEFT_IN_STORE.with(failures.values().iterator().next());
  }

  private static Note unlessEmpty(NoteKind kind, List<String> items) {
    return items.isEmpty() ? Note.NONE : kind.with(items);
  }
}
