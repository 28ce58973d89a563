package dev.langchain4j.sandbox.internal.lifecycle;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.EndCause;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxListener;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.Variable;
import dev.langchain4j.sandbox.internal.Checks;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.journal.Journal;
import dev.langchain4j.sandbox.spi.Task;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A {@link Sandbox}: only an owner, and the way to its slot. */
public final class SandboxHandle implements Sandbox {
  private static final SandboxListener NOBODY = new Listeners(List.of());

  private final Surroundings surroundings;
  private final Owner owner;
  private final @Nullable Slot own;
  private final @Nullable Incarnation beingSetUp;

  private record KernelVariable(String name, String type, List<Long> shape) implements Variable {}

  public SandboxHandle(Surroundings surroundings, Owner owner) {
    this(
        surroundings,
        owner,
        owner.key().scope() == SandboxKey.Scope.OWNED ? new Slot(owner.key(), surroundings) : null,
        null);
  }

  private SandboxHandle(
      Surroundings surroundings,
      Owner owner,
      @Nullable Slot own,
      @Nullable Incarnation beingSetUp) {
    this.surroundings = surroundings;
    this.owner = owner;
    this.own = own;
    this.beingSetUp = beingSetUp;
  }

  public Owner owner() {
    return owner;
  }

  public Surroundings surroundings() {
    return surroundings;
  }

  Surroundings.Settings settings() {
    return surroundings.settings();
  }

  Visit visit() {
    return new Visit(
        this,
        beingSetUp != null ? requireNonNull(own) : surroundings.pin(owner.key(), own),
        beingSetUp);
  }

  private Optional<Slot> slot() {
    return own != null ? Optional.of(own) : surroundings.peek(owner.key());
  }

  /** The spec of the live sandbox, or else the one that the next start would use. */
  public SandboxSpec spec() {
    return slot()
        .flatMap(Slot::current)
        .map(current -> current.started)
        .map(Incarnation.Started::spec)
        .orElseGet(owner.spec());
  }

  /** Runs the spec's set-up, and puts the saved state on top of it. */
  void setUp(Slot slot, Incarnation fresh) {
    Optional<Keeper.Keeping> keeping =
        settings().keeper().keep(this, fresh.environment(), fresh.spec(), slot.mailbox::note);
    if (!fresh.environment().attached()) {
      applySetup(slot, fresh);
    }
    keeping.ifPresent(keeper -> keeper.restore(slot.mailbox.hasLoss()));
    fresh.keeping = keeping;
  }

  /** Saves a live sandbox now, after the cells that came before. */
  public void save() {
    try (Visit visit = visit()) {
      visit.takeTurn();
      settings().awaitEnd(visit.slot.teardown());
      if (surroundings.isLive(owner.key())
          && !visit.start().keeping.map(keeping -> keeping.saveNow(true)).orElse(false)) {
        throw new SandboxException(
            Reason.IO, "The conversation's state could not be saved; the log says why");
      }
    }
  }

  private void applySetup(Slot slot, Incarnation fresh) {
    Sandbox sandbox = new SandboxHandle(surroundings, owner, slot, fresh);
    try {
      fresh.spec().setup().forEach(step -> step.applyTo(sandbox));
    } catch (RuntimeException e) {
      String what =
          e instanceof SandboxException known ? known.reason().name() : e.getClass().getName();
      throw new SandboxException(
          Reason.START_FAILED,
          "The sandbox's set-up failed with " + what + "; this exception's cause has the details",
          e);
    }
  }

  @Override
  public Execution run(Cell cell) {
    return run(cell, Origin.APPLICATION);
  }

  public Execution run(Cell cell, Origin origin) {
    Cell bare = check(cell);
    SandboxListener listener =
        beingSetUp != null
            ? NOBODY
            : cell.listener()
                .<SandboxListener>map(its -> new Listeners(List.of(settings().listener(), its)))
                .orElse(settings().listener());
    CellRun run;
    Execution execution;
    try (Visit visit = visit()) {
      visit.takeTurn();
      run = new CellRun(this, visit, visit.start());
      execution = run.run(cell, bare, origin, listener);
    }
    listener.onExecution(execution);
    if (execution.status() == Execution.Status.LOST && (own != null || run.wasClosed())) {
      throw run.ended();
    }
    return execution;
  }

  /** Refuses a cell that cannot run, before anything is started. Returns it without its fence. */
  public Cell check(Cell cell) {
    String code = Checks.notNull(cell, "cell").code();
    int most = spec().codeBytes();
    if (code.length() > most || code.getBytes(UTF_8).length > most) {
      throw new SandboxException(
          Reason.TOO_LARGE,
          "The code is over the limit of "
              + Text.size(most)
              + " for a cell. Put data in a file instead");
    }
    Cell bare = Fence.strip(cell);
    if (!settings().capabilities().languages().contains(bare.language())) {
      throw new SandboxException(
          Reason.UNSUPPORTED,
          "This sandbox cannot run "
              + bare.language().name().toLowerCase(Locale.ROOT)
              + ": it has no program for that");
    }
    return bare;
  }

  @Override
  public boolean interrupt() {
    return interruptOthers()
        || slot()
            .flatMap(Slot::current)
            .map(current -> current.running)
            .map(TaskRun::stop)
            .orElse(false);
  }

  /** Attaches if it must, but starts no sandbox. */
  private boolean interruptOthers() {
    if (own != null || !settings().capabilities().attachable()) {
      return false;
    }
    Optional<Incarnation> current = slot().flatMap(Slot::current);
    if (current.isPresent()) {
      return current.get().isReady() && current.get().environment().interruptOthers();
    }
    if (!surroundings.isLive(owner.key())) {
      return false;
    }
    try (Visit visit = visit()) {
      return visit.start().environment().interruptOthers();
    }
  }

  @Override
  public WorkspaceFiles files() {
    return new WorkspaceFiles(this);
  }

  Supplier<byte[]> contentOf(String path) {
    return () -> files().read(path);
  }

  @Override
  public void setVariable(String name, @Nullable Object value) {
    try {
      setVariableJson(name, Json.VALUES.writeValueAsString(value));
    } catch (JsonProcessingException e) {
      throw new IllegalArgumentException(
          "The value for " + name + " cannot be written as JSON: " + e.getOriginalMessage(), e);
    }
  }

  @Override
  public void setVariableJson(String name, String json) {
    Checks.notBlank(name, "name");
    Checks.between(name.length(), 1, 200, "the length of name");
    int most = spec().outputBytes();
    if (Checks.notBlank(json, "json").length() > most || json.getBytes(UTF_8).length > most) {
      throw new SandboxException(
          Reason.TOO_LARGE,
          "The JSON for " + name + " is over " + Text.size(most) + ". Write it to a file instead");
    }
    try (Visit visit = visit()) {
      visit.takeTurn();
      new CellRun(this, visit, visit.start()).query(Task.Kind.SET_VARIABLE, name, json);
      if (!visit.isSetUp()) {
        settings().recorder().variableSet(owner, name, json);
      }
    }
  }

  @Override
  public <T> @Nullable T getVariable(String name, Class<T> type) {
    try {
      return Json.VALUES.readValue(getVariableJson(name), type);
    } catch (JsonProcessingException e) {
      throw new SandboxException(
          Reason.CELL_FAILED,
          "The variable " + Text.quote(name) + " cannot be read as a " + type.getName(),
          e);
    }
  }

  @Override
  public String getVariableJson(String name) {
    Checks.between(Checks.notBlank(name, "name").length(), 1, 200, "the length of name");
    return query(Task.Kind.GET_VARIABLE, name).orElseThrow(() -> noSuchVariable(name));
  }

  static SandboxException noSuchVariable(String name) {
    return new SandboxException(
        Reason.NOT_FOUND, "There is no Python variable " + Text.quote(name));
  }

  @Override
  public List<Variable> variables() {
    String json = query(Task.Kind.LIST_VARIABLES, "").orElse("[]");
    List<Variable> variables = new ArrayList<>();
    try {
      for (JsonNode item : Json.MAPPER.readTree(Text.head(json, 1 << 20))) {
        List<Long> shape = new ArrayList<>();
        item.path("shape").forEach(size -> shape.add(size.asLong()));
        variables.add(
            new KernelVariable(
                item.path("name").asText(), item.path("type").asText(), List.copyOf(shape)));
      }
    } catch (JsonProcessingException e) {
      throw new SandboxException(
          Reason.CELL_FAILED, "The kernel's list of variables is not JSON within 1 MB", e);
    }
    return List.copyOf(variables.subList(0, Math.min(1000, variables.size())));
  }

  private Optional<String> query(Task.Kind kind, String name) {
    try (Visit visit = visit()) {
      visit.takeTurn();
      return visit.existing().map(live -> new CellRun(this, visit, live).query(kind, name, ""));
    }
  }

  @Override
  public Journal journal() {
    return surroundings.journal(this);
  }

  @Override
  public void reset() {
    reset(false);
  }

  public void reset(boolean byModel) {
    try (Visit visit = visit()) {
      visit.takeTurn();
      if (settings().capabilities().attachable() && own == null) {
        visit.start(); // Another instance may have made one, and it must end too.
      }
      settings().awaitEnd(visit.slot.teardown());
      settings().keeper().erase(owner.key());
      settings().awaitEnd(visit.slot.reset(byModel));
    }
  }

  /** Waits for the cells that came before, and for an eviction that waited on them. */
  public void awaitQuiet() {
    try (Visit visit = visit()) {
      visit.takeTurn();
      settings().awaitEnd(visit.slot.teardown());
    }
  }

  /** What the model has not been told: losses that others saw first, and uploads. */
  public List<String> takeNews() {
    List<String> news =
        new ArrayList<>(slot().map(slot -> slot.mailbox.takeForModel()).orElse(List.of()));
    news.addAll(files().takeAnnouncements());
    return news;
  }

  Optional<Mailbox> mailbox() {
    return slot().map(slot -> slot.mailbox);
  }

  @Override
  public void close() {
    if (own != null && beingSetUp == null) {
      settings().awaitEnd(own.close(EndCause.CLOSED));
    }
  }

  @Override
  public String toString() {
    return "Sandbox[" + owner.key() + "]";
  }
}
