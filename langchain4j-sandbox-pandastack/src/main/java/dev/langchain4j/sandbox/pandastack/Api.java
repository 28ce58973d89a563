package dev.langchain4j.sandbox.pandastack;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.net.http.WebSocket;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeoutException;

/** The calls under {@code /v1/sandboxes}. No other class holds the key. */
final class Api {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Duration CALL_TIMEOUT = Duration.ofSeconds(15);
  private static final Duration RETRY_TIME = Duration.ofSeconds(5);

  /** A new microVM refuses commands until its SSH server is up. */
  private static final Duration EXEC_RETRY_TIME = Duration.ofSeconds(20);

  private final HttpClient http =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .connectTimeout(CALL_TIMEOUT)
          .build();
  private final String sandboxes;
  private final String key;

  Api(URI endpoint, String key) {
    this.sandboxes = endpoint.toString().replaceFirst("(/v1)?/*$", "") + "/v1/sandboxes";
    this.key = key;
  }

  /** Tries again only after a refusal, since any other failure may have left a microVM. */
  JsonNode create(Map<String, Object> body, Duration timeout) {
    return send(post("", body), timeout, RETRY_TIME, false).orElseThrow(this::noApi);
  }

  /** The whole workspace's. The server neither filters nor pages them. */
  JsonNode list() {
    JsonNode list = send(request(""), CALL_TIMEOUT, RETRY_TIME, true).orElseThrow(this::noApi);
    if (!list.isArray() && !list.isNull()) {
      throw noApi();
    }
    return list;
  }

  /** Empty if the microVM is gone. */
  Optional<JsonNode> get(String id) {
    return send(request("/" + id), CALL_TIMEOUT, RETRY_TIME, true);
  }

  void delete(String id) {
    send(request("/" + id).DELETE(), CALL_TIMEOUT, RETRY_TIME, true);
  }

  /** The command may run more than once. Empty if the microVM is gone. */
  Optional<JsonNode> exec(String id, String command) {
    HttpRequest.Builder request = post("/" + id + "/exec", Map.of("cmd", command));
    return send(request, CALL_TIMEOUT, EXEC_RETRY_TIME, true);
  }

  CompletableFuture<WebSocket> openTerminal(String id, WebSocket.Listener listener) {
    URI address = URI.create(sandboxes.replaceFirst("http", "ws") + "/" + id + "/exec/pty");
    return http.newWebSocketBuilder()
        .header("Authorization", "Bearer " + key)
        .connectTimeout(CALL_TIMEOUT)
        .buildAsync(address, listener);
  }

  private HttpRequest.Builder request(String path) {
    return HttpRequest.newBuilder(URI.create(sandboxes + path))
        .header("Authorization", "Bearer " + key);
  }

  private HttpRequest.Builder post(String path, Map<String, Object> body) {
    return request(path)
        .header("Content-Type", "application/json")
        .POST(BodyPublishers.ofString(JSON.valueToTree(body).toString()));
  }

  /** Empty for a 404. */
  private Optional<JsonNode> send(
      HttpRequest.Builder request, Duration timeout, Duration retryTime, boolean repeatable) {
    long deadline = System.nanoTime() + retryTime.toNanos();
    for (long backoff = 50; ; backoff = Math.min(2 * backoff, 1000)) {
      long pause = backoff + ThreadLocalRandom.current().nextLong(backoff);
      SandboxException failure;
      boolean retry = repeatable;
      var call = http.sendAsync(request.build(), BodyHandlers.ofString());
      try {
        HttpResponse<String> response = call.get(timeout.toMillis(), MILLISECONDS);
        int status = response.statusCode();
        if (status == 404 || status / 100 == 2) {
          return status == 404 ? Optional.empty() : Optional.of(JSON.readTree(response.body()));
        }
        // The server sends this header only when it has done nothing.
        Optional<String> wait = response.headers().firstValue("Retry-After");
        pause += 1000 * wait.filter(s -> s.matches("\\d{1,6}")).map(Long::parseLong).orElse(0L);
        failure = refusal(status, wait.isPresent(), response.body());
        retry = wait.isPresent() || (repeatable && status >= 500);
      } catch (JsonProcessingException e) {
        throw noApi();
      } catch (InterruptedException e) {
        throw cancelled(e);
      } catch (ExecutionException | TimeoutException e) {
        call.cancel(true);
        failure = new SandboxException(Reason.UNAVAILABLE, "Could not reach " + sandboxes, e);
      }
      if (!retry || System.nanoTime() + MILLISECONDS.toNanos(pause) - deadline > 0) {
        throw failure;
      }
      sleep(pause);
    }
  }

  private SandboxException refusal(int status, boolean saysWhenToRetry, String body) {
    // A proxy's error page may quote the request's headers.
    String said = body.replace(key, "(the key)").replaceAll("[\\s\\p{Cntrl}]+", " ").strip();
    String answer = " PandaStack answered %d: %.500s".formatted(status, said);
    if (status == 401) {
      return new SandboxException(Reason.UNAVAILABLE, "The API key was refused." + answer);
    }
    if (status == 429 && saysWhenToRetry) {
      return new SandboxException(Reason.BUSY, "The workspace is being throttled." + answer);
    }
    if (status == 402 || status == 429 || (status == 403 && said.contains("quota"))) {
      return new SandboxException(Reason.NO_CAPACITY, "The workspace is at its quota." + answer);
    }
    if (status == 507 || said.matches(".*(capacity|no available compute|pool exhausted).*")) {
      return new SandboxException(Reason.NO_CAPACITY, "The service has no room." + answer);
    }
    // A server with no catalogue reports a missing template as a failure to open its files.
    if (said.contains("template")) {
      return new SandboxException(Reason.BAD_IMAGE, "The template cannot be used." + answer);
    }
    return new SandboxException(Reason.UNAVAILABLE, "A call failed." + answer);
  }

  private SandboxException noApi() {
    return new SandboxException(
        Reason.UNAVAILABLE, sandboxes + " does not answer as PandaStack does. Check the endpoint");
  }

  static void sleep(long millis) {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException e) {
      throw cancelled(e);
    }
  }

  static SandboxException cancelled(InterruptedException cause) {
    Thread.currentThread().interrupt();
    return new SandboxException(Reason.CANCELLED, "The calling thread was interrupted", cause);
  }
}
