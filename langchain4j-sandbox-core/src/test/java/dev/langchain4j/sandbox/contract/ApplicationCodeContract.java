package dev.langchain4j.sandbox.contract;

import static dev.langchain4j.sandbox.contract.SampleCode.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxSpec;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The application's packages and skills. */
public abstract class ApplicationCodeContract extends FilesContract {

  /** A runtime that does without the supervisor need not offer them. */
  private void useIfSupported(SandboxSpec.Builder spec) {
    assumeTrue(sandboxes.capabilities().applicationFolder().isPresent(), "It installs no code");
    use(spec);
  }

  @Test
  @Tag(Tiers.ALWAYS)
  protected void should_supply_packages_and_skills_to_every_python(@TempDir Path folder) {
    Path acme = write(folder.resolve("acme/__init__.py"), "from acme.rates import RATE");
    write(acme.resolve("rates.py"), "RATE = 7");
    write(acme.resolve("__main__.py"), "print('as a program')");
    write(acme.resolve("large.txt"), "x".repeat(1_500_000));
    write(folder.resolve("units.py"), "DOZEN = 12");
    Path skills =
        SampleCode.skill(
            folder.resolve("skills"), "price", "Prices.", "import acme; print(acme.RATE * 2)");
    useIfSupported(
        SandboxSpec.builder()
            .setupCode("import units")
            .pythonPackage(acme)
            .pythonPackage(folder.resolve("units.py"))
            .skills(skills));
    String application = sandboxes.capabilities().applicationFolder().orElseThrow();
    String size = "len(importlib.resources.files(acme).joinpath('large.txt').read_bytes())";

    assertThat(python("import acme, importlib.resources\nacme.RATE, units.DOZEN, " + size).text())
        .startsWith("(7, 12, 1500000)\n")
        .contains(application + "/skills/price/SKILL.md")
        .doesNotContain("upload");
    assertThat(sandbox.files().list()).isEmpty();

    sandbox.files().write("acme.py", "RATE = 'of the user'");
    sandbox.files().write("job.py", "import acme; print(acme.RATE)");
    String programs = "python3 job.py; python3 -m acme; %s/skills/price/scripts/run.py";
    assertThat(sandbox.run(Cell.shell(programs.formatted(application))).text())
        .isEqualToIgnoringWhitespace("7 as a program 14");

    sandbox.run("import os; os._exit(1)");
    assertThat(sandbox.run("'acme' in globals(), __import__('acme').RATE").value())
        .as("in a new process")
        .contains("(False, 7)");
  }

  @Test
  protected void should_keep_packages_from_accidental_change(@TempDir Path folder) {
    Path acme = write(folder.resolve("acme/__init__.py"), "RATE = 7");
    useIfSupported(SandboxSpec.builder().pythonPackage(acme));
    // Permissions do not hold for root, which the code can be on a runtime that isolates nothing.
    String attempts =
        """
        import acme, os, shutil
        here = os.path.dirname(acme.__file__)
        def refused(change, *arguments):
            try:
                os.getuid() and change(*arguments)
            except PermissionError:
                return True
            return os.getuid() == 0
        {refused(open, acme.__file__, 'w'), refused(open, here + '/new.py', 'w'),
         refused(os.remove, acme.__file__), refused(shutil.rmtree, os.environ['SANDBOX_APPLICATION'])}
        """;

    assertThat(sandbox.run(attempts).value()).contains("{True}");
  }

  @Test
  protected void should_refuse_a_package_with_the_name_of_one_of_pythons(@TempDir Path folder) {
    useIfSupported(
        SandboxSpec.builder().pythonPackage(write(folder.resolve("calendar/__init__.py"), "")));

    assertThat(failure(Reason.START_FAILED, () -> sandbox.run("1")))
        .contains("a module of its own named calendar", "Rename");
  }
}
