package dev.langchain4j.sandbox.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.langchain4j.sandbox.Artifact;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.testing.FakeRuntime;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.http.ContentDisposition;
import org.springframework.util.ClassUtils;

/** The controller in a real Tomcat, asked over HTTP. A header says who is asking. */
class ArtifactControllerTest {
  private static final String ANN = "ann/chat 1;a=b&c+ü%";
  private static final HttpClient HTTP = HttpClient.newHttpClient();
  private static final ArtifactAccess OWNER_ONLY =
      (request, conversation) ->
          Optional.of(ChatMemoryId.of(conversation))
              .filter(id -> conversation.startsWith(request.getHeader("User") + "/"));

  @TempDir static Path store;
  private static ConfigurableApplicationContext application;

  /** Only the web server's auto-configuration, under its names in Spring Boot 3 and in 4. */
  private static Stream<Class<?>> webServer() {
    return Stream.of(
            "autoconfigure.web.servlet.ServletWebServerFactoryAutoConfiguration",
            "autoconfigure.web.servlet.DispatcherServletAutoConfiguration",
            "autoconfigure.web.servlet.WebMvcAutoConfiguration",
            "tomcat.autoconfigure.servlet.TomcatServletWebServerAutoConfiguration",
            "webmvc.autoconfigure.DispatcherServletAutoConfiguration",
            "webmvc.autoconfigure.WebMvcAutoConfiguration")
        .map(name -> "org.springframework.boot." + name)
        .filter(name -> ClassUtils.isPresent(name, null))
        .map(name -> ClassUtils.resolveClassName(name, null));
  }

  private static ConfigurableApplicationContext start(List<ArtifactAccess> checks, String... more) {
    SpringApplication spring =
        new SpringApplication(
            Stream.concat(webServer(), Stream.of(SandboxAutoConfiguration.class))
                .toArray(Class<?>[]::new));
    spring.addInitializers(
        context -> {
          GenericApplicationContext beans = (GenericApplicationContext) context;
          beans.registerBean(FakeRuntime.class, FakeRuntime::create);
          checks.forEach(check -> beans.registerBean(ArtifactAccess.class, () -> check));
        });
    Stream<String> settings =
        Stream.of(
            "server.port=0",
            "server.address=127.0.0.1",
            "server.shutdown=immediate",
            "spring.main.banner-mode=off");
    return spring.run(
        Stream.concat(settings, Stream.of(more)).map("--"::concat).toArray(String[]::new));
  }

  @BeforeAll
  static void startServer() {
    application =
        start(
            List.of(OWNER_ONLY),
            "server.servlet.context-path=/shop",
            "spring.mvc.servlet.path=/api",
            "langchain4j.sandbox.application=shop",
            "langchain4j.sandbox.registry.store-folder=" + store,
            "langchain4j.sandbox.artifacts.enabled=true",
            "langchain4j.sandbox.artifacts.path=/chat/files");
  }

  @AfterAll
  static void stopServer() {
    application.close();
  }

  private static Artifact keep(String name, byte[] content) {
    Sandbox sandbox = application.getBean(SandboxRegistry.class).get(ChatMemoryId.of(ANN));
    sandbox.files().write(name, content);
    return sandbox.artifacts().keep(name);
  }

  private static String addressOf(Artifact artifact, String conversation) {
    return application.getBean(ArtifactAddresses.class).of(conversation).apply(artifact);
  }

  private static HttpResponse<byte[]> send(String method, String address, String user)
      throws Exception {
    String port = application.getEnvironment().getProperty("local.server.port");
    return HTTP.send(
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + address))
            .method(method, HttpRequest.BodyPublishers.noBody())
            .header("User", user)
            .timeout(Duration.ofSeconds(60))
            .build(),
        HttpResponse.BodyHandlers.ofByteArray());
  }

  @Test
  void should_serve_the_bytes_to_the_owner_and_to_nobody_else() throws Exception {
    byte[] content = new byte[(2 << 20) + 1];
    new Random(1).nextBytes(content);
    Artifact artifact = keep("report.bin", content);
    String address = addressOf(artifact, ANN);

    assertThat(address).startsWith("/shop/api/chat/files/");
    assertThat(send("GET", address, "ann").body()).isEqualTo(content);
    assertThat(send("HEAD", address, "ann").headers().firstValueAsLong("Content-Length"))
        .hasValue(content.length);
    assertThat(
            List.of(
                send("GET", address, "bob"),
                send("GET", addressOf(artifact, "bob/chat"), "bob"),
                send("GET", address.replace(artifact.id(), "0".repeat(32)), "ann"),
                send("GET", address.replace(artifact.id(), "owner"), "ann")))
        .allSatisfy(
            response -> {
              assertThat(response.statusCode()).isEqualTo(404);
              assertThat(response.body()).isEmpty();
            });
  }

  @ParameterizedTest
  @CsvSource({
    "chart.png, chart.png, image/png, inline",
    "page.html, page.html, text/html, attachment",
    "logo.svg, logo.svg, image/svg+xml, attachment",
    "'Größe 日本; \"a\"\r\nX=1.csv', Größe 日本; _a___X=1.csv, text/csv, attachment"
  })
  void should_serve_a_safe_download(String path, String name, String type, String disposition)
      throws Exception {
    Artifact artifact = keep(path, "<script>".getBytes(UTF_8));

    var headers = send("GET", addressOf(artifact, ANN), "ann").headers();

    assertThat(headers.firstValue("Content-Type")).hasValue(type);
    assertThat(headers.firstValue("X-Content-Type-Options")).hasValue("nosniff");
    assertThat(headers.firstValue("Content-Security-Policy"))
        .hasValue("sandbox; default-src 'none'");
    assertThat(headers.firstValue("Cache-Control")).hasValue("no-store");
    assertThat(ContentDisposition.parse(headers.firstValue("Content-Disposition").orElseThrow()))
        .extracting(ContentDisposition::getType, ContentDisposition::getFilename)
        .containsExactly(disposition, name);
  }

  @Test
  void should_fail_the_download_of_a_damaged_artifact() throws Exception {
    Artifact first = keep("first.bin", new byte[1]);
    Artifact second = keep("second.bin", new byte[(2 << 20) + 1]);
    damage(first.id() + ".chunk-0");
    damage(second.id() + ".chunk-1");

    HttpResponse<byte[]> response = send("GET", addressOf(first, ANN), "ann");

    assertThat(response.statusCode()).isEqualTo(500);
    assertThat(response.headers().firstValue("Content-Disposition")).isEmpty();
    assertThatThrownBy(() -> send("GET", addressOf(second, ANN), "ann"))
        .isInstanceOf(IOException.class);
  }

  private static void damage(String record) throws IOException {
    try (Stream<Path> files = Files.walk(store)) {
      Files.writeString(
          files.filter(file -> file.toString().endsWith(record)).findAny().orElseThrow(), "x");
    }
  }

  @Test
  void should_refuse_to_start_without_a_check_of_who_is_asking() {
    assertThatThrownBy(
            () ->
                start(
                    List.of(),
                    "langchain4j.sandbox.artifacts.enabled=true",
                    "spring.main.lazy-initialization=true"))
        .hasMessageContaining("Declare an ArtifactAccess bean");
  }

  @Test
  void should_serve_nothing_unless_it_is_enabled() {
    try (ConfigurableApplicationContext context = start(List.of(OWNER_ONLY))) {
      assertThat(context.getBeanNamesForType(ArtifactController.class)).isEmpty();
    }
  }

  @Test
  void should_refuse_a_path_that_is_a_pattern() {
    assertThatThrownBy(() -> start(List.of(), "langchain4j.sandbox.artifacts.path=files/*"))
        .rootCause()
        .hasMessageContaining("plain path");
  }
}
