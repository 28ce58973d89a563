package dev.langchain4j.sandbox.docker;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.spi.Environment;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class DirectWriteIT {
  /** Nothing else would notice if docker-java hid the socket, since the copying thread steps in. */
  @Test
  void should_reach_the_supervisor_from_the_calling_thread() {
    TestEngine.socket();
    SandboxContainer container =
        new SandboxContainer(
            TestEngine.engine(),
            TestEngine.lockdown(),
            TestRequest.pooled(TestEngine.uniqueName()));
    Environment environment = container.connect().environment();
    try {
      ByteBuffer notAFrame = US_ASCII.encode("The supervisor exits when it reads this");

      container.tryWrite(notAFrame);

      assertThat(notAFrame.remaining()).isZero();
      assertThat(environment.ended()).succeedsWithin(Duration.ofSeconds(30));
    } finally {
      environment.destroy();
    }
  }
}
