package dev.langchain4j.sandbox.internal.adapter;

import dev.langchain4j.observability.api.event.AiServiceCancelledEvent;
import dev.langchain4j.observability.api.event.AiServiceCompletedEvent;
import dev.langchain4j.observability.api.event.AiServiceErrorEvent;
import dev.langchain4j.observability.api.event.AiServiceEvent;
import dev.langchain4j.observability.api.listener.AiServiceListener;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Hears one kind of event of an AI Service call. */
record InvocationListener<E extends AiServiceEvent>(
    Class<E> getEventClass, Consumer<? super E> action) implements AiServiceListener<E> {

  /** A listener for each way in which a call can end. */
  static List<AiServiceListener<?>> forEveryEnd(Consumer<AiServiceEvent> action) {
    List<AiServiceListener<?>> listeners = new ArrayList<>();
    listeners.add(new InvocationListener<>(AiServiceCompletedEvent.class, action));
    listeners.add(new InvocationListener<>(AiServiceErrorEvent.class, action));
    try {
      listeners.add(new InvocationListener<>(AiServiceCancelledEvent.class, action));
    } catch (NoClassDefFoundError ignored) {
      // Older releases of LangChain4j have no such event, and a cancelled run then idles out.
    }
    return List.copyOf(listeners);
  }

  @Override
  public void onEvent(E event) {
    action.accept(event);
  }
}
