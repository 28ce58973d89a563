package dev.langchain4j.sandbox.agentcore;

import static dev.langchain4j.sandbox.agentcore.ApiError.validate;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;

/**
 * One session of the test server: a folder and real processes, with no isolation. Where AWS
 * promises nothing it takes the less helpful choice: one call at a time, no output before a call
 * ends, no way to stop one, and no state in the shell or in Python.
 */
final class ServedSession {
  private static final int MAX_FILE_BYTES = 100_000_000;

  /** The command's input closes even if the tests are killed. */
  private static final String ENDING_WITH_THE_JVM =
      "exec 3<&0; { read -r _ <&3; kill $$; } >/dev/null 2>&1 & exec ";

  final String id = UUID.randomUUID().toString().replace("-", "");
  final String name;
  final int timeoutSeconds;
  volatile Instant createdAt = Instant.now().truncatedTo(ChronoUnit.MILLIS);

  private final Path folder;
  private final Path home;
  private final Path python;
  private final Map<String, String> environment;
  private final ReentrantLock oneCall = new ReentrantLock(true);
  private final Map<String, Process> processes = new HashMap<>();
  private volatile boolean terminated;

  ServedSession(
      String name, int timeoutSeconds, Path root, Path python, Map<String, String> environment) {
    this.name = name;
    this.timeoutSeconds = timeoutSeconds;
    this.folder = root.resolve(id);
    this.home = folder.resolve("var");
    this.python = python;
    this.environment = Map.copyOf(environment);
  }

  boolean isReady() {
    if (createdAt.plusSeconds(timeoutSeconds).isBefore(Instant.now())) {
      terminate();
    }
    return !terminated;
  }

  ObjectNode describe(String interpreter) {
    return Json.object()
        .put("codeInterpreterIdentifier", interpreter)
        .put("sessionId", id)
        .put("createdAt", createdAt.toString());
  }

  /** Returns the {@code CodeInterpreterResult}. */
  ObjectNode invoke(String tool, JsonNode arguments) throws IOException {
    oneCall.lock();
    try {
      validate(isReady(), "Code interpreter session " + id + " is not active");
      Files.createDirectories(home);
      return switch (tool) {
        case "executeCode" -> executeCode(arguments);
        case "startCommandExecution" -> startCommand(text(arguments, "command"));
        case "getTask" -> task(text(arguments, "taskId"));
        case "writeFiles" -> writeFiles(arguments.path("content"));
        case "readFiles" -> readFiles(arguments.path("paths"));
        default -> throw new ApiError("ValidationException", "This server lacks the tool " + tool);
      };
    } finally {
      oneCall.unlock();
    }
  }

  private static String text(JsonNode fields, String name) {
    validate(fields.path(name).isTextual(), name + " is required");
    return fields.path(name).asText();
  }

  private ObjectNode executeCode(JsonNode arguments) throws IOException {
    String language = text(arguments, "language");
    // AWS's JavaScript may use no file and start no process, so the runtime has no use for it.
    validate(language.equals("python"), "This server runs only Python itself");
    Process kernel = process("python", python.toString(), "-c", source("kernel.py"));
    kernel.getOutputStream().write(Json.bytes(arguments));
    kernel.getOutputStream().write('\n');
    kernel.getOutputStream().flush();
    String line = kernel.inputReader(UTF_8).readLine();
    if (line == null) {
      throw new ApiError("InternalServerException", "The kernel has ended");
    }
    JsonNode output = Json.MAPPER.readTree(line);
    boolean failed = output.path("exitCode").asInt() != 0;
    return result(output.path(failed ? "stderr" : "stdout").asText(), failed)
        .set("structuredContent", output);
  }

  private static String source(String name) throws IOException {
    try (InputStream in = ServedSession.class.getResourceAsStream(name)) {
      return new String(Objects.requireNonNull(in).readAllBytes(), UTF_8);
    }
  }

  private ObjectNode startCommand(String command) throws IOException {
    String task = UUID.randomUUID().toString();
    process(task, "/bin/sh", "-c", ENDING_WITH_THE_JVM + command);
    ObjectNode result = result("Started " + task, false);
    result.putObject("structuredContent").put("taskId", task).put("taskStatus", "submitted");
    return result;
  }

  private synchronized ObjectNode task(String task) throws IOException {
    Process process = processes.get(task);
    if (process == null) {
      throw new ApiError("ResourceNotFoundException", "There is no task " + task);
    }
    ObjectNode result = result("Task " + task, false);
    ObjectNode state = result.putObject("structuredContent").put("taskId", task);
    if (process.isAlive()) {
      state.put("taskStatus", "working");
    } else {
      state
          .put("taskStatus", process.exitValue() == 0 ? "completed" : "failed")
          .put("exitCode", process.exitValue())
          .put("stderr", Files.readString(folder.resolve(task + ".log")));
    }
    return result;
  }

  private ObjectNode writeFiles(JsonNode files) throws IOException {
    for (JsonNode file : files) {
      byte[] bytes =
          file.has("blob") ? file.get("blob").binaryValue() : text(file, "text").getBytes(UTF_8);
      validate(bytes.length <= MAX_FILE_BYTES, "A file is too large");
      Path path = resolve(text(file, "path"));
      Files.createDirectories(path.getParent());
      Files.write(path, bytes);
    }
    return result("Wrote " + files.size() + " files", false);
  }

  private ObjectNode readFiles(JsonNode paths) throws IOException {
    ObjectNode result = Json.object().put("isError", false);
    ArrayNode content = result.putArray("content");
    for (JsonNode name : paths) {
      Path path = resolve(name.asText());
      if (!Files.isRegularFile(path) || Files.size(path) > MAX_FILE_BYTES) {
        return result("Cannot read " + name.asText(), true);
      }
      byte[] bytes = Files.readAllBytes(path);
      ObjectNode resource =
          content
              .addObject()
              .put("type", "resource")
              .putObject("resource")
              .put("uri", "file://" + name.asText());
      // AWS's client takes either form for any file, so small ones come as bytes here.
      if (bytes.length > 1 << 20 && isText(bytes)) {
        resource.put("type", "text").put("text", new String(bytes, UTF_8));
      } else {
        resource.put("type", "blob").put("blob", bytes);
      }
    }
    return result;
  }

  private static boolean isText(byte[] bytes) {
    try {
      return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).hasRemaining();
    } catch (CharacterCodingException e) {
      return false;
    }
  }

  private Path resolve(String path) {
    validate(
        !path.startsWith("/") && !path.contains(".."),
        "Invalid file path: potential path traversal detected");
    return home.resolve(path);
  }

  static ObjectNode result(String text, boolean isError) {
    ObjectNode result = Json.object().put("isError", isError);
    result.putArray("content").addObject().put("type", "text").put("text", text);
    return result;
  }

  private synchronized Process process(String key, String... command) throws IOException {
    validate(!terminated, "Code interpreter session " + id + " is not active");
    if (!processes.containsKey(key)) {
      ProcessBuilder builder =
          new ProcessBuilder(command)
              .directory(home.toFile())
              .redirectError(folder.resolve(key + ".log").toFile());
      builder.environment().clear();
      builder.environment().putAll(environment);
      builder.environment().put("TMPDIR", folder.toString());
      processes.put(key, builder.start());
    }
    return processes.get(key);
  }

  synchronized void terminate() {
    if (!terminated) {
      terminated = true;
      List<ProcessHandle> all = new ArrayList<>();
      for (Process process : processes.values()) {
        Stream.concat(Stream.of(process.toHandle()), process.descendants()).forEach(all::add);
      }
      all.forEach(ProcessHandle::destroyForcibly);
    }
  }
}
