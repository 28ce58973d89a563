package dev.langchain4j.sandbox.docker;

import static java.util.Objects.requireNonNullElse;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The address of a proxy or an index, as people write it: perhaps with no scheme, or with a
 * password that is not escaped. {@link java.net.URI} misreads both.
 *
 * <p>Each part keeps its punctuation and may be empty, so together they are the original text.
 */
record ServerAddress(String scheme, String login, String host, String port, String path) {
  /** The login is as short as it can be, since a path may hold an {@code @} too. */
  private static final Pattern PARTS =
      Pattern.compile("([\\w+]+://)?+(.*?@)??([\\w.-]+|\\[[\\w:.%]+])(:\\d+)?(/.*)?");

  private static final Pattern LOOPBACK =
      Pattern.compile("(?i)(.+\\.)?localhost\\.?|127(\\.\\d+){1,3}|0\\.0\\.0\\.0|\\[[0:]+1]");

  /** Empty if it names no host, as a {@code file:} address does not. */
  static Optional<ServerAddress> parse(String text) {
    Matcher parts = PARTS.matcher(text);
    return parts.matches()
        ? Optional.of(
            new ServerAddress(
                part(parts, 1), part(parts, 2), part(parts, 3), part(parts, 4), part(parts, 5)))
        : Optional.empty();
  }

  private static String part(Matcher parts, int number) {
    return requireNonNullElse(parts.group(number), "");
  }

  /**
   * The text with no user name or password. If it cannot be parsed, all up to an {@code @} goes.
   */
  static String withoutLogin(String text) {
    return parse(text)
        .map(address -> address.scheme + address.host + address.port + address.path)
        .orElseGet(() -> text.substring(text.lastIndexOf('@') + 1));
  }

  boolean isLoopback() {
    return LOOPBACK.matcher(host).matches();
  }

  /** The whole address, login included, with another host. */
  String at(String otherHost) {
    return scheme + login + otherHost + port + path;
  }

  @Override
  public String toString() {
    return host + port;
  }
}
