package dev.langchain4j.sandbox.docker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.SandboxSpec;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.FileStore;
import java.nio.file.FileSystem;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.nio.file.WatchService;
import java.nio.file.attribute.UserPrincipalLookupService;
import java.nio.file.spi.FileSystemProvider;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Mounts from a JVM on Windows. Jimfs cannot stand in, since it refuses a root with no drive. */
class WindowsPathsTest {
  @ParameterizedTest
  @CsvSource({
    "/data/prices, /data/prices",
    "D:/data, D:\\data",
    "data, C:\\app\\data",
    "//server/share/data, \\\\server\\share\\data"
  })
  void should_give_a_drive_only_to_a_path_that_means_this_machine(String written, String sent) {
    Path source = new WindowsNames().getPath(written);
    SandboxSpec spec = SandboxSpec.builder().mountReadOnly(source, "/data", "Prices").build();

    assertThat(ContainerOptions.enginePath(source)).isEqualTo(sent);
    assertThat(ContainerOptions.enginePath(spec.dataSets().get(0).source())).isEqualTo(sent);
  }

  @Test
  void should_resolve_a_relative_path_of_this_system() {
    assertThat(ContainerOptions.enginePath(Path.of("data")))
        .isEqualTo(Path.of("data").toAbsolutePath().toString());
  }

  /** Spells paths as the JDK does on Windows, in the working directory {@code C:\app}. */
  private static final class WindowsNames extends FileSystem {
    private static final Pattern ROOT = Pattern.compile("^(\\w:|\\\\\\\\\\w+\\\\\\w+)?\\\\");

    @Override
    public Path getPath(String first, String... more) {
      String text = first.replace('/', '\\');
      Matcher root = ROOT.matcher(text);
      boolean rooted = root.find();
      String start = !rooted ? "C:\\app\\" : root.group(1) == null ? "C:" : "";
      return (Path)
          Proxy.newProxyInstance(
              getClass().getClassLoader(),
              new Class<?>[] {Path.class},
              (path, method, arguments) ->
                  switch (method.getName()) {
                    case "toString" -> text;
                    case "getFileSystem" -> this;
                    case "getRoot" -> rooted ? getPath(root.group()) : null;
                    case "toAbsolutePath" -> getPath(start + text);
                    default -> throw new UnsupportedOperationException(method.getName());
                  });
    }

    @Override
    public String getSeparator() {
      return "\\";
    }

    @Override
    public FileSystemProvider provider() {
      throw new UnsupportedOperationException();
    }

    @Override
    public void close() throws IOException {
      throw new UnsupportedOperationException();
    }

    @Override
    public boolean isOpen() {
      throw new UnsupportedOperationException();
    }

    @Override
    public boolean isReadOnly() {
      throw new UnsupportedOperationException();
    }

    @Override
    public Iterable<Path> getRootDirectories() {
      throw new UnsupportedOperationException();
    }

    @Override
    public Iterable<FileStore> getFileStores() {
      throw new UnsupportedOperationException();
    }

    @Override
    public Set<String> supportedFileAttributeViews() {
      throw new UnsupportedOperationException();
    }

    @Override
    public PathMatcher getPathMatcher(String pattern) {
      throw new UnsupportedOperationException();
    }

    @Override
    public UserPrincipalLookupService getUserPrincipalLookupService() {
      throw new UnsupportedOperationException();
    }

    @Override
    public WatchService newWatchService() {
      throw new UnsupportedOperationException();
    }
  }
}
