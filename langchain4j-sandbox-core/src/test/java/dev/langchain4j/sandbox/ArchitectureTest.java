package dev.langchain4j.sandbox;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.dependencies.SlicesRuleDefinition;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final String ROOT = "dev.langchain4j.sandbox";
  private static final JavaClasses CORE =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages(ROOT);

  @Test
  void should_have_no_cycle_below_the_root() {
    SlicesRuleDefinition.slices().matching(ROOT + ".(**)").should().beFreeOfCycles().check(CORE);
  }

  @Test
  void should_keep_each_layer_unaware_of_those_above() {
    noClasses()
        .that()
        .resideInAnyPackage("..internal.registry..", "..internal.lifecycle..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "..internal.tools..",
            "..local..",
            "dev.langchain4j.service..",
            "dev.langchain4j.invocation..")
        .check(CORE);
    noClasses()
        .that()
        .resideInAPackage("..internal.lifecycle..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "..internal.registry..", "..internal.checkpoint..", "..internal.journal..")
        .check(CORE);
    noClasses()
        .that()
        .resideInAnyPackage("..sandbox.spi..", "..local..", "..testing..")
        .should()
        .dependOnClassesThat(
            JavaClass.Predicates.resideInAnyPackage(
                    "..internal.lifecycle..", "..internal.registry..", "..internal.tools..")
                .or(JavaClass.Predicates.equivalentTo(ChatMemoryId.class)))
        .check(CORE);
  }
}
