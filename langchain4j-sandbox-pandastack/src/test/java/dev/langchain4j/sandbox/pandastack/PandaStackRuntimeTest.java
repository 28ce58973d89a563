package dev.langchain4j.sandbox.pandastack;

import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.net.URI;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PandaStackRuntimeTest {
  private final PandaStackRuntime.Builder builder = PandaStackRuntime.builder();

  @ParameterizedTest
  @ValueSource(strings = {" ", "secret\nX-Header: 1", "secret é"})
  void should_refuse_a_malformed_key_without_showing_it(String key) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> builder.apiKey(key))
        .withMessageContaining("apiKey")
        .withMessageNotContaining("secret");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "file:/x",
        "host.invalid",
        "http://a:secret@host.invalid",
        "http://h.invalid?secret"
      })
  void should_refuse_a_malformed_endpoint_without_showing_it(String endpoint) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> builder.endpoint(URI.create(endpoint)))
        .withMessageContaining("http or https")
        .withMessageNotContaining("secret");
  }

  @Test
  void should_refuse_a_malformed_template_and_a_short_timeout() {
    assertThatIllegalArgumentException().isThrownBy(() -> builder.template("../x"));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> builder.reconnectTimeout(Duration.ofSeconds(2)));
  }
}
