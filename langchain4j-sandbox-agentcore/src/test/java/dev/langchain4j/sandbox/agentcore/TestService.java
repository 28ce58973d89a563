package dev.langchain4j.sandbox.agentcore;

import static dev.langchain4j.sandbox.agentcore.ApiError.validate;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.langchain4j.sandbox.contract.Prerequisites;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;

/**
 * The Code Interpreter's five operations on loopback, with the paths, bounds and errors of the
 * service model {@code bedrock-agentcore-2024-02-28}. It runs the code that it is sent.
 */
final class TestService implements AutoCloseable {
  static final String INTERPRETER = "aws.codeinterpreter.v1";

  private static final byte[] LOOPBACK = {127, 0, 0, 1};
  private static final String ACCESS_KEY = "AKIDFORTESTSONLY";
  static final String REGION = "eu-central-1";
  static final StaticCredentialsProvider CREDENTIALS =
      StaticCredentialsProvider.create(AwsBasicCredentials.create(ACCESS_KEY, "dummy"));

  private static final String SESSION_HEADER = "x-amzn-code-interpreter-session-id";
  private static final Pattern ROUTE = Pattern.compile("/code-interpreters/([^/]+)/(.+)");
  private static final Pattern SIGNATURE =
      Pattern.compile(
          "AWS4-HMAC-SHA256 Credential=%s/\\d{8}/%s/bedrock-agentcore/aws4_request, ?SignedHeaders=\\S+, ?Signature=[0-9a-f]{64}"
              .formatted(ACCESS_KEY, REGION));

  /** A page may hold fewer than were asked for. */
  private static final int PAGE_SIZE = 2;

  /** How much of a body the faults and hooks see. */
  private static final int SEEN_BYTES = 64 << 10;

  static {
    // Without it, each answer waits 40 ms for an acknowledgement.
    System.setProperty("sun.net.httpserver.nodelay", "true");
  }

  final List<ServedSession> sessions = new CopyOnWriteArrayList<>();

  /** Sees each request's path and body before it is served. */
  volatile Consumer<String> beforeRequest;

  /** Turns a tool's result into those that are sent. */
  volatile UnaryOperator<List<ObjectNode>> results;

  /** The environment variables of new sessions. */
  final Map<String, String> environment = new ConcurrentHashMap<>();

  private final Quotas quotas = new Quotas();
  private final Set<String> stopTokens = ConcurrentHashMap.newKeySet();
  private final List<Fault> faults = new CopyOnWriteArrayList<>();
  private final Map<String, ServedSession> byToken = new ConcurrentHashMap<>();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final Path python = Prerequisites.python();
  private final Path root;
  private final HttpServer server;

  TestService() {
    behave();
    try {
      root = Files.createTempDirectory("agentcore").toRealPath();
      server = HttpServer.create(new InetSocketAddress(InetAddress.getByAddress(LOOPBACK), 0), 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    server.createContext("/", this::handle);
    server.setExecutor(threads);
    server.start();
  }

  URI endpoint() {
    return URI.create("http://127.0.0.1:" + server.getAddress().getPort());
  }

  AgentCoreRuntime.Builder runtime() {
    return runtimeAt(endpoint());
  }

  /** Everything is explicit, so that the SDK's chains are never asked. */
  static AgentCoreRuntime.Builder runtimeAt(URI endpoint) {
    return AgentCoreRuntime.builder()
        .endpoint(endpoint)
        .region(REGION)
        .credentialsProvider(CREDENTIALS);
  }

  Fault fail(Fault.Kind kind, String errorType, int times, Predicate<String> request) {
    Fault fault = new Fault(kind, errorType, times, request);
    faults.add(fault);
    return fault;
  }

  void behave() {
    faults.clear();
    environment.put("PATH", System.getenv("PATH"));
    environment.put("NODE_PATH", Machine.nodeModules().toString());
    beforeRequest = request -> {};
    results = UnaryOperator.identity();
  }

  List<ServedSession> ready() {
    return sessions.stream().filter(ServedSession::isReady).toList();
  }

  ServedSession add(String name, int timeoutSeconds) {
    ServedSession session = new ServedSession(name, timeoutSeconds, root, python, environment);
    sessions.add(session);
    return session;
  }

  private void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      byte[] body = exchange.getRequestBody().readAllBytes();
      String start = new String(body, 0, Math.min(body.length, SEEN_BYTES), UTF_8);
      String request = exchange.getRequestURI().getPath() + " " + start;
      try {
        // AWS would have sent these pages as one, so only the first counts against the quota.
        if (!(request.contains("/sessions/list ") && start.contains("nextToken"))) {
          quotas.takeCall(exchange.getRequestURI().getPath());
        }
        validate(body.length <= Quotas.PAYLOAD_BYTES, "The request is too large");
        beforeRequest.accept(request);
        Fault fault = faults.stream().filter(f -> f.strikes(request)).findFirst().orElse(null);
        if (fault != null && fault.kind == Fault.Kind.REFUSE) {
          throw fault.error;
        }
        ObjectNode answer = route(exchange, Json.MAPPER.readTree(body));
        if (fault != null) {
          misbehave(exchange, fault);
        } else if (exchange.getRequestURI().getPath().endsWith("/invoke")) {
          stream(exchange, results.apply(List.of(answer)).stream().map(Events::result));
        } else {
          send(exchange, 200, answer);
        }
      } catch (ApiError e) {
        exchange.getResponseHeaders().set("x-amzn-ErrorType", e.type);
        send(exchange, e.status(), e.body());
      }
    }
  }

  private static void misbehave(HttpExchange exchange, Fault fault) throws IOException {
    switch (fault.kind) {
      case STREAM_EXCEPTION -> stream(exchange, Stream.of(Events.exception(fault.error)));
      case STREAM_EVENT -> stream(exchange, Stream.of(Events.errorAsEvent(fault.error)));
      case CUT -> throw new IOException("The server closes the connection when a handler throws");
      default -> throw fault.error;
    }
  }

  private ObjectNode route(HttpExchange exchange, JsonNode body) throws IOException {
    String authorization = exchange.getRequestHeaders().getFirst("Authorization");
    if (!SIGNATURE.matcher(String.valueOf(authorization)).matches()) {
      throw new ApiError("AccessDeniedException", "The request is not signed as expected");
    }
    Matcher route = ROUTE.matcher(exchange.getRequestURI().getPath());
    if (!route.matches() || !route.group(1).equals(INTERPRETER)) {
      throw new ApiError("ResourceNotFoundException", "There is no such code interpreter");
    }
    String inQuery = String.valueOf(exchange.getRequestURI().getQuery()).replace("sessionId=", "");
    return switch (exchange.getRequestMethod() + " " + route.group(2)) {
      case "PUT sessions/start" -> start(body);
      case "PUT sessions/stop" -> stop(session(inQuery), clientToken(body));
      case "GET sessions/get" ->
          summary(session(inQuery)).put("sessionTimeoutSeconds", session(inQuery).timeoutSeconds);
      case "POST sessions/list" -> list(body);
      case "POST tools/invoke" ->
          session(exchange.getRequestHeaders().getFirst(SESSION_HEADER))
              .invoke(body.path("name").asText(), body.path("arguments"));
      default -> throw new ApiError("ResourceNotFoundException", "There is no such operation");
    };
  }

  private ServedSession session(String id) {
    validate(id != null && id.matches("[0-9a-zA-Z]{1,40}"), "Bad sessionId");
    return sessions.stream()
        .filter(session -> session.id.equals(id))
        .findFirst()
        .orElseThrow(() -> new ApiError("ResourceNotFoundException", "There is no session " + id));
  }

  /** The model's bounds allow a lifetime under 60 s, and an earlier edition's text does not. */
  private ObjectNode start(JsonNode body) {
    String name = body.path("name").asText("unnamed");
    int seconds = body.path("sessionTimeoutSeconds").asInt(900);
    validate(!name.isEmpty() && name.length() <= 100, "name must have 1 to 100 characters");
    validate(seconds >= 60 && seconds <= 28_800, "sessionTimeoutSeconds must be 60 to 28800");
    String token = clientToken(body);
    if (!byToken.containsKey(token) && ready().size() >= Quotas.SESSIONS) {
      throw new ApiError("ServiceQuotaExceededException", "The account has too many sessions");
    }
    return byToken.computeIfAbsent(token, unused -> add(name, seconds)).describe(INTERPRETER);
  }

  private static String clientToken(JsonNode body) {
    String token = body.path("clientToken").asText(UUID.randomUUID().toString());
    validate(token.matches("(?=.{33,256}$)[a-zA-Z0-9](-*[a-zA-Z0-9])*"), "Bad clientToken");
    return token;
  }

  private ObjectNode stop(ServedSession session, String token) {
    if (!session.isReady() && !stopTokens.contains(token)) {
      throw new ApiError("ConflictException", "The session has ended already");
    }
    stopTokens.add(token);
    session.terminate();
    ObjectNode answer = session.describe(INTERPRETER).without("createdAt");
    return answer.put("lastUpdatedAt", Instant.now().toString());
  }

  private static ObjectNode summary(ServedSession session) {
    return session
        .describe(INTERPRETER)
        .put("name", session.name)
        .put("status", session.isReady() ? "READY" : "TERMINATED");
  }

  private ObjectNode list(JsonNode body) {
    int asked = body.path("maxResults").asInt(10);
    validate(asked >= 1 && asked <= 100, "maxResults must be 1 to 100");
    validate(body.path("status").asText("READY").matches("READY|TERMINATED"), "Bad status");
    validate(body.path("nextToken").asText("0").matches("\\d+"), "Bad nextToken");
    ObjectNode page = Json.object();
    ArrayNode items = page.putArray("items");
    int next = body.path("nextToken").asInt(0);
    while (next < sessions.size() && items.size() < Math.min(asked, PAGE_SIZE)) {
      ObjectNode summary = summary(sessions.get(next++));
      if (!body.has("status") || body.get("status").equals(summary.get("status"))) {
        items.add(summary);
      }
    }
    return next < sessions.size() ? page.put("nextToken", Integer.toString(next)) : page;
  }

  private static void send(HttpExchange exchange, int status, JsonNode body) throws IOException {
    byte[] bytes = Json.bytes(body);
    exchange.getResponseHeaders().set("Content-Type", "application/json");
    exchange.sendResponseHeaders(status, bytes.length);
    exchange.getResponseBody().write(bytes);
  }

  private static void stream(HttpExchange exchange, Stream<byte[]> events) throws IOException {
    exchange.getResponseHeaders().set("Content-Type", "application/vnd.amazon.eventstream");
    exchange
        .getResponseHeaders()
        .set(SESSION_HEADER, exchange.getRequestHeaders().getFirst(SESSION_HEADER));
    exchange.sendResponseHeaders(200, 0);
    for (byte[] event : (Iterable<byte[]>) events::iterator) {
      exchange.getResponseBody().write(event);
    }
  }

  @Override
  public void close() {
    sessions.forEach(ServedSession::terminate);
    server.stop(0);
    threads.shutdownNow();
    // A process that is being killed may still add a file.
    await().ignoreExceptions().until(this::deleteFiles);
  }

  private boolean deleteFiles() throws IOException {
    try (Stream<Path> files = Files.walk(root)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    }
    return true;
  }
}
