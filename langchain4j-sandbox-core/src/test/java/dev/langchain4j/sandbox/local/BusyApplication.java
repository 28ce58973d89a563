package dev.langchain4j.sandbox.local;

import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.CellInfo;
import dev.langchain4j.sandbox.Output;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxListener;
import dev.langchain4j.sandbox.SandboxRegistry;

/** A JVM to kill. It prints a line once its sandbox has a stray child and a stubborn cell. */
final class BusyApplication {
  private BusyApplication() {}

  public static void main(String[] arguments) {
    try (SandboxRegistry registry =
        SandboxRegistry.on(
            arguments[0].equals("namespaces")
                ? ThisMachine.namespaces()
                : ThisMachine.unisolated())) {
      Sandbox sandbox = registry.open();
      sandbox.run(Cell.shell("sleep 60 &")).orThrow();
      String stubborn =
          """
          import signal, subprocess, time
          subprocess.Popen(["sleep", "60"], start_new_session=True)
          signal.signal(signal.SIGINT, signal.SIG_IGN)
          open("file.txt", "w").close()
          print("busy")
          time.sleep(60)
          """;
      SandboxListener echo =
          new SandboxListener() {
            @Override
            public void onOutput(CellInfo cell, Output output) {
              System.out.print(output.text());
              System.out.flush();
            }
          };
      sandbox.run(Cell.python(stubborn).withListener(echo));
    }
  }
}
