package dev.langchain4j.sandbox.internal.protocol;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.sandbox.NetworkPolicy;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.spi.Connection;
import dev.langchain4j.sandbox.spi.Service;
import java.net.ProtocolException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** The connections to services that are open on one channel. */
final class ServiceStreams {
  /** The supervisor keeps 32 open. The rest is for those that it closed and we still serve. */
  private static final int MAX_OPEN = 64;

  private final Outbox outbox;
  private final Map<String, ServiceStream> open = new ConcurrentHashMap<>();
  private volatile Consumer<Connection> acceptor = Connection::close;
  private volatile boolean ended;

  ServiceStreams(Outbox outbox) {
    this.outbox = outbox;
  }

  /** Adds what the supervisor must know before it starts a worker, which inherits the addresses. */
  static void describe(SandboxSpec spec, ObjectNode start) {
    name(Service.of(spec), start);
    List<String> hosts = spec.network().map(NetworkPolicy::hosts).orElse(List.of());
    ArrayNode direct = start.putArray("direct");
    for (String own : List.of("localhost", "127.0.0.1")) {
      if (hosts.stream().noneMatch(host -> host.equals(own) || host.startsWith(own + ":"))) {
        direct.add(own);
      }
    }
  }

  private static ObjectNode name(Set<Service> services, ObjectNode header) {
    ArrayNode names = header.putArray("services");
    services.forEach(service -> names.add(Text.lowerCase(service)));
    return header;
  }

  void offer(Set<Service> services, Consumer<Connection> acceptor) {
    this.acceptor = acceptor;
    outbox.send(new Frame(name(services, ServiceStream.header("", "offer"))));
  }

  /** Called by the thread that reads the channel. */
  void deliver(Frame frame) throws ProtocolException {
    String step = frame.header.path("step").asText();
    ServiceStream stream = open.get(frame.id());
    if (step.equals("open")) {
      if (stream != null || frame.id().length() > 20) {
        throw new ProtocolException("it opened a stream with a bad id");
      }
      accept(frame.id(), TaskFrames.constant(Service.class, frame.header.path("service").asText()));
    } else if (stream != null) {
      switch (step) {
        case "data" -> stream.receive(frame.body);
        case "credit" -> stream.credit(frame.header.path("bytes").asInt());
        default -> stream.end();
      }
    }
  }

  private void accept(String id, Service service) {
    ServiceStream stream = new ServiceStream(id, service, outbox, () -> open.remove(id));
    open.put(id, stream);
    if (ended || open.size() > MAX_OPEN) {
      stream.close();
    } else {
      acceptor.accept(stream);
    }
  }

  void channelEnded() {
    ended = true;
    open.values().forEach(ServiceStream::end);
  }
}
