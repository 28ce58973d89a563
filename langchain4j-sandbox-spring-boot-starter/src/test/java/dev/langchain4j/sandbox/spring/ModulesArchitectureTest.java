package dev.langchain4j.sandbox.spring;

import static com.tngtech.archunit.core.domain.JavaCall.Predicates.target;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackage;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.nameMatching;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaCodeUnit;
import com.tngtech.archunit.core.domain.JavaMember;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.domain.JavaType;
import com.tngtech.archunit.core.domain.properties.HasModifiers;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.dependencies.SlicesRuleDefinition;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The rules for all the published modules, which only the starter has on one class path. */
@Tag("with-optional-runtimes")
class ModulesArchitectureTest {
  private static final String ROOT = "dev.langchain4j.sandbox";
  private static final String[] RUNTIMES = {
    ROOT + ".docker..",
    ROOT + ".kubernetes..",
    ROOT + ".agentcore..",
    ROOT + ".pandastack..",
    ROOT + ".local..",
    ROOT + ".testing.."
  };
  private static final Pattern INTERNAL =
      Pattern.compile("dev\\.langchain4j\\.(sandbox\\.)?internal\\b");
  private static final JavaClasses ALL =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .withImportOption(location -> !location.contains("-tests.jar"))
          .importPackages(ROOT);

  @Test
  void should_see_every_module() {
    assertThat(ALL.stream().filter(ModulesArchitectureTest::isApi).map(JavaClass::getSimpleName))
        .contains(
            "SandboxRegistry",
            "DockerRuntime",
            "KubernetesRuntime",
            "AgentCoreRuntime",
            "PandaStackRuntime",
            "SandboxCustomizer");
  }

  @Test
  void should_name_no_hidden_type_in_a_public_signature() {
    assertThat(
            ALL.stream()
                .filter(ModulesArchitectureTest::isApi)
                .flatMap(ModulesArchitectureTest::leaks))
        .isEmpty();
  }

  @Test
  void should_notice_a_hidden_type_wherever_a_signature_has_it() {
    assertThat(leaks(new ClassFileImporter().importClass(Leaky.class))).hasSize(4);
  }

  @Test
  void should_promise_no_record_and_no_class_to_extend() {
    assertThat(
            ALL.stream()
                .filter(ModulesArchitectureTest::isApi)
                .filter(type -> !type.isInterface() && !type.isEnum())
                .filter(
                    type -> type.isRecord() || !type.getModifiers().contains(JavaModifier.FINAL)))
        .isEmpty();
  }

  @Test
  void should_have_no_cycle_below_the_root() {
    SlicesRuleDefinition.slices().matching(ROOT + ".(**)").should().beFreeOfCycles().check(ALL);
  }

  @Test
  void should_keep_runtimes_unaware_of_conversations_and_models() {
    noClasses()
        .that()
        .resideInAnyPackage(RUNTIMES)
        .should()
        .dependOnClassesThat(
            resideInAnyPackage(
                    "..internal.tool..",
                    "..internal.registry..",
                    "..internal.slot..",
                    "..internal.kernel..",
                    "..internal.checkpoint..",
                    "..internal.journal..",
                    ROOT + ".approval..",
                    ROOT + ".journal..",
                    ROOT + ".store..",
                    ROOT + ".spring..")
                .or(
                    belongToAnyOf(
                        ChatMemoryId.class,
                        CodeInterpreter.class,
                        Sandbox.class,
                        SandboxRegistry.class))
                .or(
                    resideInAnyPackage("dev.langchain4j..")
                        .and(resideOutsideOfPackage(ROOT + ".."))))
        .check(ALL);
  }

  @Test
  void should_let_only_the_starter_name_a_runtime() {
    for (String runtime : RUNTIMES) {
      noClasses()
          .that()
          .resideOutsideOfPackages(runtime, ROOT + ".spring..")
          .should()
          .dependOnClassesThat()
          .resideInAPackage(runtime)
          .check(ALL);
    }
  }

  /** It reads the sources, since an inlined constant leaves no trace in a class file. */
  @Test
  void should_build_every_other_module_and_its_tests_on_the_public_api() throws IOException {
    Path project = Path.of("..").toAbsolutePath().normalize();
    List<String> users = new ArrayList<>();
    Set<String> modules = new TreeSet<>();
    Matcher module =
        Pattern.compile("<module>(.+)</module>")
            .matcher(Files.readString(project.resolve("pom.xml")));
    while (module.find()) {
      for (Path source : javaFiles(project.resolve(module.group(1)))) {
        modules.add(module.group(1));
        if (INTERNAL.matcher(Files.readString(source)).find()) {
          users.add(project.relativize(source).toString());
        }
      }
    }

    assertThat(modules).contains("langchain4j-sandbox-docker", "samples", "benchmarks");
    assertThat(users)
        .isNotEmpty()
        .filteredOn(file -> !file.startsWith("langchain4j-sandbox-core"))
        .isEmpty();
  }

  /** The BOM has none. */
  private static List<Path> javaFiles(Path module) throws IOException {
    Path folder = module.resolve("src");
    if (!Files.exists(folder)) {
      return List.of();
    }
    try (Stream<Path> files = Files.walk(folder)) {
      return files.filter(file -> file.toString().endsWith(".java")).toList();
    }
  }

  @Test
  void should_let_runtimes_reach_the_protocol_only_through_the_spi() {
    noClasses()
        .that()
        .resideInAnyPackage(RUNTIMES)
        .should()
        .dependOnClassesThat()
        .resideInAPackage(ROOT + ".internal.protocol..")
        .check(ALL);
  }

  /** On JDK 21, that would pin a virtual thread to its carrier. */
  @Test
  void should_never_wait_on_a_monitor_in_the_protocol_or_a_runtime() {
    noClasses()
        .that()
        .resideInAnyPackage(
            "..internal.protocol..",
            "..docker..",
            "..kubernetes..",
            "..agentcore..",
            "..pandastack..")
        .should()
        .callMethodWhere(target(nameMatching("wait|timedWait")))
        .check(ALL);
  }

  private static boolean isVisible(HasModifiers element) {
    return element.getModifiers().contains(JavaModifier.PUBLIC)
        || element.getModifiers().contains(JavaModifier.PROTECTED);
  }

  private static boolean isApi(JavaClass type) {
    return isVisible(type)
        && !type.getPackageName().contains(".internal")
        && type.getEnclosingClass().map(ModulesArchitectureTest::isApi).orElse(true);
  }

  private static Stream<String> leaks(JavaClass type) {
    Stream<JavaClass> header =
        Stream.<Stream<? extends JavaType>>of(
                type.getSuperclass().stream(),
                type.getInterfaces().stream(),
                type.getTypeParameters().stream())
            .flatMap(types -> types)
            .flatMap(part -> part.getAllInvolvedRawTypes().stream());
    return Stream.concat(
        hidden(type.getName(), header),
        type.getMembers().stream()
            .filter(ModulesArchitectureTest::isVisible)
            .flatMap(member -> hidden(member.getFullName(), signature(member))));
  }

  private static Stream<JavaClass> signature(JavaMember member) {
    return Stream.concat(
        member.getAllInvolvedRawTypes().stream(),
        member instanceof JavaCodeUnit code ? code.getExceptionTypes().stream() : Stream.empty());
  }

  private static Stream<String> hidden(String place, Stream<JavaClass> types) {
    return types
        .map(JavaClass::getBaseComponentType)
        .filter(type -> type.getName().startsWith(ROOT) && !isApi(type))
        .map(type -> place + " names " + type.getName());
  }

  static final class Hidden {}

  interface Leaky extends Iterable<Hidden> {
    List<Hidden> NONE = List.of();

    List<? extends Hidden> all();

    void take(Hidden[] many);
  }
}
