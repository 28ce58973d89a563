package dev.langchain4j.sandbox;

import static dev.langchain4j.sandbox.contract.ContractFixture.contextOf;
import static dev.langchain4j.sandbox.contract.ContractFixture.failure;
import static dev.langchain4j.sandbox.contract.SampleCode.skill;
import static dev.langchain4j.sandbox.contract.SampleCode.write;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.spi.Capabilities;
import dev.langchain4j.sandbox.spi.Environment;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import dev.langchain4j.sandbox.testing.FakeRuntime;
import dev.langchain4j.service.tool.ToolProviderRequest;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a model is told of the application's skills, packages, data sets and set-up files. */
class ApplicationDescriptionsTest {
  @TempDir Path folder;

  /** A runtime that says what it offers, and is never asked for a sandbox. */
  private record Offering(Capabilities.Builder capabilities) implements SandboxRuntime {
    @Override
    public Capabilities prepare(SandboxSpec spec) {
      return capabilities.build();
    }

    @Override
    public Environment acquire(EnvironmentRequest request) {
      throw new AssertionError();
    }
  }

  private static SandboxRegistry registry(SandboxRuntime runtime, SandboxSpec.Builder spec) {
    return SandboxRegistry.builder().runtime(runtime).spec(spec.build()).build();
  }

  private static Map<String, ToolSpecification> tools(
      SandboxRuntime runtime, SandboxSpec.Builder spec, Language... languages) {
    ToolProviderRequest request =
        ToolProviderRequest.builder()
            .invocationContext(contextOf("ann"))
            .userMessage(UserMessage.from("Hello"))
            .build();
    try (SandboxRegistry sandboxes = registry(runtime, spec)) {
      CodeInterpreter interpreter =
          CodeInterpreter.builder().registry(sandboxes).languages(languages).build();
      return interpreter.toolProvider().provideTools(request).tools().keySet().stream()
          .collect(toMap(ToolSpecification::name, tool -> tool));
    }
  }

  @Test
  void should_name_every_skill_once_and_keep_the_bound_on_descriptions() {
    List<String> lines =
        IntStream.range(10, 40)
            .mapToObj(
                i -> {
                  String description = ("Does job " + i + ". ").repeat(70).strip();
                  skill(folder, "job-" + i, description, "");
                  return "- job-%d (/tmp/.application/skills/job-%1$d/SKILL.md): %s"
                      .formatted(i, description);
                })
            .toList();
    SandboxSpec.Builder spec = SandboxSpec.builder().skills(folder);

    Map<String, ToolSpecification> all = tools(FakeRuntime.create(), spec, Language.values());

    assertThat(all.get("run_python").description())
        .hasSizeLessThanOrEqualTo(1024)
        .contains("read its SKILL.md", "More in the parameter's description");
    assertThat(all.get("run_python").parameters().properties().get("code").description())
        .contains(lines);
    assertThat(all.get("run_shell").toString()).doesNotContain("job-");
    assertThat(tools(FakeRuntime.create(), spec, Language.SHELL).get("run_shell").toString())
        .contains(lines);
  }

  @Test
  void should_name_packages_and_both_the_specs_and_the_runtimes_mounts() {
    Capabilities.Builder capabilities =
        Capabilities.builder("Any")
            .applicationFolder("../application")
            .mountsDataSets(true)
            .mounts(Set.of("/maps", "/prices"));
    SandboxSpec.Builder spec =
        SandboxSpec.builder()
            .pythonPackage(write(folder.resolve("acme/__init__.py"), ""))
            .skills(skill(folder.resolve("skills"), "tax", "Taxes.", ""))
            .mountReadOnly(folder, "/prices", "List prices,\nin euros.");

    assertThat(
            tools(new Offering(capabilities), spec, Language.PYTHON).get("run_python").toString())
        .contains("help(): acme.")
        .contains("by path from the workspace:\n- tax (../application/skills/tax/SKILL.md): Taxes.")
        .contains("Read-only data:\n- /maps\n- /prices: List prices, in euros.");
  }

  @Test
  void should_name_them_in_the_first_result_if_the_descriptions_are_constant() {
    IntStream.range(10, 40).forEach(i -> skill(folder, "job-" + i, "A job. ".repeat(100), ""));
    SandboxSpec.Builder spec =
        SandboxSpec.builder().skills(folder).mountReadOnly(folder, "/data", "Prices.");
    try (SandboxRegistry sandboxes = registry(FakeRuntime.create(), spec)) {
      CodeInterpreter interpreter = CodeInterpreter.of(sandboxes);

      assertThat(interpreter.runPython("1", contextOf("ann")).text())
          .contains(
              "- /data: Prices.", "- job-10 (/tmp/.application/skills/job-10/SKILL.md): A job.")
          .contains("…\n- job-17 (")
          .endsWith("…")
          .hasSizeLessThan(2200);
      assertThat(interpreter.runPython("2", contextOf("ann")).text()).doesNotContain("job");
    }
  }

  @Test
  void should_name_a_tenants_own_in_its_first_result_if_no_description_has() {
    SandboxSpec common = SandboxSpec.builder().mountReadOnly(folder, "/data", "Prices.").build();
    SandboxSpec north = common.toBuilder().skills(skill(folder, "tax", "Taxes.", "")).build();
    ChatMemoryId ann = ChatMemoryId.of("ann");
    ChatMemoryId bob = ChatMemoryId.of("bob");
    ChatMemoryId cy = ChatMemoryId.of("cy");
    String cell = "{\"code\": \"1\"}";
    try (SandboxRegistry sandboxes =
        SandboxRegistry.builder()
            .runtime(FakeRuntime.create())
            .spec(common)
            .specPerConversation(id -> id.equals(cy) ? common : north)
            .build()) {
      CodeInterpreter interpreter = CodeInterpreter.of(sandboxes);
      assertThat(interpreter.toolSpecifications().toString()).doesNotContain("Taxes.");
      assertThat(interpreter.toolSpecifications(bob).toString()).contains("Taxes.");

      assertThat(interpreter.call(ann, "run_python", cell).text()).contains("Taxes.");
      assertThat(interpreter.call(bob, "run_python", cell).text()).doesNotContain("Taxes.");
      assertThat(interpreter.call(cy, "run_python", cell).text()).doesNotContain("Prices.");
    }
  }

  @Test
  void should_refuse_at_start_up_what_the_runtime_cannot_supply() {
    SandboxRuntime plain = new Offering(Capabilities.builder("Plain"));
    SandboxSpec.Builder skills = SandboxSpec.builder().skills(skill(folder, "tax", "Taxes.", ""));
    SandboxSpec.Builder data = SandboxSpec.builder().mountReadOnly(folder, "/data", "Prices.");

    assertThat(failure(Reason.UNSUPPORTED, () -> registry(plain, skills)))
        .contains("Plain cannot install");
    assertThat(failure(Reason.UNSUPPORTED, () -> registry(plain, data)))
        .contains("Plain cannot mount");
  }

  @Test
  void should_announce_the_users_file_however_many_the_set_up_brought() {
    IntStream.range(0, 27).forEach(i -> write(folder.resolve("helpers/helper" + i + ".py"), ""));
    SandboxSpec.Builder spec =
        SandboxSpec.builder()
            .setupUpload(folder.resolve("helpers"))
            .setupFile("prices.csv", new byte[1]);
    try (SandboxRegistry sandboxes = registry(FakeRuntime.create(), spec)) {
      CodeInterpreter interpreter = CodeInterpreter.of(sandboxes);
      sandboxes.get(ChatMemoryId.of("ann")).files().write("sales.csv", "a,b");

      assertThat(interpreter.runPython("1", contextOf("ann")).text())
          .containsOnlyOnce("uploaded file")
          .contains("uploaded file: sales.csv", "the user did not upload: helpers/, prices.csv]")
          .doesNotContain("helper1", "more files");
      assertThat(interpreter.runPython("2", contextOf("ann")).text()).doesNotContain("helpers");
    }
  }
}
