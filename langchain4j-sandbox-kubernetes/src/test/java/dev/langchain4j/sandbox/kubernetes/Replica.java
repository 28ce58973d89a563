package dev.langchain4j.sandbox.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxInfo;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;

/** An application that runs each line of its input in one conversation, and keeps a warm pod. */
final class Replica {
  private Replica() {}

  public static void main(String[] arguments) throws IOException {
    System.setProperty("kubeconfig", arguments[1]);
    try (SandboxRegistry sandboxes =
        SandboxRegistry.builder()
            .runtime(
                KubernetesRuntime.builder()
                    .image(TestCluster.variable("SANDBOX_TEST_IMAGE"))
                    .reconnectTimeout(Duration.ofSeconds(6))
                    .build())
            .application(arguments[0])
            .spec(SandboxSpec.builder().idleTimeout(Duration.ofSeconds(15)).build())
            .warmPool(1)
            .build()) {
      Sandbox sandbox = sandboxes.get(ChatMemoryId.of("alice"));
      BufferedReader lines = new BufferedReader(new InputStreamReader(System.in, UTF_8));
      awaitPool(sandboxes);
      System.out.println("ready");
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        String text = sandbox.run(line).text();
        awaitPool(sandboxes);
        System.out.println(text.replace('\n', ' '));
      }
    }
  }

  /** A pod whose replica died before reaching it waits two minutes, which is long for a test. */
  private static void awaitPool(SandboxRegistry sandboxes) {
    await()
        .atMost(Duration.ofSeconds(60))
        .until(
            () ->
                sandboxes.list().stream()
                    .anyMatch(info -> info.state() == SandboxInfo.State.POOLED));
  }
}
