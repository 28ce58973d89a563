package dev.langchain4j.sandbox.samples.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.samples.page.ChartPage;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.Objects;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The web chatbot's server. It has no sign-in, so it listens on loopback only. */
public final class ChatServer implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(ChatServer.class);
  private static final Pattern CONVERSATION = Pattern.compile("/conversations/([^/]+)(/.*)");

  /** Each open page holds one. Past the limit, connections are closed and the page tries again. */
  private final ExecutorService threads =
      new ThreadPoolExecutor(0, 256, 1, TimeUnit.MINUTES, new SynchronousQueue<>());

  private final HttpServer server;
  private final SandboxRegistry sandboxes;
  private final Chatbot chatbot;
  private final String modelName;
  private final boolean scripted;
  private @Nullable ChartPage chartPage;

  /** Starts serving. Port 0 takes any that is free. */
  public ChatServer(SandboxRegistry sandboxes, StreamingChatModel model, int port)
      throws IOException {
    this.sandboxes = sandboxes;
    chatbot = new Chatbot(sandboxes, model);
    scripted = model instanceof TypedCodeModel;
    modelName = Objects.toString(model.defaultRequestParameters().modelName(), "");
    InetAddress loopback = InetAddress.getByAddress(new byte[] {127, 0, 0, 1});
    server = HttpServer.create(new InetSocketAddress(loopback, port), 0);
    server.setExecutor(threads);
    server.createContext("/", this::handle);
    server.start();
  }

  public URI address() {
    return URI.create("http://127.0.0.1:" + server.getAddress().getPort() + "/");
  }

  private void handle(HttpExchange http) throws IOException {
    Exchange exchange = new Exchange(http);
    try {
      exchange.requireOwnPage();
      route(exchange);
      exchange.finish(204, "");
    } catch (HttpError e) {
      exchange.finish(e.status, Objects.toString(e.getMessage()));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (RuntimeException e) {
      int status = e instanceof SandboxException failure ? statusOf(failure) : 500;
      if (status == 500) {
        log.warn("A request failed", e); // Its message can describe the host.
        exchange.finish(status, "That failed, and the server's log says why.");
      } else {
        exchange.finish(status, Objects.toString(e.getMessage()));
      }
    } finally {
      http.close();
    }
  }

  private static int statusOf(SandboxException failure) {
    return switch (failure.reason()) {
      case INVALID_PATH -> 400;
      case NOT_FOUND -> 404;
      case ALREADY_DECIDED -> 409;
      case TOO_LARGE, DISK_FULL -> 413;
      case NO_CAPACITY, BUSY -> 503;
      default -> 500;
    };
  }

  private void route(Exchange exchange) throws IOException, InterruptedException {
    Matcher below = CONVERSATION.matcher(exchange.path());
    if (below.matches()) {
      new ConversationRoutes(chatbot, chatbot.find(below.group(1)), this::chartPage, exchange)
          .serve(below.group(2));
      return;
    }
    if (exchange.method().equals("GET") && exchange.path().matches("/[a-z]+\\.js")) {
      exchange.send(200, "text/javascript", resource(exchange.path().substring(1)));
      return;
    }
    switch (exchange.method() + " " + exchange.path()) {
      case "GET /" -> exchange.send(200, "text/html", resource("index.html"));
      case "GET /style.css" -> exchange.send(200, "text/css", resource("style.css"));
      case "GET /settings" ->
          exchange.send(
              JsonNodeFactory.instance
                  .objectNode()
                  .put("scripted", scripted)
                  .put("model", modelName)
                  .put("maxUploadBytes", FileRoutes.MAX_UPLOAD_BYTES)
                  .put("maxAttachedBytes", Question.MAX_ATTACHED_BYTES));
      case "POST /conversations" -> exchange.send(201, "text/plain", chatbot.create().id);
      default -> throw new HttpError(404, "There is no such address.");
    }
  }

  /** Loaded for the first plotly chart, and tried again if that fails. */
  private synchronized ChartPage chartPage() {
    if (chartPage == null) {
      chartPage = ChartPage.load(sandboxes);
    }
    return chartPage;
  }

  private static String resource(String name) throws IOException {
    try (InputStream in = ChatServer.class.getResourceAsStream(name)) {
      if (in == null) {
        throw new HttpError(404, "There is no such address.");
      }
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }
}
