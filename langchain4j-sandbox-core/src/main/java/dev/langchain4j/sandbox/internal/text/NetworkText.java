package dev.langchain4j.sandbox.internal.text;

import dev.langchain4j.sandbox.NetworkPolicy;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.internal.PackageNames;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.spi.Capabilities;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Words which hosts the code can reach, and which packages it can install. */
public final class NetworkText {
  private NetworkText() {}

  /** For a tool's description. */
  public static String describe(SandboxSpec spec, Capabilities capabilities) {
    boolean open = capabilities.networkOpen();
    String network = hosts(spec).orElse(open ? "The network is on" : "There is no network");
    if (spec.packageIndex().isPresent()) {
      return network + ". " + installs(spec) + ".";
    }
    return network + (open ? "." : ", and packages cannot be installed.");
  }

  /** What holds on every runtime that accepts the spec. */
  static List<String> promisedBy(SandboxSpec spec) {
    return Stream.concat(
            hosts(spec).stream(), spec.packageIndex().map(index -> installs(spec)).stream())
        .map(sentence -> sentence + ".")
        .toList();
  }

  /** Absent without an allow-list. */
  public static Optional<String> hosts(SandboxSpec spec) {
    return spec.network()
        .map(NetworkPolicy::hosts)
        .filter(hosts -> !hosts.isEmpty())
        .map(
            hosts ->
                "Only these hosts can be reached, over HTTP or HTTPS through the proxy in $https_proxy: "
                    + Text.list(hosts));
  }

  /** For a spec that has an index. */
  public static String installs(SandboxSpec spec) {
    return spec.allowedPackages().isEmpty()
        ? "Python packages can be installed with pip install"
        : "Only these Python packages can be installed, with pip install: "
            + Text.list(new TreeSet<>(spec.allowedPackages()));
  }

  public static boolean mayInstall(SandboxSpec spec, String name) {
    return spec.allowedPackages().isEmpty()
        || PackageNames.normalize(name).filter(spec.allowedPackages()::contains).isPresent();
  }
}
