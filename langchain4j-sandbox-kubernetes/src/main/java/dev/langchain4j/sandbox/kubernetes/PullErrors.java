package dev.langchain4j.sandbox.kubernetes;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Tells a bad image from a pull that may work next time. The kubelet reports both as {@code
 * ErrImagePull}, so only the words of the registry and the container runtime differ.
 */
final class PullErrors {
  /** Anything else, such as a timeout, a rate limit or a server's error, is worth another try. */
  private static final Pattern PERMANENT =
      Pattern.compile(
          String.join(
              "|",
              "InvalidImageName|ErrImageNeverPull|SignatureValidationFailed",
              ": not found|(manifest|name) unknown|404 Not Found",
              "401 Unauthorized|403 Forbidden|unauthorized: |denied: |(access|is) denied",
              "authentication required|authorization failed|no basic auth credentials",
              "no match for platform|no image found in|no matching manifest"));

  private PullErrors() {}

  /** Absent unless the error says that the image is wrong or may not be pulled. */
  static Optional<SandboxException> badImage(String image, String error) {
    if (!PERMANENT.matcher(error.replace(image, "")).find()) {
      return Optional.empty();
    }
    return Optional.of(
        new SandboxException(
            Reason.BAD_IMAGE,
            "The image %s cannot be pulled (%s). Check its name and the pull secrets"
                .formatted(image, error)));
  }
}
