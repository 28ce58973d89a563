package dev.langchain4j.sandbox.docker;

import com.github.dockerjava.api.model.Info;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What the application chose for every container.
 *
 * @param mounts paths on the engine's machine, by their path in the sandbox
 */
record ContainerOptions(
    @Nullable String ociRuntime,
    @Nullable String network,
    Map<String, String> mounts,
    Map<String, String> variables,
    boolean workspaceOnDisk) {
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9\\[][\\w.:/@\\[\\]-]{0,399}");
  private static final Pattern VARIABLE = Pattern.compile("[A-Za-z_]\\w*");
  private static final Pattern TARGET = Pattern.compile("(/(?!\\.\\.?(/|$))[^/\\x00]+)+");
  private static final Pattern RESERVED =
      Pattern.compile("/(workspace|tmp|mnt|(dev|proc|sys)(/.*)?)");

  static <T> T required(@Nullable T value, String setting) {
    if (value == null) {
      throw new IllegalArgumentException(setting + " must not be null");
    }
    return value;
  }

  static String checkedName(String name, String setting) {
    if (!NAME.matcher(required(name, setting)).matches()) {
      throw new IllegalArgumentException(
          setting + " must be a name that Docker accepts, unlike " + Messages.quote(name));
    }
    return name;
  }

  static String checkedNetwork(String name) {
    if (checkedName(name, "network").matches("host|none|.*:.*")) {
      throw new IllegalArgumentException(
          "network must be one from docker network create, or left unset for none, unlike "
              + Messages.quote(name));
    }
    return name;
  }

  static String checkedTarget(String target) {
    if (!TARGET.matcher(required(target, "target")).matches()
        || RESERVED.matcher(target).matches()) {
      throw new IllegalArgumentException(
          "A mount's target must be a plain absolute path that the sandbox does not need itself,"
              + " such as /data, unlike "
              + Messages.quote(target));
    }
    return target;
  }

  /**
   * A path on the engine's machine, as the engine spells it. On Windows, {@code Path.of("/data")}
   * reads {@code \data}, and making it absolute would add this machine's drive. A path that has a
   * drive stays as it is, since Docker Desktop translates it.
   */
  static String enginePath(Path source) {
    String separator = source.getFileSystem().getSeparator();
    return separator.equals(String.valueOf(source.getRoot()))
        ? source.toString().replace(separator, "/")
        : source.toAbsolutePath().toString();
  }

  static void checkVariable(String name, String value) {
    if (!VARIABLE.matcher(required(name, "name")).matches()) {
      throw new IllegalArgumentException(
          "A variable's name has letters, digits and '_', unlike " + Messages.quote(name));
    }
    if (required(value, "value").indexOf(0) >= 0) {
      throw new IllegalArgumentException("The value of " + name + " must not hold a NUL");
    }
  }

  void requireSupportBy(Info engine) {
    if ("windows".equals(engine.getOsType())) {
      throw new SandboxException(
          Reason.UNSUPPORTED, "The engine runs Windows containers. Switch it to Linux containers");
    }
    Map<String, ?> runtimes = engine.getRuntimes();
    // A name with dots is a containerd shim's, which the engine finds without listing it.
    if (ociRuntime != null
        && !ociRuntime.contains(".")
        && runtimes != null
        && !runtimes.containsKey(ociRuntime)) {
      throw new SandboxException(
          Reason.UNSUPPORTED,
          "The engine has no OCI runtime %s, only %s. Install it and add it to the engine's daemon.json"
              .formatted(Messages.quote(ociRuntime), new TreeSet<>(runtimes.keySet())));
    }
  }
}
