package dev.langchain4j.sandbox.contract;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A shell in the machine of {@code scripts/vm}, to see sandboxes as its kernel does. */
public final class VirtualMachine {
  /** For anything whose speed is not under test. Emulation on a busy host is very slow. */
  public static final Duration TIMEOUT = Duration.ofMinutes(5);

  private final List<String> shell;

  private VirtualMachine(String... shell) {
    this.shell = List.of(shell);
  }

  /** For a JVM on the host, in a module's folder. Commands run as root. */
  public static VirtualMachine fromOutside() {
    return new VirtualMachine("../scripts/vm", "run");
  }

  /** For a JVM in the machine. Commands run as its user. */
  public static VirtualMachine fromInside() {
    return new VirtualMachine("sh", "-c");
  }

  /** Asserts that the command succeeds, and returns what it printed. */
  public String run(String command) {
    List<String> line = new ArrayList<>(List.of("timeout", TIMEOUT.toSeconds() + "s"));
    line.addAll(shell);
    line.add(command);
    try {
      Process process = new ProcessBuilder(line).redirectErrorStream(true).start();
      process.getOutputStream().close();
      String output = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
      assertThat(process.onExit().join().exitValue()).as("%s: %s", command, output).isZero();
      return output;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Waits for a process whose command line matches a pattern, and returns its id. */
  public String pidOf(String commandLine) {
    return run("until pgrep --exact --full '" + commandLine + "'; do sleep 1; done");
  }

  /** The folder of the cgroup that holds a process. */
  public String cgroupOf(String pid) {
    String membership = run("cat /proc/" + pid + "/cgroup");
    assertThat(membership).as("a membership of cgroup v2 alone").matches("0::/.+");
    return "/sys/fs/cgroup" + membership.substring("0::".length());
  }

  /** Process ids; none if the cgroup is gone. */
  public List<String> processesIn(String cgroup) {
    return run("cat " + cgroup + "/cgroup.procs 2>/dev/null || true").lines().toList();
  }

  public boolean exists(String path) {
    return run("test -e " + path + " && echo true || echo false").equals("true");
  }
}
