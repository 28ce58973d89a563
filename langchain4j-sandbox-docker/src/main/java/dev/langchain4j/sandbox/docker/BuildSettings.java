package dev.langchain4j.sandbox.docker;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/** The user's proxy, certificate and index settings, in the form that a build takes them. */
final class BuildSettings {
  private static final List<String> PIP_SETTINGS =
      List.of(
          "INDEX_URL", "EXTRA_INDEX_URL", "TRUSTED_HOST", "TIMEOUT", "DEFAULT_TIMEOUT", "PROXY");
  private static final String INDEX = "PIP_INDEX_URL";
  private static final String EXTRA_INDEX = "PIP_EXTRA_INDEX_URL";

  /** The settings whose values are servers' addresses. Only the last may hold several. */
  private static final List<String> ADDRESSES =
      List.of("http_proxy", "https_proxy", "PIP_PROXY", INDEX, EXTRA_INDEX);

  /** What nearly every {@code no_proxy} holds: the names of loopback. */
  private static final Pattern NO_MIRROR = Pattern.compile("localhost|127\\.[\\d./]+|\\[?::1]?");

  private static final Pattern SETTING = Pattern.compile("([\\w-]+)\\s*[=:]\\s*(.*)");

  private final UserSettings userSettings;
  private final Map<String, String> pip = new TreeMap<>();

  /** What the build gets, by the name of its variable. */
  private final Map<String, String> settings = new TreeMap<>();

  BuildSettings(UserSettings userSettings, boolean sendCredentials) {
    this.userSettings = userSettings;
    pipFiles().stream().filter(Files::isRegularFile).forEach(this::readPipFile);
    for (String name : userSettings.environment().keySet()) {
      if (name.startsWith("PIP_")) {
        userSettings.variable(name).ifPresent(value -> pip.put(name.substring(4), value));
      }
    }
    PIP_SETTINGS.stream()
        .filter(pip::containsKey)
        .forEach(name -> settings.put("PIP_" + name, requireNonNull(pip.get(name))));
    readProxies();
    if (!sendCredentials) {
      rewrite(settings, ServerAddress::withoutLogin);
    }
  }

  /** Later files win, as they do for pip. */
  private List<Path> pipFiles() {
    Path home = userSettings.home();
    List<Path> files = new ArrayList<>();
    // On Windows, /etc would be a folder of the current drive, which any user may make.
    Optional<String> windows = userSettings.variable("ALLUSERSPROFILE");
    files.add(
        windows.map(data -> Path.of(data, "pip", "pip.ini")).orElse(Path.of("/etc/pip.conf")));
    windows.ifPresent(any -> files.add(home.resolve("pip/pip.ini")));
    files.add(home.resolve(".pip/pip.conf"));
    files.add(
        userSettings
            .variable("XDG_CONFIG_HOME")
            .map(Path::of)
            .orElse(home.resolve(".config"))
            .resolve("pip/pip.conf"));
    files.add(home.resolve("Library/Application Support/pip/pip.conf"));
    userSettings.variable("APPDATA").ifPresent(data -> files.add(Path.of(data, "pip", "pip.ini")));
    Optional<String> named = userSettings.variable("PIP_CONFIG_FILE");
    named.map(Path::of).ifPresent(files::add);
    return named.filter(Set.of("/dev/null", "nul")::contains).isPresent() ? List.of() : files;
  }

  private void readPipFile(Path file) {
    boolean applies = false;
    String key = "";
    for (String line : new String(read(file), UTF_8).lines().toList()) {
      String text = line.strip();
      Matcher setting = SETTING.matcher(line);
      if (text.startsWith("[")) {
        applies = text.equals("[global]") || text.equals("[install]");
      } else if (applies && setting.matches()) {
        key = setting.group(1).toUpperCase(Locale.ROOT).replace('-', '_');
        pip.put(key, setting.group(2).strip());
      } else if (applies && !text.startsWith("#") && !text.startsWith(";")) {
        pip.computeIfPresent(key, (name, start) -> (start + " " + text).strip());
      }
    }
  }

  /** What the user told Docker is meant for containers, where the shell's proxy may not be. */
  private void readProxies() {
    JsonNode configured = userSettings.dockerConfig().at("/proxies/default");
    for (String kind : List.of("http", "https", "no")) {
      String name = kind + "_proxy";
      String shells = userSettings.variable(name, name.toUpperCase(Locale.ROOT)).orElse("");
      String value = configured.path(kind + "Proxy").asText(shells);
      if (!value.isEmpty()) {
        settings.put(name, value);
      }
    }
  }

  /** The settings that name a server on this machine's loopback, each with the first such. */
  Map<String, ServerAddress> onLoopback() {
    Map<String, ServerAddress> found = new TreeMap<>();
    for (String name : ADDRESSES) {
      onLoopback(name).findFirst().ifPresent(address -> found.put(name, address));
    }
    return found;
  }

  private Stream<ServerAddress> onLoopback(String name) {
    return addresses(name, settings.getOrDefault(name, ""))
        .flatMap(text -> ServerAddress.parse(text).stream())
        .filter(ServerAddress::isLoopback);
  }

  /**
   * Whether a build that cannot reach loopback is sure to fail. pip goes on without an extra index,
   * and a proxy is not used for a mirror that {@code no_proxy} names.
   */
  boolean needsLoopback() {
    Set<String> needed = new HashSet<>(onLoopback().keySet());
    needed.remove(EXTRA_INDEX);
    if (Stream.of(StringUtils.split(settings.getOrDefault("no_proxy", ""), ", "))
        .anyMatch(host -> !NO_MIRROR.matcher(host).matches())) {
      needed.removeAll(Set.of("http_proxy", "https_proxy"));
    }
    return !needed.isEmpty();
  }

  Map<String, String> arguments() {
    return encode(settings);
  }

  /** The arguments for a build that knows this machine's loopback by another name. */
  Map<String, String> argumentsThrough(String alias) {
    Map<String, String> changed = new TreeMap<>(settings);
    rewrite(
        changed,
        text ->
            ServerAddress.parse(text)
                .filter(ServerAddress::isLoopback)
                .map(address -> address.at(alias))
                .orElse(text));
    // pip accepts plain HTTP from loopback alone, and no certificate will name the alias.
    Stream.concat(onLoopback(INDEX), onLoopback(EXTRA_INDEX))
        .forEach(
            index -> changed.merge("PIP_TRUSTED_HOST", alias + index.port(), "%s %s"::formatted));
    changed.merge("no_proxy", alias, "%s,%s"::formatted);
    return encode(changed);
  }

  private static void rewrite(Map<String, String> settings, UnaryOperator<String> change) {
    for (String name : ADDRESSES) {
      settings.computeIfPresent(
          name, (key, value) -> addresses(name, value).map(change).collect(joining(" ")));
    }
  }

  private static Stream<String> addresses(String name, String value) {
    return name.equals(EXTRA_INDEX)
        ? Stream.of(StringUtils.split(value))
        : Stream.of(value.strip());
  }

  /** Only proxy arguments, which the engine keeps out of the image. See {@code install.sh}. */
  private static Map<String, String> encode(Map<String, String> settings) {
    Map<String, String> arguments = new TreeMap<>();
    StringJoiner lines = new StringJoiner("\n");
    settings.forEach(
        (name, value) -> {
          if (name.startsWith("PIP_")) {
            lines.add(name + "=" + value.replace('\n', ' '));
          } else {
            arguments.put(name, value);
            arguments.put(name.toUpperCase(Locale.ROOT), value);
          }
        });
    byte[] text = lines.toString().getBytes(UTF_8);
    arguments.put("FTP_PROXY", "pip:" + Base64.getEncoder().encodeToString(text));
    return arguments;
  }

  /** The authorities to trust; empty for the base image's own. */
  byte[] certificates() {
    return Optional.ofNullable(pip.get("CERT"))
        .or(() -> userSettings.variable("REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"))
        .map(Path::of)
        .filter(Files::isRegularFile)
        .map(BuildSettings::withoutKeys)
        .orElse(new byte[0]);
  }

  /** The bundle stays in the image, and a PEM file may hold a private key too. */
  private static byte[] withoutKeys(Path bundle) {
    return new String(read(bundle), ISO_8859_1)
        .replaceAll("(?s)-----BEGIN ([A-Z ]*PRIVATE KEY)-----.*?-----END \\1-----", "")
        .getBytes(ISO_8859_1);
  }

  private static byte[] read(Path file) {
    try {
      return Files.readAllBytes(file);
    } catch (IOException e) {
      throw Messages.ioFailure("read " + file + " for the image's build", e);
    }
  }
}
