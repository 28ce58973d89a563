package dev.langchain4j.sandbox.spi;

import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.internal.Checks;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a prepared runtime offers. It drives the tool descriptions and the contract suite.
 * Immutable.
 */
public final class Capabilities {
  private final String name;
  private final boolean isolated;
  private final boolean networkOpen;
  private final boolean attachable;
  private final Set<SandboxSpec.Limit> unenforced;
  private final Set<Language> languages;
  private final String pythonVersion;
  private final List<String> packages;
  private final Set<String> programs;
  private final Set<Service> services;
  private final @Nullable String applicationFolder;
  private final boolean mountsDataSets;
  private final Set<String> mounts;

  private Capabilities(Builder builder) {
    name = builder.name;
    isolated = builder.isolated;
    networkOpen = builder.networkOpen;
    attachable = builder.attachable;
    unenforced = builder.unenforced;
    languages = builder.languages;
    pythonVersion = builder.pythonVersion;
    packages = builder.packages;
    programs = builder.programs;
    services = builder.services;
    applicationFolder = builder.applicationFolder;
    mountsDataSets = builder.mountsDataSets;
    mounts = builder.mounts;
  }

  /** Starts from an isolated runtime with no network that enforces every limit and runs Python. */
  public static Builder builder(String name) {
    return new Builder(Checks.notBlank(name, "name"));
  }

  /** What messages call the runtime: by custom, its class's simple name. */
  public String name() {
    return name;
  }

  /** False if it protects nothing, in which case any limit is accepted. */
  public boolean isolated() {
    return isolated;
  }

  /** Whether the code can reach a network. */
  public boolean networkOpen() {
    return networkOpen;
  }

  /** Whether other instances can attach to its environments. Then closing only detaches. */
  public boolean attachable() {
    return attachable;
  }

  /** The registry refuses a spec that chose one of these, and logs their defaults once. */
  public Set<SandboxSpec.Limit> unenforced() {
    return unenforced;
  }

  public Set<Language> languages() {
    return languages;
  }

  /** Such as {@code 3.13}; {@code 3} if it is not known. */
  public String pythonVersion() {
    return pythonVersion;
  }

  /** The installed Python packages that are worth telling a model of. */
  public List<String> packages() {
    return packages;
  }

  /** The installed command-line programs that are worth telling a model of, such as {@code jq}. */
  public Set<String> programs() {
    return programs;
  }

  /** What its environments can {@link Environment#offer}. The library refuses the others. */
  public Set<Service> services() {
    return services;
  }

  /**
   * Where {@link Environment#install} puts its files: an absolute path, or one from the workspace.
   * If it is absent, the registry refuses a spec with packages or skills.
   */
  public Optional<String> applicationFolder() {
    return Optional.ofNullable(applicationFolder);
  }

  /** Whether it mounts a spec's {@link SandboxSpec#dataSets()}. If not, those are refused. */
  public boolean mountsDataSets() {
    return mountsDataSets;
  }

  /** The paths at which it shows the application's data to every sandbox, read-only. */
  public Set<String> mounts() {
    return mounts;
  }

  /** Builds {@link Capabilities}. */
  public static final class Builder {
    private final String name;
    private boolean isolated = true;
    private boolean networkOpen;
    private boolean attachable;
    private Set<SandboxSpec.Limit> unenforced = Set.of();
    private Set<Language> languages = Set.of(Language.PYTHON);
    private String pythonVersion = "3";
    private List<String> packages = List.of();
    private Set<String> programs = Set.of();
    private Set<Service> services = Set.of();
    private @Nullable String applicationFolder;
    private boolean mountsDataSets;
    private Set<String> mounts = Set.of();

    private Builder(String name) {
      this.name = name;
    }

    public Builder isolated(boolean isolated) {
      this.isolated = isolated;
      return this;
    }

    public Builder networkOpen(boolean networkOpen) {
      this.networkOpen = networkOpen;
      return this;
    }

    public Builder attachable(boolean attachable) {
      this.attachable = attachable;
      return this;
    }

    public Builder unenforced(Set<SandboxSpec.Limit> unenforced) {
      this.unenforced = Set.copyOf(unenforced);
      return this;
    }

    public Builder languages(Set<Language> languages) {
      this.languages = Set.copyOf(languages);
      return this;
    }

    public Builder pythonVersion(String pythonVersion) {
      this.pythonVersion = pythonVersion;
      return this;
    }

    public Builder packages(List<String> packages) {
      this.packages = List.copyOf(packages);
      return this;
    }

    public Builder programs(Set<String> programs) {
      this.programs = Set.copyOf(programs);
      return this;
    }

    public Builder services(Set<Service> services) {
      this.services = Set.copyOf(services);
      return this;
    }

    public Builder applicationFolder(String applicationFolder) {
      this.applicationFolder = Checks.notBlank(applicationFolder, "applicationFolder");
      return this;
    }

    public Builder mountsDataSets(boolean mountsDataSets) {
      this.mountsDataSets = mountsDataSets;
      return this;
    }

    public Builder mounts(Set<String> mounts) {
      this.mounts = Set.copyOf(mounts);
      return this;
    }

    public Capabilities build() {
      return new Capabilities(this);
    }
  }
}
