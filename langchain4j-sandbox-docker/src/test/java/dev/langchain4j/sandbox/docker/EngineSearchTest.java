package dev.langchain4j.sandbox.docker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.commons.codec.digest.DigestUtils.sha256Hex;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Every address here is a socket that the test made, or a path in its own folder. */
class EngineSearchTest {
  @TempDir Path home;
  private final List<Closeable> servers = new ArrayList<>();
  private final Map<String, String> variables = new HashMap<>();
  private final List<String> usual = new ArrayList<>();
  private Duration patience = Duration.ofSeconds(30);

  @AfterEach
  void stopServers() throws IOException {
    for (Closeable server : servers) {
      server.close();
    }
  }

  @Test
  void should_prefer_docker_host_to_the_context_and_the_usual_places() throws IOException {
    selectContext("other", engine("context"));
    usual.add(engine("usual"));
    variables.put("DOCKER_HOST", engine("named"));

    assertThat(find().address().getPath()).endsWith("named");
  }

  @Test
  void should_prefer_the_current_context_to_the_usual_places() throws IOException {
    selectContext("colima", engine("with space"));
    usual.add(engine("usual"));

    assertThat(find().address().getPath()).endsWith("with space");
  }

  @Test
  void should_go_on_past_a_stopped_local_context_and_absent_sockets() throws IOException {
    selectContext("desktop", absent("stopped"));
    usual.addAll(List.of(absent("first"), engine("second")));

    assertThat(find().address().getPath()).endsWith("second");
  }

  @Test
  void should_not_replace_an_engine_that_the_user_named() throws IOException {
    usual.add(engine("usual"));
    variables.put("DOCKER_CONTEXT", "typo");
    assertThat(failure()).contains("\"typo\": it does not exist");

    variables.put("DOCKER_HOST", absent("named"));
    assertThat(failure()).contains("named (DOCKER_HOST): there is no such socket");
  }

  @Test
  void should_list_each_place_and_why_it_failed() throws IOException {
    listen("dead").close();
    usual.addAll(List.of(absent("first"), absent("dead"), engine("old", "1.24", "1.12")));

    assertThat(failure())
        .contains("DOCKER_HOST: not set", "first (a usual place): there is no such socket")
        .containsPattern("dead \\(a usual place\\): .*refused")
        .contains("its API version is 1.24", "Start Docker");
  }

  @Test
  void should_not_wait_for_a_named_pipe_that_is_absent() throws IOException {
    usual.addAll(List.of("npipe://" + home.resolve("first"), "npipe://" + home.resolve("second")));
    assertThat(failure()).contains("first (a usual place): there is no such pipe");

    usual.add(engine("third"));
    assertThat(find().address().getPath()).endsWith("third");
  }

  @Test
  @Timeout(30)
  void should_give_up_on_a_socket_that_never_answers() throws IOException {
    listen("silent");
    usual.add(absent("silent"));
    patience = Duration.ofMillis(300);

    assertThat(failure()).contains("silent (a usual place): no answer within 300 ms");
  }

  @ParameterizedTest
  @CsvSource({"1.41, 1.12, 1.41", "1.52, 1.44, 1.44", "1.60, 1.50, 1.50"})
  void should_agree_on_a_version_that_the_engine_speaks(String newest, String oldest, String agreed)
      throws IOException {
    usual.add(engine("engine", newest, oldest));

    assertThat(find().version().getVersion()).isEqualTo(agreed);
  }

  @Test
  void should_use_a_contexts_certificates() throws Exception {
    ServerSocket server =
        tlsEngine(home.resolve(".docker/contexts/tls/" + sha256Hex("far") + "/docker"));
    selectContext("far", "tcp://127.0.0.1:" + server.getLocalPort());

    assertThat(find().tls()).isNotNull();
  }

  @Test
  void should_refuse_an_engine_with_another_certificate() throws Exception {
    TestCertificates.write(home.resolve("mine"));
    variables.putAll(
        TestCertificates.variables(tlsEngine(home.resolve("its")), home.resolve("mine")));

    assertThat(failure()).contains("certification path");
  }

  @Test
  void should_not_drop_tls_when_a_file_is_missing() throws Exception {
    variables.putAll(TestCertificates.variables(tlsEngine(home), home));
    Files.delete(home.resolve("key.pem"));

    assertThat(failure()).contains("TLS needs the file", "key.pem");
  }

  @Test
  void should_say_what_to_do_about_ssh() {
    assertThatThrownBy(() -> Endpoint.parse("ssh://user@example.invalid", null))
        .hasMessageContaining("ssh -L");
  }

  @Test
  void should_know_the_usual_places_without_touching_them() {
    assertThat(UserSettings.of(Map.of("XDG_RUNTIME_DIR", "/session"), home, "Linux").usualEngines())
        .contains(
            "unix:///session/docker.sock",
            "unix:///session/podman/podman.sock",
            "unix://" + home + "/.docker/run/docker.sock",
            "unix://" + home + "/.colima/default/docker.sock",
            "unix://" + home + "/.rd/docker.sock");
    String pipe = UserSettings.of(Map.of(), home, "Windows 11").usualEngines().get(0);
    assertThat(Endpoint.parse(pipe, null).address().getPath()).isEqualTo("//./pipe/docker_engine");
  }

  @Test
  void should_name_a_broken_settings_file_without_quoting_it() throws IOException {
    write(home.resolve(".docker/config.json"), "{\"auths\": hunter2}");

    assertThat(failure()).contains("config.json").doesNotContain("hunter2");
  }

  private Endpoint find() {
    return EngineSearch.find(new UserSettings(variables, home, usual), patience);
  }

  private String failure() {
    SandboxException failure = catchThrowableOfType(SandboxException.class, this::find);
    assertThat(failure.reason()).isEqualTo(Reason.UNAVAILABLE);
    return failure.getMessage();
  }

  private void selectContext(String name, String address) throws IOException {
    write(home.resolve(".docker/config.json"), "{\"currentContext\": \"" + name + "\"}");
    write(
        home.resolve(".docker/contexts/meta/" + sha256Hex(name) + "/meta.json"),
        "{\"Endpoints\": {\"docker\": {\"Host\": \"" + address + "\"}}}");
  }

  private static void write(Path file, String text) throws IOException {
    Files.createDirectories(file.getParent());
    Files.writeString(file, text);
  }

  private String absent(String name) {
    return "unix://" + home.resolve(name);
  }

  private ServerSocketChannel listen(String name) throws IOException {
    ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    servers.add(server);
    return server.bind(UnixDomainSocketAddress.of(home.resolve(name)));
  }

  private String engine(String name) throws IOException {
    return engine(name, "1.41", "1.12");
  }

  private String engine(String name, String newest, String oldest) throws IOException {
    ServerSocketChannel server = listen(name);
    answerOnce(
        () -> {
          try (SocketChannel client = server.accept()) {
            return answer(
                Channels.newInputStream(client), Channels.newOutputStream(client), newest, oldest);
          }
        });
    return absent(name);
  }

  private ServerSocket tlsEngine(Path certificates) throws Exception {
    ServerSocket server = TestCertificates.listen(certificates);
    servers.add(server);
    answerOnce(
        () -> {
          try (Socket client = server.accept()) {
            return answer(client.getInputStream(), client.getOutputStream(), "1.41", "1.12");
          }
        });
    return server;
  }

  private static void answerOnce(Callable<Integer> exchange) {
    Threads.start("fake-engine", new FutureTask<>(exchange));
  }

  private static int answer(InputStream in, OutputStream out, String newest, String oldest)
      throws IOException {
    int requestBytes = in.read(new byte[8192]);
    String body = "{\"ApiVersion\": \"" + newest + "\", \"MinAPIVersion\": \"" + oldest + "\"}";
    String head = "HTTP/1.1 200 OK\r\nContent-Length: " + body.length() + "\r\n\r\n";
    out.write((head + body).getBytes(UTF_8));
    return requestBytes;
  }
}
