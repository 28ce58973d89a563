package dev.langchain4j.sandbox.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The words that {@link ImagePullIT} cannot bring about, such as CRI-O's and the kubelet's own. */
class PullErrorsTest {
  private static final String IMAGE = "registry.example.com/team/sandbox:1";

  @ParameterizedTest
  @ValueSource(
      strings = {
        "InvalidImageName: couldn't parse image name",
        "reading manifest 1 in registry.example.com/team/sandbox: manifest unknown",
        "reading manifest 1: requested access to the resource is denied",
        "unauthorized: authentication required",
        "pull access denied, repository does not exist or may require authorization",
        "no match for platform in manifest: not found"
      })
  void should_blame_the_image(String error) {
    assertThat(PullErrors.badImage(IMAGE, error)).isPresent();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ErrImagePull: pull QPS exceeded",
        "ImagePullBackOff: Back-off pulling image",
        "RegistryUnavailable: image pull failed because the registry is unavailable",
        "dial tcp: lookup registry.example.com: no such host",
        "net/http: TLS handshake timeout",
        "toomanyrequests: You have reached your pull rate limit",
        "failed to copy sha256:401403404: read: connection reset by peer"
      })
  void should_wait_for_another_try(String error) {
    assertThat(PullErrors.badImage(IMAGE, error)).isEmpty();
  }
}
