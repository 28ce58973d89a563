package dev.langchain4j.sandbox.spi;

import dev.langchain4j.sandbox.SandboxSpec;
import java.util.EnumSet;
import java.util.Set;

/** Something that the JVM offers to the code in a sandbox. Later releases may add services. */
public enum Service {
  /** An HTTP proxy to the hosts of an allow-list. */
  HOSTS,
  /** A package index. */
  PACKAGES,
  /** The application's Java tools. */
  TOOLS;

  /** Those that a sandbox with this spec has for its whole life. */
  public static Set<Service> of(SandboxSpec spec) {
    Set<Service> services = EnumSet.noneOf(Service.class);
    if (spec.network().filter(policy -> !policy.hosts().isEmpty()).isPresent()) {
      services.add(HOSTS);
    }
    if (spec.packageIndex().isPresent()) {
      services.add(PACKAGES);
    }
    return services;
  }
}
