package dev.langchain4j.sandbox.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.spi.Capabilities;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class UnisolatedRuntimeIT {
  @Test
  void should_declare_that_it_protects_nothing_and_accept_any_spec() {
    SandboxSpec spec = SandboxSpec.builder().memoryBytes(256L << 20).cpus(0.5).build();
    Capabilities capabilities = ThisMachine.unisolated().prepare(spec);

    assertThat(capabilities.isolated()).isFalse();
    assertThat(capabilities.networkOpen()).isTrue();
    try (SandboxRegistry registry =
        SandboxRegistry.builder().runtime(ThisMachine.unisolated()).spec(spec).build()) {
      assertThat(registry.open().run("6 * 7").value()).contains("42");
    }
  }

  @Test
  void should_keep_its_files_in_one_folder_and_remove_that_with_its_processes() {
    try (SandboxRegistry registry = SandboxRegistry.on(ThisMachine.unisolated())) {
      Sandbox sandbox = registry.open();
      sandbox
          .run(
              """
              import os, subprocess, tempfile
              places = [os.getcwd(), tempfile.mkdtemp(), os.path.expanduser("~")]
              open(places[1] + "/file", "w").close()
              os.chmod(places[1], 0o500)
              child = subprocess.Popen(["sleep", "60"], start_new_session=True).pid
              """)
          .orThrow();
      String[] places = sandbox.getVariable("places", String[].class);
      Path folder = Path.of(places[0]).getParent();
      ProcessHandle child =
          ProcessHandle.of(sandbox.getVariable("child", Long.class)).orElseThrow();
      assertThat(places).allMatch(place -> Path.of(place).startsWith(folder));
      assertThat(folder).isDirectory();

      sandbox.close();

      assertThat(folder).doesNotExist();
      await().until(() -> !child.isAlive());
    }
  }

  @Test
  void should_pass_on_only_the_search_path_of_the_jvms_environment() {
    try (SandboxRegistry registry = SandboxRegistry.on(ThisMachine.unisolated())) {
      Sandbox sandbox = registry.open();
      sandbox.run("import os; names = list(os.environ)").orThrow();

      assertThat(sandbox.getVariable("names", String[].class))
          .contains("PATH")
          .doesNotContain("MAVEN_PROJECTBASEDIR", "SANDBOX_TEST_PYTHON", "LOGNAME");
    }
  }
}
