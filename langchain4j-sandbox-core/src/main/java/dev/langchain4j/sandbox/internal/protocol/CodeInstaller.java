package dev.langchain4j.sandbox.internal.protocol;

import dev.langchain4j.sandbox.ApplicationCode;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.Json;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.util.Enumeration;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Sends the supervisor the packages and skills that it lacks. They go as one upload, which is a
 * frame for each file, since a polled sandbox takes several calls to its service for each upload.
 */
record CodeInstaller(Transfers transfers, SupervisedWorkspace workspace) {
  /** What messages call the files. */
  private static final String SUBJECT = "packages and skills";

  private static final int MAX_INSTALLED = 1000;

  void install(ApplicationCode code) {
    List<String> installed = Json.strings(workspace.askJson("installed", SUBJECT), MAX_INSTALLED);
    List<Map.Entry<String, Supplier<byte[]>>> missing =
        code.files().entrySet().stream()
            .filter(file -> !installed.contains(componentOf(file.getKey())))
            .toList();
    if (!missing.isEmpty()) {
      InputStream frames = new SequenceInputStream(new Frames(missing.iterator()));
      Failures.io("read the " + SUBJECT, () -> transfers.upload("install", SUBJECT, frames));
    }
  }

  /** The first two parts of a path, such as {@code skills/invoices}. */
  private static String componentOf(String path) {
    int end = path.indexOf('/', path.indexOf('/') + 1);
    return end < 0 ? path : path.substring(0, end);
  }

  /** Reads each file only when its turn comes. */
  @SuppressWarnings("JdkObsolete") // SequenceInputStream takes nothing else.
  private record Frames(Iterator<Map.Entry<String, Supplier<byte[]>>> files)
      implements Enumeration<InputStream> {
    @Override
    public boolean hasMoreElements() {
      return files.hasNext();
    }

    @Override
    public InputStream nextElement() {
      Map.Entry<String, Supplier<byte[]>> file = files.next();
      Frame frame =
          new Frame(
              Json.object().put("type", "file").put("path", file.getKey()), file.getValue().get());
      return new ByteArrayInputStream(frame.encode());
    }
  }
}
