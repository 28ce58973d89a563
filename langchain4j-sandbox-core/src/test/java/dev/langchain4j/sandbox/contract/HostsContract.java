package dev.langchain4j.sandbox.contract;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.NetworkPolicy;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.journal.JournalEntry;
import dev.langchain4j.service.tool.ToolProviderRequest;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The part of {@link ServicesContract} that is about allowed hosts. */
public abstract class HostsContract extends ContractFixture {
  LocalServer server;
  LocalServer other;

  HostsContract() {}

  @BeforeEach
  void startServers() throws IOException {
    server = LocalServer.http();
    other = LocalServer.http();
  }

  @AfterEach
  void stopServers() {
    server.close();
    other.close();
  }

  static String fetch(String url) {
    return "import urllib.request\nurllib.request.urlopen('%s').read()".formatted(url);
  }

  List<String> journal(JournalEntry.Kind kind) {
    return sandbox.journal().entries().stream()
        .filter(entry -> entry.kind() == kind)
        .map(entry -> entry.subject() + " " + entry.detail())
        .toList();
  }

  String description(CodeInterpreter described) {
    return described
        .toolProvider()
        .provideTools(
            ToolProviderRequest.builder()
                .invocationContext(contextOf(conversation.value()))
                .userMessage(UserMessage.from("Hello"))
                .build())
        .aiServiceTools()
        .get(0)
        .toolSpecification()
        .description();
  }

  /** Sends the start of a file, gives a permit, and sends no more until the server closes. */
  Semaphore stall(String path) {
    Semaphore begun = new Semaphore(0);
    server.on(
        path,
        exchange -> {
          exchange.sendResponseHeaders(200, 1 << 20);
          exchange.getResponseBody().write(new byte[1000]);
          exchange.getResponseBody().flush();
          begun.release();
          try {
            new Semaphore(0).acquire();
          } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
          }
        });
    return begun;
  }

  /** Once the cell is stuck, moves a file both ways and then stops the cell. */
  void assertResponsive(Semaphore stuck, CompletableFuture<Execution> cell) throws Exception {
    assertThat(stuck.tryAcquire(60, SECONDS)).isTrue();
    sandbox.files().write("meanwhile.bin", new byte[3 << 20]);
    assertThat(sandbox.files().read("meanwhile.bin")).hasSize(3 << 20);
    assertThat(cell).isNotDone();
    assertThat(sandbox.interrupt()).isTrue();
    assertThat(cell.get().status()).isEqualTo(Execution.Status.INTERRUPTED);
  }

  @Test
  void should_reach_allowed_hosts_with_urllib_requests_and_curl(@TempDir Path folder)
      throws Exception {
    try (LocalServer secure = LocalServer.https(folder)) {
      use(SandboxSpec.builder().network(NetworkPolicy.allow(server.host(), secure.host())));
      sandbox.files().write("ca.pem", secure.certificate.getBytes(StandardCharsets.UTF_8));
      for (LocalServer host : List.of(server, secure)) {
        host.serve("/a", "text/plain", "hello");
        String code =
            """
            import ssl, subprocess, urllib.request
            from pip._vendor import requests
            url = '%s'
            print(urllib.request.urlopen(url, context=ssl.create_default_context(cafile='ca.pem')).read().decode())
            print(requests.get(url, verify='ca.pem').text)
            print(subprocess.getoutput('curl -sS --cacert ca.pem ' + url))
            """;
        assertThat(sandbox.run(code.formatted(host.url("/a"))).orThrow().stdout())
            .isEqualTo("hello\n".repeat(3));
      }
      assertThat(journal(JournalEntry.Kind.NETWORK))
          .hasSize(6)
          .containsOnly(server.host() + " allowed", secure.host() + " allowed");
      assertThat(description(interpreter)).contains("Only these hosts", server.host());
      assertThat(
              sandbox.run("ssl.create_default_context().cert_store_stats()['x509_ca'] > 0").text())
          .as("public authorities are trusted")
          .isEqualTo("True");
    }
  }

  @Test
  @Tag(Tiers.TRANSPORT)
  void should_carry_large_bodies_both_ways_on_more_connections_than_are_open_at_once() {
    use(SandboxSpec.builder().network(NetworkPolicy.allow(server.host())));
    server.on(
        "/echo",
        exchange -> LocalServer.send(exchange, "a/b", exchange.getRequestBody().readAllBytes()));
    String code =
        """
        import os, urllib.request
        from concurrent.futures import ThreadPoolExecutor
        def echo(size):
            data = os.urandom(size)
            return urllib.request.urlopen('%s', data).read() == data
        sum(ThreadPoolExecutor(48).map(echo, [5_000_000] + [300_000] * 79))
        """;
    assertThat(python(code.formatted(server.url("/echo"))).text()).isEqualTo("80");
  }

  @Test
  void should_refuse_an_unlisted_host_and_a_redirect_to_it() {
    use(SandboxSpec.builder().network(NetworkPolicy.allow(server.host())));
    server.redirect("/away", other.url("/a"));
    String refusal =
        "The host " + other.host() + " is not allowed. Allowed hosts: " + server.host();

    for (String url : List.of(other.url("/a"), server.url("/away"), "https://" + other.host())) {
      assertThat(python(fetch(url)).text()).contains("403", "[" + refusal);
    }
    String direct = "import socket\nsocket.create_connection(('127.0.0.1', %d), 2)";
    assertThat(python(direct.formatted(other.port())).text()).contains("ConnectionRefusedError");

    assertThat(other.requests).isEmpty();
    assertThat(journal(JournalEntry.Kind.NETWORK)).contains(other.host() + " refused: " + refusal);
  }

  @Test
  void should_refuse_a_listed_name_that_resolves_to_a_private_address() {
    use(SandboxSpec.builder().network(NetworkPolicy.allow("localhost:" + server.port())));

    assertThat(python(fetch("http://localhost:" + server.port())).text())
        .contains("resolves to a private address");
    assertThat(server.requests).isEmpty();
  }

  @Test
  void should_tunnel_https_through_the_jvms_proxy(@TempDir Path folder) throws Exception {
    try (LocalServer secure = LocalServer.https(folder);
        LocalProxy proxy = new LocalProxy(secure)) {
      use(SandboxSpec.builder().network(NetworkPolicy.allow(secure.host())));
      sandbox.files().write("ca.pem", secure.certificate.getBytes(StandardCharsets.UTF_8));
      secure.serve("/a", "text/plain", "hello");

      assertThat(shell("curl -sS --cacert ca.pem " + secure.url("/a")).text()).startsWith("hello");
      assertThat(proxy.requests).containsExactly("CONNECT " + secure.host());
    }
  }

  @Test
  void should_send_plain_http_through_a_proxy_that_wants_a_password() throws Exception {
    use(SandboxSpec.builder().network(NetworkPolicy.allow(server.host())));
    server.on(
        "/echo",
        exchange -> LocalServer.send(exchange, "a/b", exchange.getRequestBody().readAllBytes()));
    String post = "curl -sS -d hello " + server.url("/echo");
    try (LocalProxy proxy = new LocalProxy(server)) {
      proxy.requirePassword("pass");
      proxy.logIn("wrong");
      assertThat(shell(post).text()).contains("the application's proxy did not connect");
      assertThat(server.requests).isEmpty();

      proxy.logIn("pass");
      assertThat(shell(post).text()).isEqualTo("hello");
      assertThat(shell(post + " -X TRACE").text()).contains("TRACE cannot be sent");
      assertThat(shell(post + " -H 'Transfer-Encoding: chunked'").text()).contains("Use HTTPS");
      assertThat(proxy.requests).containsExactly("POST " + server.url("/echo"));
    }
  }

  @Test
  void should_give_the_jvms_proxy_only_the_request_that_was_checked() throws Exception {
    use(SandboxSpec.builder().network(NetworkPolicy.allow(server.host())));
    server.serve("/a", "text/plain", "hello");
    String pipelined =
        """
        import os, socket
        link = socket.create_connection(('127.0.0.1', int(os.environ['http_proxy'].split(':')[-1])))
        link.sendall(b'POST %s HTTP/1.1\\r\\nContent-Length: 2\\r\\n\\r\\nhiGET %s HTTP/1.1\\r\\n\\r\\n')
        link.makefile().read()
        """;
    try (LocalProxy proxy = new LocalProxy(server)) {
      assertThat(python(pipelined.formatted(server.url("/a"), other.url("/a"))).text())
          .contains("hello");
      assertThat(proxy.bodies).hasToString("hi");
    }
  }

  @Test
  void should_bound_bytes_and_connections() {
    use(
        SandboxSpec.builder()
            .network(
                NetworkPolicy.allow(server.host()).withMaxBytes(100_000).withMaxConnections(2)));
    server.serve("/big", new byte[1 << 20]);

    assertThat(python(fetch(server.url("/big"))).text()).contains("IncompleteRead", "of traffic");
    assertThat(python(fetch(server.url("/big"))).text()).contains("429", "of traffic");
    assertThat(python(fetch(server.url("/big"))).text()).contains("limit of 2 connections");
    assertThat(server.requests).hasSize(1);
  }

  @Test
  void should_cancel_time_out_and_move_files_during_a_slow_download() throws Exception {
    use(SandboxSpec.builder().network(NetworkPolicy.allow(server.host())));
    Cell download = Cell.python("kept = 1\n" + fetch(server.url("/slow")));

    assertResponsive(stall("/slow"), inBackground(() -> sandbox.run(download)));
    assertThat(sandbox.run(download.withTimeout(Duration.ofMillis(400))).status())
        .isEqualTo(Execution.Status.TIMED_OUT);
    assertThat(sandbox.run("kept").text()).isEqualTo("1");
  }

  @Test
  void should_refuse_an_open_network_that_the_runtime_lacks() {
    SandboxSpec open = SandboxSpec.builder().network(NetworkPolicy.open()).build();

    assertThat(failure(Reason.UNSUPPORTED, () -> sandboxes.open(open).close()))
        .contains("NetworkPolicy.open()");
  }
}
