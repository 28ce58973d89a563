package dev.langchain4j.sandbox.contract;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.NetworkPolicy;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.journal.JournalEntry;
import dev.langchain4j.sandbox.store.SandboxStore;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The part of {@link ServicesContract} that is about {@code pip install}. */
public abstract class InstallsContract extends HostsContract {
  private static final String PASSWORD = "s3cret";
  private static final String BASIC =
      "Basic " + Base64.getEncoder().encodeToString(("me:" + PASSWORD).getBytes(UTF_8));

  InstallsContract() {}

  private SandboxSpec.Builder withIndex() {
    return SandboxSpec.builder()
        .packageIndex(URI.create("http://me:" + PASSWORD + "@" + server.host() + "/simple"));
  }

  private static byte[] wheel(String name, String version, String requires, String code)
      throws IOException {
    String info = name + "-" + version + ".dist-info/";
    Map<String, String> files =
        Map.of(
            name + ".py",
            code,
            info + "METADATA",
            "Metadata-Version: 2.1\nName: %s\nVersion: %s\n%s".formatted(name, version, requires),
            info + "WHEEL",
            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            info + "entry_points.txt",
            "[console_scripts]\n%s = %s:main\n".formatted(name, name),
            info + "RECORD",
            "");
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ZipOutputStream zip = new ZipOutputStream(bytes)) {
      for (Map.Entry<String, String> file : files.entrySet()) {
        zip.putNextEntry(new ZipEntry(file.getKey()));
        zip.write(file.getValue().getBytes(UTF_8));
      }
    }
    return bytes.toByteArray();
  }

  /** Greeter's page is HTML behind a redirect. That of its dependency is JSON. */
  private void publish() throws Exception {
    byte[] greeter =
        wheel(
            "greeter",
            "1.0",
            "Requires-Dist: Some.Words\nRequires-Dist: pip\n",
            "import some_words\ndef main(): print(some_words.HELLO)");
    String hash = HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(greeter));
    server.redirect("/simple/greeter/", "/moved/to/greeter/");
    server.serve(
        "/moved/to/greeter/",
        "text/html",
        """
        <a href="../files/greeter-1.0-py3-none-any.whl#sha256=%s" data-requires-python="&gt;=3.8">1</a>
        <A data-requires-python='>=4' HREF='greeter-2.0-py3-none-any.whl'>2</A>
        <a href="greeter-3.0-py3-none-any.whl" data-yanked>3</a>
        """
            .formatted(hash));
    server.serve("/moved/to/files/greeter-1.0-py3-none-any.whl", greeter);
    server.serve(
        "/simple/some-words/",
        "application/vnd.pypi.simple.v1+json",
        """
        {"files": [{"url": "%s", "hashes": {}, "requires-python": null},
                   {"url": "/old/some_words-0.9-py3-none-any.whl", "hashes": {}}]}
        """
            .formatted(other.url("/some_words-1.0-py3-none-any.whl")));
    server.redirect("/old/some_words-0.9-py3-none-any.whl", other.url("/old"));
    other.serve("/old", wheel("some_words", "0.9", "", "HELLO = 'hi'"));
    other.serve(
        "/some_words-1.0-py3-none-any.whl", wheel("some_words", "1.0", "", "HELLO = 'hello'"));
  }

  @Test
  void should_install_a_wheel_and_its_dependency_with_the_network_off() throws Exception {
    publish();
    use(withIndex());
    assertThat(python("import greeter").text()).contains("%pip install greeter");
    assertThat(description(interpreter)).contains("There is no network", "with pip install");

    Execution install =
        sandbox.run("%pip install greeter\nimport greeter\ngreeter.main()").orThrow();

    assertThat(install.stdout()).contains("already satisfied: pip").endsWith("hello\n");
    assertThat(install.changedFiles()).isEmpty();
    assertThat(python("greeter.__file__").text()).contains("/workspace/.sandbox/site/");
    assertThat(shell("python -m pip install -q some-words==0.9 && greeter").text()).isEqualTo("hi");
    assertThat(server.requests).isNotEmpty().allMatch(request -> request.endsWith(BASIC));
    assertThat(other.requests)
        .containsExactly("/some_words-1.0-py3-none-any.whl null", "/old null");
    assertThat(shell("env; curl -si ${PIP_INDEX_URL}some-words/").text())
        .contains("some_words-1.0")
        .doesNotContain(PASSWORD, BASIC, server.host(), other.host());
    assertThat(shell("curl -sS " + server.url("/simple/greeter/")).text()).contains("curl: (7)");
    assertThat(journal(JournalEntry.Kind.NETWORK))
        .contains("package greeter greeter-1.0-py3-none-any.whl allowed");

    try (Sandbox second =
        sandboxes.open(withIndex().network(NetworkPolicy.allow(other.host())).build())) {
      assertThat(second.run("import greeter").text()).contains("ModuleNotFoundError");
      assertThat(second.run("!pip install -q greeter\nimport greeter\ngreeter.main()").stdout())
          .isEqualTo("hello\n");
    }
    assertThat(server.requests).filteredOn(request -> request.contains("greeter-1.0")).hasSize(1);
  }

  @Test
  void should_bring_installs_back_with_a_checkpoint(@TempDir Path folder) throws Exception {
    publish();
    SandboxRegistry.Builder saving =
        registry().spec(withIndex().build()).store(SandboxStore.inFolder(folder));
    try (SandboxRegistry first = saving.build()) {
      first.get(conversation).run("%pip install -q greeter\nfrom greeter import main").orThrow();
    }
    server.close();

    try (SandboxRegistry second = saving.runtime(runtime()).build()) {
      assertThat(second.get(conversation).run("main()\n!greeter").text())
          .startsWith("hello\nhello");
    }
  }

  @Test
  void should_refuse_unknown_and_disallowed_packages_and_say_when_the_index_is_down()
      throws Exception {
    publish();
    use(withIndex().allowedPackages("Absent", "some_words"));

    assertThat(python("import greeter").text())
        .contains("Only these Python packages", "absent, some-words");
    assertThat(python("%pip install absent").text())
        .contains("[The package index has no package absent");
    assertThat(python("%pip install greeter").text())
        .contains("[The package greeter is not allowed. Allowed packages: absent, some-words");
    assertThat(
            shell(
                    "for p in some-words/unlisted.whl ../moved/ 'some-words/?q=1' ''; do curl -s --path-as-is -o /dev/null -w '%{http_code} ' $PIP_INDEX_URL$p; done")
                .text())
        .startsWith("404 400 404 400");
    assertThat(server.requests)
        .containsExactly("/simple/absent/ " + BASIC, "/simple/some-words/ " + BASIC);

    server.close();
    assertThat(python("%pip install some-words").text())
        .contains("[The package index cannot be reached")
        .doesNotContain(PASSWORD, server.host());
  }

  @Test
  void should_cancel_and_move_files_during_a_slow_install() throws Exception {
    use(withIndex());
    server.serve("/simple/slow/", "text/html", "<a href=/slow-1-py3-none-any.whl>slow</a>");

    assertResponsive(
        stall("/slow-1-py3-none-any.whl"), inBackground(() -> sandbox.run("%pip install slow")));
  }
}
