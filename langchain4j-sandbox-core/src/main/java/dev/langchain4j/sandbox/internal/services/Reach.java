package dev.langchain4j.sandbox.internal.services;

import dev.langchain4j.sandbox.NetworkPolicy;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.spi.Capabilities;
import dev.langchain4j.sandbox.spi.Service;
import java.util.Optional;
import java.util.TreeSet;

/** What a spec lets the code reach: whether a runtime can give that, and how to say it. */
public final class Reach {
  private static final int MAX_LIST_CHARACTERS = 600;

  private Reach() {}

  /** Refuses, by name, a setting that the runtime cannot offer or enforce. */
  public static void check(SandboxSpec spec, Capabilities capabilities) {
    Service.of(spec).forEach(service -> require(service, capabilities));
    NetworkPolicy policy = spec.network().orElse(null);
    if (policy != null
        && capabilities.isolated()
        && policy.isOpen() != capabilities.networkOpen()) {
      throw new SandboxException(
          Reason.UNSUPPORTED,
          capabilities.name()
              + (policy.isOpen()
                  ? " has no network for NetworkPolicy.open(). Give the runtime one, or list hosts with NetworkPolicy.allow"
                  : " was given an open network, so it cannot enforce the spec's NetworkPolicy. Remove one of the two"));
    }
  }

  public static void require(Service service, Capabilities capabilities) {
    if (capabilities.services().contains(service)) {
      return;
    }
    String setting =
        switch (service) {
          case HOSTS -> "NetworkPolicy.allow";
          case PACKAGES -> "a packageIndex";
          case TOOLS -> "javaTools";
        };
    throw new SandboxException(
        Reason.UNSUPPORTED,
        capabilities.name()
            + " cannot offer "
            + setting
            + (capabilities.services().isEmpty()
                ? ". Leave it unset, or use another runtime"
                : " while it denies the code sockets. Leave it unset, or state that the network is denied in another way (networkPolicyEnforced)"));
  }

  /** For a tool's description. */
  public static String describe(SandboxSpec spec, Capabilities capabilities) {
    boolean installs = spec.packageIndex().isPresent();
    Optional<String> network =
        hosts(spec)
            .or(() -> Optional.of("The network is on").filter(on -> capabilities.networkOpen()));
    if (installs) {
      return network.orElse("There is no network") + ". " + installs(spec) + ".";
    }
    return network.orElse("There is no network")
        + (capabilities.networkOpen() ? "." : ", and packages cannot be installed.");
  }

  /** Absent without an allow-list. */
  public static Optional<String> hosts(SandboxSpec spec) {
    return spec.network()
        .map(NetworkPolicy::hosts)
        .filter(hosts -> !hosts.isEmpty())
        .map(
            hosts ->
                "Only these hosts can be reached, over HTTP or HTTPS through the proxy in $https_proxy: "
                    + list(hosts));
  }

  /** For a spec that has an index. */
  public static String installs(SandboxSpec spec) {
    return spec.allowedPackages().isEmpty()
        ? "Python packages can be installed with pip install"
        : "Only these Python packages can be installed, with pip install: "
            + list(new TreeSet<>(spec.allowedPackages()));
  }

  public static boolean mayInstall(SandboxSpec spec, String name) {
    return spec.allowedPackages().isEmpty()
        || PackageNames.normalize(name).filter(spec.allowedPackages()::contains).isPresent();
  }

  static String list(Iterable<String> names) {
    return Text.line(String.join(", ", names), MAX_LIST_CHARACTERS);
  }
}
