package dev.langchain4j.sandbox.spi;

import dev.langchain4j.sandbox.SandboxException;

/**
 * A Linux virtual machine that belongs to one sandbox, and on which the runtime is root. It needs
 * {@code python3}, 3.10 or later, and a kernel with mount, PID, IPC and network namespaces.
 */
public interface MachineHost extends SupervisorHost {
  /**
   * Runs a command in root's shell, and waits for its end within a bound. The library's commands
   * are safe to repeat.
   *
   * @throws SandboxException if the machine cannot be reached
   */
  Result run(String command);

  /**
   * Opens a terminal with an interactive shell of root's, within a bound. What the shell prints or
   * echoes does no harm, and the library puts the terminal in raw mode itself.
   *
   * @throws SandboxException with {@code UNAVAILABLE} if trying again may help
   */
  ExecHost.Input openTerminal(Output output);

  /** How a command ended. */
  final class Result {
    private final int exitCode;
    private final String stdout;
    private final String stderr;

    public Result(int exitCode, String stdout, String stderr) {
      this.exitCode = exitCode;
      this.stdout = stdout;
      this.stderr = stderr;
    }

    public int exitCode() {
      return exitCode;
    }

    public String stdout() {
      return stdout;
    }

    public String stderr() {
      return stderr;
    }
  }
}
