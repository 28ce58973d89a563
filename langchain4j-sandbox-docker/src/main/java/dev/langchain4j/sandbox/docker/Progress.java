package dev.langchain4j.sandbox.docker;

import static java.util.Objects.requireNonNullElse;

import com.github.dockerjava.api.model.ResponseItem;
import java.time.Duration;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs a pull or a build as it goes, and keeps what would explain its failure. */
final class Progress {
  private static final Logger log = LoggerFactory.getLogger(DockerRuntime.class);
  private static final Duration LOG_EVERY = Duration.ofSeconds(10);
  private static final int KEPT_CHARACTERS = 2000;
  private static final Pattern LOGIN = Pattern.compile("://[^/@\\s]+@");

  private final String image;
  private Deadline nextLog = Deadline.after(LOG_EVERY);
  private String output = "";
  private String error = "";

  Progress(String image) {
    this.image = image;
  }

  @SuppressWarnings("deprecation") // Podman and older engines fill only the deprecated field.
  synchronized void add(ResponseItem item) {
    if (item.isErrorIndicated()) {
      ResponseItem.ErrorDetail detail = item.getErrorDetail();
      error = shown(detail == null ? item.getError() : detail.getMessage());
    }
    String text = shown(item.getStream() != null ? item.getStream() : item.getStatus());
    if (text.isEmpty()) {
      return;
    }
    if (item.getStream() != null) {
      output = StringUtils.right(output + "\n" + text, KEPT_CHARACTERS);
    }
    if (text.startsWith("Step ") || text.startsWith("STEP ") || nextLog.nanosLeft() == 0) {
      nextLog = Deadline.after(LOG_EVERY);
      log.info("{}: {}", image, Messages.line(text, 160));
    }
  }

  private static String shown(@Nullable String text) {
    return LOGIN
        .matcher(Messages.plain(requireNonNullElse(text, "")))
        .replaceAll("://***@")
        .strip();
  }

  synchronized Optional<String> failure() {
    return error.isEmpty()
        ? Optional.empty()
        : Optional.of(error + (output.isEmpty() ? "" : ". Its last output:" + output + "\n"));
  }
}
