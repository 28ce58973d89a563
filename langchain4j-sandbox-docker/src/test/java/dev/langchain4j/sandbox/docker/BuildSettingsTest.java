package dev.langchain4j.sandbox.docker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BuildSettingsTest {
  @TempDir Path home;

  @Test
  void should_prefer_dockers_proxy_settings_to_the_shells() throws IOException {
    Files.writeString(
        home.resolve("config.json"),
        "{\"proxies\": {\"default\": {\"httpProxy\": \"http://docker.invalid\"}}}");

    assertThat(
            settings(
                    Map.of(
                        "DOCKER_CONFIG", home.toString(),
                        "http_proxy", "http://shell.invalid",
                        "HTTPS_PROXY", "http://secure.invalid"))
                .arguments())
        .containsEntry("http_proxy", "http://docker.invalid")
        .containsEntry("https_proxy", "http://secure.invalid")
        .doesNotContainKey("no_proxy");
  }

  @Test
  void should_read_pips_file_and_let_variables_win() throws IOException {
    Path file =
        Files.writeString(
            home.resolve("pip.conf"),
            """
            [global]
            index-url = https://file.invalid
            extra-index-url =
                https://one.invalid
                https://two.invalid
            find-links = /only/on/this/machine
            [download]
            trusted-host = other.invalid
            """);

    String argument =
        settings(Map.of("PIP_CONFIG_FILE", file.toString(), "PIP_INDEX_URL", "https://set.invalid"))
            .arguments()
            .get("FTP_PROXY");

    assertThat(new String(Base64.getDecoder().decode(argument.substring(4)), UTF_8))
        .contains(
            "PIP_INDEX_URL=https://set.invalid",
            "PIP_EXTRA_INDEX_URL=https://one.invalid https://two.invalid")
        .doesNotContain("only/on", "other.invalid");
  }

  @Test
  void should_pass_on_certificates_without_private_keys() throws Exception {
    TestCertificates.write(home);
    String certificate = Files.readString(home.resolve("ca.pem"));
    Path bundle =
        Files.writeString(
            home.resolve("bundle"), Files.readString(home.resolve("key.pem")) + certificate);

    assertThat(new String(settings(Map.of("PIP_CERT", bundle.toString())).certificates(), UTF_8))
        .isEqualTo("\n" + certificate);
  }

  @ParameterizedTest
  @CsvSource({
    "https://ann:hunter2@index.invalid/simple, https://index.invalid/simple",
    "https://hunter2@index.invalid:8443, https://index.invalid:8443",
    "https://ann@corp:hunter2@/x y@index.invalid, https://index.invalid",
    "https://ann:hunter2@index.invalid/feed@Local/simple, https://index.invalid/feed@Local/simple",
    "https://index.invalid/feed@Local/simple, https://index.invalid/feed@Local/simple",
    "ann:hunter2@[::1]:3128, [::1]:3128",
    "https://ann:hunter2@index.invalid:port, index.invalid:port",
    "file:///wheels, file:///wheels"
  })
  void should_keep_logins_from_the_engine_if_told_to(String address, String sent) {
    Map<String, String> variables =
        Map.of(
            "PIP_CONFIG_FILE", "/dev/null",
            "PIP_INDEX_URL", address,
            "PIP_EXTRA_INDEX_URL", "http://a:hunter2@one.invalid http://b:hunter2@two.invalid",
            "PIP_PROXY", address,
            "https_proxy", address);

    Map<String, String> arguments =
        new BuildSettings(TestEngine.userSettings(home, variables), false).arguments();

    assertThat(arguments).containsEntry("https_proxy", sent).containsEntry("HTTPS_PROXY", sent);
    assertThat(pipSettings(arguments))
        .containsExactlyInAnyOrder(
            "PIP_INDEX_URL=" + sent,
            "PIP_PROXY=" + sent,
            "PIP_EXTRA_INDEX_URL=http://one.invalid http://two.invalid");
    assertThat(settings(variables).arguments()).containsEntry("https_proxy", address);
  }

  @ParameterizedTest
  @CsvSource({
    "http://localhost:3128, true",
    "127.0.0.1:3128, true",
    "http://ann:p@ss@127.0.1.1/, true",
    "http://[::1]:3128, true",
    "http://localhost.example.invalid, false",
    "http://localhost:secret@proxy.invalid, false"
  })
  void should_know_which_addresses_are_on_loopback(String address, boolean loopback) {
    assertThat(settings(Map.of("http_proxy", address)).onLoopback().containsKey("http_proxy"))
        .isEqualTo(loopback);
  }

  @Test
  void should_not_need_a_proxy_on_loopback_that_a_mirror_may_bypass() {
    Function<String, Boolean> neededDespite =
        exceptions ->
            settings(
                    Map.of(
                        "PIP_CONFIG_FILE", "/dev/null",
                        "https_proxy", "http://localhost:3128",
                        "no_proxy", exceptions))
                .needsLoopback();

    assertThat(neededDespite.apply("localhost, 127.0.0.0/8,::1")).isTrue();
    assertThat(neededDespite.apply("localhost,.mirror.invalid")).isFalse();
  }

  @Test
  void should_have_pip_trust_an_index_on_loopback_under_its_alias() {
    BuildSettings settings =
        settings(
            Map.of(
                "PIP_CONFIG_FILE", "/dev/null",
                "PIP_EXTRA_INDEX_URL", "https://far.invalid http://ann:pw@localhost:3141/simple",
                "PIP_TRUSTED_HOST", "far.invalid",
                "no_proxy", "localhost"));

    Map<String, String> arguments = settings.argumentsThrough("alias");

    assertThat(settings.needsLoopback()).as("for an extra index alone").isFalse();
    assertThat(arguments).containsEntry("no_proxy", "localhost,alias");
    assertThat(pipSettings(arguments))
        .containsExactlyInAnyOrder(
            "PIP_EXTRA_INDEX_URL=https://far.invalid http://ann:pw@alias:3141/simple",
            "PIP_TRUSTED_HOST=far.invalid alias:3141");
  }

  @Test
  void should_read_pips_file_for_all_users_where_windows_has_it() throws IOException {
    Path file = Files.createDirectories(home.resolve("all/pip")).resolve("pip.ini");
    Files.writeString(file, "[global]\r\nindex-url = https://all.invalid\r\n");

    assertThat(pipSettings(settings(Map.of("ALLUSERSPROFILE", home + "/all")).arguments()))
        .containsExactly("PIP_INDEX_URL=https://all.invalid");
  }

  private static List<String> pipSettings(Map<String, String> arguments) {
    byte[] lines = Base64.getDecoder().decode(arguments.get("FTP_PROXY").substring(4));
    return new String(lines, UTF_8).lines().toList();
  }

  private BuildSettings settings(Map<String, String> variables) {
    return new BuildSettings(TestEngine.userSettings(home, variables), true);
  }
}
