package dev.langchain4j.sandbox.pandastack;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.contract.Prerequisites;
import dev.langchain4j.sandbox.contract.Tiers;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Checks the stand-in, with a client that was written for the real server. */
@Tag(Tiers.EXTENDED)
class VendorSdkIT {
  @RegisterExtension static final StandIn standIn = new StandIn();

  @Test
  @Timeout(value = 180, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void should_serve_the_vendors_own_sdk(@TempDir Path home) throws Exception {
    Path sdk = Path.of("../.tools/pandastack-sdk").toAbsolutePath().normalize();
    Prerequisites.require(
        Files.isDirectory(sdk.resolve("pandastack")),
        "There is no SDK. Run scripts/pandastack-sdk");
    ProcessBuilder builder =
        new ProcessBuilder(
                Prerequisites.python().toString(),
                "-B",
                "src/test/python/use_sdk.py",
                standIn.endpoint().toString())
            .redirectErrorStream(true);
    // The SDK must find no proxy, and none of the developer's own settings.
    builder.environment().clear();
    builder.environment().put("HOME", home.toString());
    builder.environment().put("PYTHONPATH", sdk.toString());

    Process tests = builder.start();
    String output = new String(tests.getInputStream().readAllBytes(), UTF_8);

    assertThat(tests.waitFor()).as(output).isZero();
    assertThat(output).contains("Ran 5 tests");
  }
}
