package dev.langchain4j.sandbox.local;

import dev.langchain4j.sandbox.internal.Failures;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * The host's files that a namespace sandbox sees, read-only. It is a list of what is needed, not of
 * what is secret, so whatever else a host keeps under {@code /etc} or {@code /usr} stays out.
 */
final class HostView {
  private static final List<String> SYSTEM =
      words(
          """
          /bin /lib /lib32 /lib64
          /usr/bin /usr/lib /usr/lib32 /usr/lib64 /usr/libexec /usr/local/lib /usr/local/lib64
          /etc/alternatives /etc/ld.so.cache /etc/mime.types /etc/os-release
          /etc/fonts /usr/share/fonts /usr/share/fontconfig /var/cache/fontconfig
          /usr/share/zoneinfo /usr/share/icu /usr/share/terminfo /usr/share/misc /usr/share/file
          /usr/share/awk /usr/share/perl /usr/share/perl5 /usr/share/git-core
          /usr/share/nodejs /usr/share/node_modules /usr/share/javascript
          /usr/share/python-wheels /usr/share/matplotlib /etc/matplotlibrc
          /etc/ssl/certs /etc/ssl/cert.pem /usr/share/ca-certificates
          /etc/pki/tls/certs/ca-bundle.crt /etc/pki/tls/cert.pem /etc/pki/ca-trust/extracted
          """);
  private static final List<String> OF_AN_INSTALLATION =
      words(
          "bin lib lib64 share/zoneinfo share/terminfo fonts etc/fonts ssl/cacert.pem ssl/cert.pem");
  private static final List<String> OF_A_VIRTUAL_ENVIRONMENT = words("bin pyvenv.cfg");

  /** The sandbox has these to itself, so what the host keeps there is shown somewhere else. */
  private static final List<String> RESERVED = words("/workspace /mnt/data");

  private static final String ELSEWHERE = "/opt/host";
  private static final int MOST_LINKS = 40;

  private final Set<Path> bound = new TreeSet<>();
  private final Map<Path, Path> links = new TreeMap<>();
  private final Map<String, String> environment = new LinkedHashMap<>();
  private final String python;

  HostView(Interpreter interpreter, Optional<Path> node, Path home) {
    try {
      for (String path : SYSTEM) {
        show(Path.of(path));
      }
      showInterpreter(interpreter, home);
      Set<String> searchPath = new LinkedHashSet<>();
      if (node.isPresent()) {
        show(node.get());
        show(node.get().resolveSibling("../lib/node_modules").normalize());
        searchPath.add(inside(node.get().resolveSibling(".").normalize()));
      }
      searchPath.addAll(List.of("/usr/bin", "/bin"));
      environment.put("PATH", String.join(":", searchPath));
    } catch (IOException e) {
      throw Failures.io("find the files of " + interpreter.executable(), e);
    }
    environment.put("NODE_PATH", inside(interpreter.nodeModules()));
    interpreter.userSite().ifPresent(site -> environment.put("PYTHONPATH", inside(site)));
    python = inside(interpreter.executable());
  }

  /** The interpreter's path inside. */
  String python() {
    return python;
  }

  /** Bubblewrap's options for the files, and for the variables that say where they are. */
  List<String> options() {
    List<String> options = new ArrayList<>();
    for (Path path : bound) {
      if (!isInBoundFolder(path)) {
        options.addAll(List.of("--ro-bind", path.toString(), inside(path)));
      }
    }
    links.forEach(
        (link, target) -> {
          if (!isInBoundFolder(link)) {
            options.addAll(List.of("--symlink", inside(target), inside(link)));
          }
        });
    environment.forEach((name, value) -> options.addAll(List.of("--setenv", name, value)));
    return options;
  }

  private void showInterpreter(Interpreter interpreter, Path home) throws IOException {
    show(interpreter.executable());
    show(interpreter.nodeModules());
    for (Path library :
        Stream.concat(interpreter.libraries().stream(), interpreter.userSite().stream()).toList()) {
      show(library);
    }
    Path base = interpreter.basePrefix();
    showPrefix(base, OF_AN_INSTALLATION, home);
    if (!interpreter.prefix().equals(base)) {
      showPrefix(interpreter.prefix(), OF_A_VIRTUAL_ENVIRONMENT, home);
    }
  }

  private void showPrefix(Path prefix, List<String> parts, Path home) throws IOException {
    boolean holdsOtherThings =
        home.startsWith(prefix)
            || prefix.equals(home.resolve(".local"))
            || prefix.equals(Path.of("/usr/local"));
    if (holdsOtherThings) {
      showMatching(prefix, "pyvenv.cfg");
      showMatching(prefix.resolve("bin"), "{python,pip}*");
      showMatching(prefix.resolve("lib"), "*.so*");
    } else {
      for (String part : parts) {
        show(prefix.resolve(part));
      }
    }
  }

  private void showMatching(Path folder, String glob) throws IOException {
    if (Files.isDirectory(folder)) {
      try (DirectoryStream<Path> files = Files.newDirectoryStream(folder, glob)) {
        for (Path file : files) {
          show(file);
        }
      }
    }
  }

  /** Binds what a path leads to, if it exists, and repeats each link on the way there. */
  private void show(Path path) throws IOException {
    if (Files.exists(path)) {
      bound.add(follow(Path.of("/"), path, MOST_LINKS));
    }
  }

  private Path follow(Path from, Path path, int linksLeft) throws IOException {
    Path reached = path.isAbsolute() ? Path.of("/") : from;
    for (Path name : path) {
      Path next = reached.resolve(name).normalize();
      if (linksLeft > 0 && Files.isSymbolicLink(next)) {
        Path target = Files.readSymbolicLink(next);
        links.put(next, target);
        next = follow(reached, target, linksLeft - 1);
      }
      reached = next;
    }
    return reached;
  }

  private boolean isInBoundFolder(Path path) {
    return bound.stream().anyMatch(folder -> path.startsWith(folder) && !path.equals(folder));
  }

  private static String inside(Path path) {
    return (RESERVED.stream().anyMatch(path::startsWith) ? ELSEWHERE : "") + path;
  }

  private static List<String> words(String text) {
    return List.of(text.strip().split("\\s+"));
  }
}
