package dev.langchain4j.sandbox.contract;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/** A web server on the JVM's loopback that records what it is asked. */
public final class LocalServer implements AutoCloseable {
  /** Each request's path, and its Authorization header or null. */
  final List<String> requests = new CopyOnWriteArrayList<>();

  /** In PEM, for a server that has one. */
  final String certificate;

  private final HttpServer server;
  private final Map<String, HttpHandler> routes = new ConcurrentHashMap<>();
  private final ExecutorService threads = Executors.newCachedThreadPool();

  private LocalServer(HttpServer server, String certificate) throws IOException {
    this.server = server;
    this.certificate = certificate;
    server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 200);
    server.setExecutor(threads);
    server.createContext(
        "/",
        exchange -> {
          String path = exchange.getRequestURI().getPath();
          requests.add(path + " " + exchange.getRequestHeaders().getFirst("Authorization"));
          routes
              .getOrDefault(path, unknown -> unknown.sendResponseHeaders(404, -1))
              .handle(exchange);
          exchange.close();
        });
    server.start();
  }

  public static LocalServer http() throws IOException {
    return new LocalServer(HttpServer.create(), "");
  }

  static LocalServer https(Path folder) throws Exception {
    Path file = folder.resolve("server.p12");
    char[] password = "password".toCharArray();
    ProcessBuilder keytool =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "keytool").toString(),
            "-genkeypair",
            "-alias",
            "server",
            "-keyalg",
            "EC",
            "-dname",
            "CN=test",
            "-ext",
            "san=ip:127.0.0.1",
            "-storepass",
            "password",
            "-keystore",
            file.toString());
    keytool.start().waitFor();
    KeyStore store = KeyStore.getInstance(file.toFile(), password);
    KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
    keys.init(store, password);
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(keys.getKeyManagers(), null, null);
    HttpsServer server = HttpsServer.create();
    server.setHttpsConfigurator(new HttpsConfigurator(tls));
    String encoded =
        Base64.getMimeEncoder().encodeToString(store.getCertificate("server").getEncoded());
    return new LocalServer(
        server, "-----BEGIN CERTIFICATE-----\n" + encoded + "\n-----END CERTIFICATE-----\n");
  }

  int port() {
    return server.getAddress().getPort();
  }

  public String host() {
    return "127.0.0.1:" + port();
  }

  public String url(String path) {
    return (certificate.isEmpty() ? "http://" : "https://") + host() + path;
  }

  void on(String path, HttpHandler handler) {
    routes.put(path, handler);
  }

  void serve(String path, String type, String text) {
    on(path, exchange -> send(exchange, type, text.getBytes(UTF_8)));
  }

  public void serve(String path, byte[] body) {
    on(path, exchange -> send(exchange, "application/octet-stream", body));
  }

  void redirect(String path, String location) {
    on(
        path,
        exchange -> {
          exchange.getResponseHeaders().set("Location", location);
          exchange.sendResponseHeaders(302, -1);
        });
  }

  static void send(HttpExchange exchange, String type, byte[] body) throws IOException {
    exchange.getResponseHeaders().set("Content-Type", type);
    exchange.sendResponseHeaders(200, body.length);
    exchange.getResponseBody().write(body);
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }
}
