package dev.langchain4j.sandbox.contract;

import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.EndCause;
import dev.langchain4j.sandbox.IdleCpuAction;
import dev.langchain4j.sandbox.SandboxInfo;
import dev.langchain4j.sandbox.SandboxListener;
import dev.langchain4j.sandbox.Usage;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** What a listener hears of each sandbox's usage, by the sandbox's id. */
public final class UsageEvents implements SandboxListener {
  public static final Duration PATIENCE = Duration.ofSeconds(90);

  private final Map<String, Usage> totals = new ConcurrentHashMap<>();
  private final Map<String, List<IdleCpuAction>> actions = new ConcurrentHashMap<>();

  @Override
  public void onEnd(SandboxInfo sandbox, EndCause cause) {
    totals.put(sandbox.id(), sandbox.usage());
  }

  @Override
  public void onIdleCpuExceeded(SandboxInfo sandbox, IdleCpuAction action) {
    actionsOf(sandbox.id()).add(action);
  }

  public List<IdleCpuAction> actionsOf(String id) {
    return actions.computeIfAbsent(id, first -> new CopyOnWriteArrayList<>());
  }

  public void awaitAction(String id, IdleCpuAction action) {
    await().atMost(PATIENCE).until(() -> actionsOf(id).contains(action));
  }

  public Usage awaitEnd(String id) {
    await().atMost(PATIENCE).until(() -> totals.containsKey(id));
    return totals.get(id);
  }
}
