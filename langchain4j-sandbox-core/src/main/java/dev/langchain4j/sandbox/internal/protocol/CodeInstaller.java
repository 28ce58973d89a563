package dev.langchain4j.sandbox.internal.protocol;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.sandbox.ApplicationCode;
import dev.langchain4j.sandbox.internal.ChunkedInput;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.Json;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
    Iterator<Map.Entry<String, Supplier<byte[]>>> missing =
        code.files().entrySet().stream()
            .filter(file -> !installed.contains(componentOf(file.getKey())))
            .iterator();
    if (missing.hasNext()) {
      // Reads each file only when its turn comes.
      InputStream frames =
          new ChunkedInput(
              () -> missing.hasNext() ? Optional.of(frameOf(missing.next())) : Optional.empty());
      Failures.io("read the " + SUBJECT, () -> transfers.upload("install", SUBJECT, frames));
    }
  }

  /** The first two parts of a path, such as {@code skills/invoices}. */
  private static String componentOf(String path) {
    int end = path.indexOf('/', path.indexOf('/') + 1);
    return end < 0 ? path : path.substring(0, end);
  }

  private static ByteBuffer frameOf(Map.Entry<String, Supplier<byte[]>> file) {
    ObjectNode header = Json.object().put("type", "file").put("path", file.getKey());
    return ByteBuffer.wrap(new Frame(header, file.getValue().get()).encode());
  }
}
