package dev.langchain4j.sandbox.testing;

import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.internal.Checks;
import dev.langchain4j.sandbox.internal.Threads;
import dev.langchain4j.sandbox.spi.Capabilities;
import dev.langchain4j.sandbox.spi.Environment;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import dev.langchain4j.sandbox.spi.Service;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;

/**
 * A runtime that runs no code. It answers cells from scripts, keeps files and variables in memory,
 * and records every cell. Thread-safe.
 *
 * <pre>{@code
 * FakeRuntime runtime = FakeRuntime.create().when("revenue", cell -> cell.print("1204.50"));
 * }</pre>
 */
public final class FakeRuntime implements SandboxRuntime {
  /** Plays one cell, on a thread of its own. A timeout or an interrupt interrupts that thread. */
  @FunctionalInterface
  public interface Script {
    /** What it throws becomes the cell's error. */
    void play(FakeCell cell) throws Exception;
  }

  private record Rule(Predicate<Cell> condition, Script script) {}

  private final List<Rule> rules = new CopyOnWriteArrayList<>();
  private final Queue<Cell> cells = new ConcurrentLinkedQueue<>();
  private final Set<FakeEnvironment> live = ConcurrentHashMap.newKeySet();

  private FakeRuntime() {}

  /** A runtime on which every cell succeeds and prints nothing. */
  public static FakeRuntime create() {
    return new FakeRuntime();
  }

  /** Plays the script for code that contains this text. The first rule that matches counts. */
  public FakeRuntime when(String codeContains, Script script) {
    Checks.notNull(codeContains, "codeContains");
    return when(cell -> cell.code().contains(codeContains), script);
  }

  /** Plays the script for cells that meet the condition. */
  public FakeRuntime when(Predicate<Cell> condition, Script script) {
    rules.add(new Rule(Checks.notNull(condition, "condition"), Checks.notNull(script, "script")));
    return this;
  }

  /** Every cell that was sent so far, in order. */
  public List<Cell> cells() {
    return List.copyOf(cells);
  }

  /** How many sandboxes exist now. */
  public int liveSandboxes() {
    return live.size();
  }

  /** Kills every sandbox, as a failing engine would. */
  public void loseAll() {
    live.forEach(FakeEnvironment::destroy);
  }

  @Override
  public Capabilities prepare(SandboxSpec spec) {
    return Capabilities.builder("FakeRuntime")
        .languages(Set.of(Language.values()))
        .services(Set.of(Service.values()))
        .applicationFolder("/tmp/.application")
        .mountsDataSets(true)
        .build();
  }

  @Override
  public Environment acquire(EnvironmentRequest request) {
    FakeEnvironment environment = new FakeEnvironment(this::scriptFor);
    live.add(environment);
    Threads.when(environment.ended(), cause -> live.remove(environment));
    return environment;
  }

  private Script scriptFor(Cell cell) {
    cells.add(cell);
    return rules.stream()
        .filter(rule -> rule.condition.test(cell))
        .map(Rule::script)
        .findFirst()
        .orElse(unscripted -> {});
  }
}
