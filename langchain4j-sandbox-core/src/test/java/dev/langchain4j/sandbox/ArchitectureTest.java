package dev.langchain4j.sandbox;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.equivalentTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.dependencies.SlicesRuleDefinition;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the layers of docs/architecture.md. */
class ArchitectureTest {
  private static final String ROOT = "dev.langchain4j.sandbox";
  private static final JavaClasses CORE =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages(ROOT);

  /** From the top down. The last is for the utilities directly in {@code internal}. */
  private static final List<String> LAYERS =
      Stream.of(
              ".adapter",
              ".tool",
              ".approval",
              ".javatools",
              ".registry",
              ".artifacts",
              ".files",
              ".tables",
              ".checkpoint",
              ".journal",
              ".coordination",
              ".slot",
              ".kernel",
              ".network",
              ".protocol",
              ".telemetry",
              ".text",
              ".application",
              "")
          .map(name -> ROOT + ".internal" + name)
          .toList();

  private static String[] layers(int from, int to) {
    return LAYERS.subList(from, to).toArray(String[]::new);
  }

  private static int indexOf(String layer) {
    return LAYERS.indexOf(ROOT + ".internal." + layer);
  }

  @Test
  void should_have_no_cycle_below_the_root() {
    SlicesRuleDefinition.slices().matching(ROOT + ".(**)").should().beFreeOfCycles().check(CORE);
  }

  @Test
  void should_let_each_internal_package_call_only_those_below_it() {
    classes()
        .that()
        .resideInAPackage(ROOT + ".internal..")
        .should()
        .resideInAnyPackage(layers(0, LAYERS.size()))
        .check(CORE);
    for (int layer = 1; layer < LAYERS.size(); layer++) {
      noClasses()
          .that()
          .resideInAPackage(LAYERS.get(layer))
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(layers(0, layer))
          .check(CORE);
    }
  }

  @Test
  void should_keep_langchain4j_to_the_adapter_and_java_tools() {
    noClasses()
        .that()
        .resideInAnyPackage(layers(1, LAYERS.size()))
        .and()
        .resideOutsideOfPackage(ROOT + ".internal.javatools")
        .should()
        .dependOnClassesThat(
            resideInAnyPackage("dev.langchain4j..").and(resideOutsideOfPackage(ROOT + "..")))
        .check(CORE);
  }

  @Test
  void should_keep_runtimes_and_conversations_apart() {
    noClasses()
        .that()
        .resideInAnyPackage("..sandbox.spi..", "..local..", "..testing..")
        .should()
        .dependOnClassesThat(
            resideInAnyPackage(layers(0, indexOf("network"))).or(equivalentTo(ChatMemoryId.class)))
        .check(CORE);
    noClasses()
        .that()
        .resideInAnyPackage(layers(0, LAYERS.size()))
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("..local..", "..testing..")
        .check(CORE);
  }

  @Test
  void should_need_micrometer_only_in_the_classes_that_an_application_chooses() {
    noClasses()
        .that()
        .resideOutsideOfPackage(ROOT + ".metrics")
        .and()
        .haveNameNotMatching(".*\\.(SandboxObservations|MicrometerTracer(\\$.*)?)")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("io.micrometer..")
        .check(CORE);
  }

  /** Waiting on a monitor pins a virtual thread before JDK 24. */
  @Test
  void should_never_wait_on_a_monitor() {
    noClasses()
        .should()
        .callMethodWhere(
            DescribedPredicate.describe(
                "waits on a monitor",
                call -> List.of("wait", "timedWait").contains(call.getName())))
        .check(CORE);
  }
}
