package dev.langchain4j.sandbox.docker;

import static java.util.Objects.requireNonNullElse;

import com.github.dockerjava.api.model.Event;
import com.github.dockerjava.api.model.EventActor;
import dev.langchain4j.sandbox.SandboxException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Says why a container's streams ended, in words for a model. The container removes itself, so the
 * answer comes from the engine's recent events.
 */
final class ExitCause {
  /** Containers often end when their host is overloaded, and the engine is slow then too. */
  private static final Duration ANSWER_TIMEOUT = Duration.ofSeconds(5);

  /** Counted from the answer. No event comes if only the connection was lost, so it is short. */
  private static final Duration EVENT_TIMEOUT = Duration.ofSeconds(1);

  /** An earlier kill for memory was a worker's, which the sandbox survived. */
  private static final long SAME_MOMENT_NANOS = Duration.ofSeconds(2).toNanos();

  /** The exit status after SIGKILL. */
  private static final String KILLED = "137";

  private final CompletableFuture<String> cause = new CompletableFuture<>();
  private long outOfMemoryAt;

  private ExitCause() {}

  static String of(Engine engine, String container) {
    ExitCause events = new ExitCause();
    String action = "list a container's events";
    try (ResponseStream<Event> unused =
        engine.open(
            action,
            Deadline.after(ANSWER_TIMEOUT),
            events::read,
            (client, response) ->
                client
                    .eventsCmd()
                    .withSince("1")
                    .withContainerFilter(container)
                    .withEventFilter("oom", "kill", "die")
                    .exec(response))) {
      return Engine.waitFor(events.cause, action, Deadline.after(EVENT_TIMEOUT));
    } catch (SandboxException e) {
      return "the connection to its container was lost";
    }
  }

  private void read(Event event) {
    long time = requireNonNullElse(event.getTimeNano(), 0L);
    switch (String.valueOf(event.getAction())) {
      case "oom" -> outOfMemoryAt = time;
      case "kill" -> cause.complete("its container was stopped from outside");
      default ->
          cause.complete(
              outOfMemoryAt > 0 && time - outOfMemoryAt < SAME_MOMENT_NANOS
                  ? "its container ran out of memory"
                  : byExitStatus(event));
    }
  }

  /** Podman has no event for a kill for memory or for a forced removal. */
  private static String byExitStatus(Event death) {
    EventActor container = death.getActor();
    Map<String, String> attributes = container == null ? null : container.getAttributes();
    return attributes != null && KILLED.equals(attributes.get("exitCode"))
        ? "its container was killed, from outside or for lack of memory"
        : "its container ended";
  }
}
