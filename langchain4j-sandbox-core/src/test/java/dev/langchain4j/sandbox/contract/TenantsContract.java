package dev.langchain4j.sandbox.contract;

import static dev.langchain4j.sandbox.contract.SampleCode.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.memory.chat.MessageWindowChatMemory;
import dev.langchain4j.sandbox.ApplicationCode;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxInfo;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.MemoryId;
import dev.langchain4j.service.UserMessage;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Tenants with skills and data of their own, for a runtime that mounts this machine's folders. */
@Timeout(180)
public abstract class TenantsContract {
  private static final String LOOK_AROUND =
      """
      import glob, os
      found = glob.glob(os.environ['SANDBOX_APPLICATION'] + '/*/*') + glob.glob('/data/*/*')
      print(*sorted(name for name in map(os.path.basename, found) if name != 'sitecustomize.py'))
      """;

  private final ScriptedChatServer server = new ScriptedChatServer();
  @TempDir Path folder;
  private SandboxSpec common;

  /** A chatbot. */
  public interface Assistant {
    String chat(@MemoryId String tenant, @UserMessage String message);
  }

  protected abstract SandboxRuntime runtime();

  @BeforeEach
  void writeWhatAllShare() {
    Path acme = write(folder.resolve("acme/__init__.py"), "RATE = 2");
    // Nothing is fetched. An index gives each Python a second start-up hook, which must chain.
    URI index = URI.create(server.url() + "/simple");
    common = SandboxSpec.builder().pythonPackage(acme).packageIndex(index).build();
  }

  @AfterEach
  void stopServer() {
    server.close();
  }

  @Test
  void should_run_each_tenants_own_skill_on_its_own_data() throws IOException {
    Map<String, SandboxSpec> specs =
        Map.of("north", withSkillAndData("north", 10), "south", withSkillAndData("south", 400));
    try (SandboxRegistry sandboxes = registry(specs)) {
      Assistant assistant = assistant(sandboxes);
      awaitPooled(sandboxes);

      assertThat(assistant.chat("north", LOOK_AROUND)).isEqualTo("acme north-total north.txt");
      assertThat(toolsLastOffered())
          .contains(
              "north-total (/tmp/.application/skills/north-total/SKILL.md): Totals for north.")
          .contains("/data/sales: The sales of north.")
          .doesNotContain("south");
      assertThat(assistant.chat("south", LOOK_AROUND)).isEqualTo("acme south-total south.txt");
      assertThat(toolsLastOffered())
          .contains("south-total", "sales of south")
          .doesNotContain("north");

      assertThat(
              assistant.chat(
                  "north",
                  "open('acme.py', 'w').close()\n!python -c 'import acme; print(acme.RATE)'"))
          .startsWith("2\n");
      String script = "!/tmp/.application/skills/%s-total/scripts/run.py";
      assertThat(assistant.chat("north", script.formatted("north"))).isEqualTo("20");
      assertThat(assistant.chat("south", script.formatted("south"))).isEqualTo("800");
      assertThat(assistant.chat("south", "open('/data/sales/south.txt', 'w')"))
          .contains("Read-only file system");
    }
  }

  @Test
  void should_give_a_pooled_sandbox_only_to_a_tenant_who_may_see_what_it_holds() {
    Map<String, SandboxSpec> specs =
        Map.of(
            "north", withSkill("north").build(),
            "south", withSkill("south").build(),
            "guest", common.toBuilder().applicationCode(ApplicationCode.none()).build());
    try (SandboxRegistry sandboxes = registry(specs)) {
      Assistant assistant = assistant(sandboxes);

      for (String tenant : List.of("north", "south")) {
        String pooled = awaitPooled(sandboxes);
        assertThat(assistant.chat(tenant, LOOK_AROUND + "'acme' in __import__('sys').modules"))
            .isEqualTo("acme " + tenant + "-total\nTrue");
        assertThat(idsOf(sandboxes, SandboxInfo.State.IDLE)).contains(pooled);
      }

      String pooled = awaitPooled(sandboxes);
      assertThat(assistant.chat("guest", "import acme")).contains("No module named 'acme'");
      assertThat(toolsLastOffered()).doesNotContain("acme", "north", "south", "SKILL.md");
      assertThat(idsOf(sandboxes, SandboxInfo.State.POOLED)).containsExactly(pooled);
    }
  }

  @Test
  void should_fail_only_the_tenant_whose_files_have_gone() throws IOException {
    Map<String, SandboxSpec> specs =
        Map.of(
            "north",
            withSkill("north").build(),
            "south",
            withSkillAndData("south", 1),
            "west",
            common);
    Files.move(folder.resolve("north/skills"), folder.resolve("moved skills"));
    Files.move(folder.resolve("south/data"), folder.resolve("moved data"));
    try (SandboxRegistry sandboxes = registry(specs)) {
      Function<String, Execution> run = id -> sandboxes.get(ChatMemoryId.of(id)).run("import acme");

      assertThatThrownBy(() -> run.apply("north"))
          .isInstanceOf(SandboxException.class)
          .hasMessageContaining("north/skills");
      assertThatThrownBy(() -> run.apply("south"))
          .isInstanceOf(SandboxException.class)
          .hasMessageContaining("south/data");
      assertThat(run.apply("west").status()).isEqualTo(Execution.Status.OK);
    }
  }

  private SandboxSpec.Builder withSkill(String tenant) {
    String script = "import acme; print(acme.RATE * int(open('/data/sales/%s.txt').read()))";
    return common.toBuilder()
        .skills(
            SampleCode.skill(
                folder.resolve(tenant + "/skills"),
                tenant + "-total",
                "Totals for " + tenant + ".",
                script.formatted(tenant)));
  }

  private SandboxSpec withSkillAndData(String tenant, int amount) throws IOException {
    Path file = folder.resolve(tenant + "/data/" + tenant + ".txt");
    Path data = write(file, Integer.toString(amount));
    // Anyone may write it, so only the mount can be what refuses.
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-rw-rw-"));
    return withSkill(tenant)
        .mountReadOnly(data, "/data/sales", "The sales of " + tenant + ".")
        .build();
  }

  private SandboxRegistry registry(Map<String, SandboxSpec> specs) {
    return SandboxRegistry.builder()
        .runtime(runtime())
        .application("tenants-" + UUID.randomUUID())
        .spec(common)
        .specPerConversation(id -> specs.get((String) id.value()))
        .warmPool(1, "acme")
        .build();
  }

  private Assistant assistant(SandboxRegistry sandboxes) {
    return CodeInterpreter.of(sandboxes)
        .attachTo(AiServices.builder(Assistant.class))
        .chatModel(server.model())
        .chatMemoryProvider(id -> MessageWindowChatMemory.withMaxMessages(20))
        .build();
  }

  private String toolsLastOffered() {
    return server.requests.get(server.requests.size() - 1).path("tools").toString();
  }

  private static String awaitPooled(SandboxRegistry sandboxes) {
    return await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> idsOf(sandboxes, SandboxInfo.State.POOLED), ids -> !ids.isEmpty())
        .get(0);
  }

  private static List<String> idsOf(SandboxRegistry sandboxes, SandboxInfo.State state) {
    return sandboxes.list().stream()
        .filter(info -> info.state() == state)
        .map(SandboxInfo::id)
        .toList();
  }
}
