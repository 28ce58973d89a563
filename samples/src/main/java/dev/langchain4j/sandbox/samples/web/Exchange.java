package dev.langchain4j.sandbox.samples.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import dev.langchain4j.sandbox.samples.page.ChartPage;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.List;
import java.util.Objects;

/** One request and its response, with the checks and the headers that every one needs. */
final class Exchange {
  static final String ANY_FILE = "application/octet-stream";

  private static final String PAGE_POLICY =
      "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self';"
          + " frame-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
          + " require-trusted-types-for 'script'; trusted-types answer";

  /** After {@code sandbox}: no requests and no origin, even if it is opened in a tab of its own. */
  private static final String FRAME_POLICY =
      "; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'";

  private static final String INERT_POLICY = "sandbox" + FRAME_POLICY;

  private final HttpExchange http;
  private final Headers headers;

  Exchange(HttpExchange http) {
    this.http = http;
    headers = http.getResponseHeaders();
    headers.set("Content-Security-Policy", PAGE_POLICY);
    headers.set("X-Content-Type-Options", "nosniff");
    headers.set("Cross-Origin-Resource-Policy", "same-origin");
    headers.set("Referrer-Policy", "no-referrer"); // Addresses hold the conversation's id.
    headers.set("Cache-Control", "no-store");
  }

  /**
   * Any site that the user visits can send requests to loopback, or point a name of its own at it.
   * The first shows in Origin, and the second in Host.
   */
  void requireOwnPage() {
    int port = http.getLocalAddress().getPort();
    String host = Objects.toString(http.getRequestHeaders().getFirst("Host"));
    if (!List.of("127.0.0.1:" + port, "localhost:" + port).contains(host)) {
      throw new HttpError(403, "This server answers only as http://127.0.0.1:" + port);
    }
    String origin = http.getRequestHeaders().getFirst("Origin");
    if (origin == null ? !method().equals("GET") : !origin.equals("http://" + host)) {
      throw new HttpError(403, "Only the chatbot's own page may send this request.");
    }
  }

  String method() {
    return http.getRequestMethod();
  }

  String path() {
    return http.getRequestURI().getPath();
  }

  String parameter(String name) {
    for (String pair : Objects.toString(http.getRequestURI().getRawQuery(), "").split("&", -1)) {
      if (pair.startsWith(name + "=")) {
        return URLDecoder.decode(pair.substring(name.length() + 1), UTF_8);
      }
    }
    throw new HttpError(400, "The parameter " + name + " is missing.");
  }

  int number(String name) {
    String digits = parameter(name);
    if (!digits.matches("[0-9]{1,9}")) {
      throw new HttpError(400, "The parameter " + name + " must be a number.");
    }
    return Integer.parseInt(digits);
  }

  /** The server reads no more than the declared length, so checking that bounds the stream. */
  InputStream body(int maxBytes) {
    String length = http.getRequestHeaders().getFirst("Content-Length");
    if (length == null || http.getRequestHeaders().containsKey("Transfer-Encoding")) {
      throw new HttpError(411, "The request needs a Content-Length.");
    }
    if (Long.parseLong(length) > maxBytes) {
      throw new HttpError(413, "That is over the limit of " + maxBytes + " bytes. Send less.");
    }
    return http.getRequestBody();
  }

  void send(int status, String type, String text) throws IOException {
    byte[] bytes = text.getBytes(UTF_8);
    headers.set("Content-Type", type + "; charset=utf-8");
    http.sendResponseHeaders(status, bytes.length == 0 ? -1 : bytes.length);
    http.getResponseBody().write(bytes);
  }

  void send(JsonNode json) throws IOException {
    send(200, "application/json", json.toString());
  }

  void sendFrame(String untrustedHtml) throws IOException {
    headers.set("Content-Security-Policy", INERT_POLICY);
    send(200, "text/html", untrustedHtml);
  }

  void sendChart(ChartPage page, String untrustedFigure) throws IOException {
    headers.set(
        "Content-Security-Policy",
        "sandbox allow-scripts; script-src " + page.scriptSources() + FRAME_POLICY);
    send(200, "text/html", page.html(untrustedFigure));
  }

  /**
   * A download, which a browser saves and never opens as a page, whatever it holds. The answer
   * begins with the first write, so a failure before that can still be told.
   */
  OutputStream attachment(String name, String type, long size) throws IOException {
    String encoded = URLEncoder.encode(name, UTF_8).replace("+", "%20").replace("*", "%2A");
    OutputStream body =
        new OutputStream() {
          @Override
          public void write(byte[] bytes, int offset, int length) throws IOException {
            if (http.getResponseCode() == -1) {
              headers.set("Content-Security-Policy", INERT_POLICY);
              headers.set("Content-Type", type);
              headers.set("Content-Disposition", "attachment; filename*=UTF-8''" + encoded);
              http.sendResponseHeaders(200, size == 0 ? -1 : size);
            }
            if (length > 0) {
              http.getResponseBody().write(bytes, offset, length);
            }
          }

          @Override
          public void write(int oneByte) throws IOException {
            write(new byte[] {(byte) oneByte});
          }
        };
    if (size == 0) {
      body.write(new byte[0]);
    }
    return body;
  }

  void attach(String name, String text) throws IOException {
    byte[] bytes = text.getBytes(UTF_8);
    attachment(name, ANY_FILE, bytes.length).write(bytes);
  }

  /** Answers with a status and a sentence, unless an answer has begun. */
  void finish(int status, String message) throws IOException {
    if (http.getResponseCode() == -1) {
      headers.set("Content-Security-Policy", INERT_POLICY); // A frame may show it.
      send(status, "text/plain", message);
    }
  }
}
