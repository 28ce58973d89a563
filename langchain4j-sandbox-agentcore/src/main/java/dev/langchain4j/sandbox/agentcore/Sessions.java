package dev.langchain4j.sandbox.agentcore;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.spi.Capabilities;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import dev.langchain4j.sandbox.spi.supervisor.Supervisor;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds, starts and stops the sessions of one code interpreter. */
final class Sessions implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(Sessions.class);

  private static final Duration LONGEST_LIFETIME = Duration.ofHours(8);
  private static final int LIFETIME_GRACE_SECONDS = 60;
  private static final int MAX_DEAD = 4;
  private static final int MAX_SWEPT = 500;

  private final AgentCoreClient client;
  private final boolean networkOpen;
  private final Set<String> applications = ConcurrentHashMap.newKeySet();
  private final Set<String> inUse = ConcurrentHashMap.newKeySet();

  Sessions(AgentCoreClient client, boolean networkOpen) {
    this.client = client;
    this.networkOpen = networkOpen;
  }

  static void checkLifetime(SandboxSpec spec) {
    if (spec.lifetime().compareTo(LONGEST_LIFETIME) > 0) {
      throw new SandboxException(
          Reason.UNSUPPORTED,
          "AgentCore ends a session after 8 hours, so the spec's lifetime cannot be "
              + spec.lifetime().toSeconds()
              + " s");
    }
  }

  Capabilities.Builder describe(EnvironmentRequest probe, Capabilities.Builder capabilities) {
    // A missing permission to list must show now, and not in the first conversation.
    List<SessionInfo> unused = find(probe.application());
    Supervisor supervisor = startUnshared(probe);
    try {
      return supervisor.describe(capabilities);
    } finally {
      supervisor.environment().destroy();
    }
  }

  /**
   * Names need not be unique, so two instances may both start a session for one conversation. Each
   * then looks again: the oldest is the conversation's, and the other's starter stops it unused.
   */
  Supervisor acquire(EnvironmentRequest request) {
    checkLifetime(request.spec());
    applications.add(request.application());
    if (!request.shareable()) {
      return startUnshared(request);
    }
    Set<String> dead = new HashSet<>();
    try {
      return attachOrStart(request, dead);
    } catch (SandboxException e) {
      if (e.reason() != Reason.LOST) {
        throw e;
      }
      // Another caller may have begun to set the session up, and then given up, which ends it.
      return attachOrStart(request, dead);
    }
  }

  private Supervisor attachOrStart(EnvironmentRequest request, Set<String> dead) {
    Optional<String> found = oldest(request, dead);
    while (found.isPresent() && dead.size() < MAX_DEAD) {
      try {
        return connect(found.get(), request);
      } catch (SandboxException e) {
        if (e.reason() != Reason.LOST) {
          throw e;
        }
        stop(found.get());
        dead.add(found.get());
        found = oldest(request, dead);
      }
    }
    String own = start(request);
    boolean kept = false;
    try {
      String chosen = oldest(request, dead).orElse(own);
      Supervisor supervisor = connect(chosen, request);
      kept = chosen.equals(own);
      return supervisor;
    } finally {
      if (!kept) {
        discard(own);
      }
    }
  }

  private Supervisor startUnshared(EnvironmentRequest request) {
    String session = start(request);
    try {
      return connect(session, request);
    } catch (RuntimeException e) {
      discard(session);
      throw e;
    }
  }

  private String start(EnvironmentRequest request) {
    long seconds = request.spec().lifetime().toSeconds() + LIFETIME_GRACE_SECONDS;
    return client.start(
        SessionInfo.name(request), (int) Math.min(seconds, LONGEST_LIFETIME.toSeconds()));
  }

  private Supervisor connect(String id, EnvironmentRequest request) {
    Session session = new Session(client, id);
    Supervisor supervisor = new SupervisorLauncher(session).connect(request, networkOpen);
    inUse.add(id);
    supervisor.environment().ended().thenRun(() -> inUse.remove(id));
    return supervisor;
  }

  private Optional<String> oldest(EnvironmentRequest request, Set<String> dead) {
    return find(request.application()).stream()
        .filter(info -> info.digest().equals(request.digest()))
        .filter(info -> !dead.contains(info.incarnation()))
        .min(Comparator.comparing(SessionInfo::startedAt).thenComparing(SessionInfo::incarnation))
        .map(SessionInfo::incarnation);
  }

  List<SessionInfo> list(String application) {
    applications.add(application);
    return find(application);
  }

  private List<SessionInfo> find(String application) {
    String prefix = SessionInfo.prefix(application);
    return client.list().stream()
        .flatMap(session -> SessionInfo.of(session, prefix).stream())
        .toList();
  }

  void stop(String session) {
    client.stop(session);
  }

  private void discard(String session) {
    try {
      stop(session);
    } catch (SandboxException e) {
      log.warn("The unused session {} is left to its lifetime: {}", session, e.getMessage());
    }
  }

  /** Each look costs a call, so one sweep takes a sample if there are very many sessions. */
  int sweep() {
    List<SessionInfo> others = new ArrayList<>();
    applications.forEach(application -> others.addAll(find(application)));
    others.removeIf(info -> inUse.contains(info.incarnation()));
    Collections.shuffle(others);
    int stopped = 0;
    for (SessionInfo info : others.subList(0, Math.min(MAX_SWEPT, others.size()))) {
      try {
        if (new SupervisorLauncher(new Session(client, info.incarnation())).hasEnded()) {
          client.stop(info.incarnation());
          stopped++;
        }
      } catch (ServiceFault | SandboxException e) {
        log.debug("The sweep passed over the session {}", info.incarnation(), e);
      }
    }
    return stopped;
  }

  @Override
  public void close() {
    client.close();
  }
}
