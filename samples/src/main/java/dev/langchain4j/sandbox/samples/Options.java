package dev.langchain4j.sandbox.samples;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A demo's command line and environment, which {@code scripts/demo --help} describes. */
record Options(
    String demo,
    String runtime,
    Optional<Path> file,
    List<String> questions,
    Path output,
    int port,
    Map<String, String> environment) {

  static Options parse(List<String> arguments, Map<String, String> environment) {
    Deque<String> rest = new ArrayDeque<>(arguments);
    String demo = rest.isEmpty() || rest.getFirst().startsWith("-") ? "chat" : rest.removeFirst();
    String runtime = "docker";
    Optional<Path> file = Optional.empty();
    List<String> questions = new ArrayList<>();
    Path output = Path.of("demo-output");
    int port = 8080;
    while (!rest.isEmpty()) {
      String option = rest.removeFirst();
      switch (option) {
        case "--runtime" -> runtime = value(option, rest);
        case "--file" -> file = Optional.of(Path.of(value(option, rest)));
        case "--question" -> questions.add(value(option, rest));
        case "--output" -> output = Path.of(value(option, rest));
        case "--port" -> port = port(value(option, rest));
        default -> throw new IllegalArgumentException("There is no option " + option);
      }
    }
    if (file.isPresent() && !demo.equals("chat")) {
      throw new IllegalArgumentException("--file is only for the chat demo");
    }
    if (file.isPresent() && !Files.isRegularFile(file.get())) {
      throw new IllegalArgumentException("There is no file " + file.get());
    }
    if (file.isEmpty() && !questions.isEmpty()) {
      throw new IllegalArgumentException("--question needs a --file to ask about");
    }
    return new Options(demo, runtime, file, List.copyOf(questions), output, port, environment);
  }

  private static int port(String text) {
    if (!text.matches("[0-9]{1,5}") || Integer.parseInt(text) > 65535) {
      throw new IllegalArgumentException("--port is a number up to 65535, not " + text);
    }
    return Integer.parseInt(text);
  }

  private static String value(String option, Deque<String> rest) {
    if (rest.isEmpty() || rest.getFirst().isBlank()) {
      throw new IllegalArgumentException(option + " needs a value");
    }
    return rest.removeFirst();
  }

  /** An environment variable. An empty one counts as unset. */
  Optional<String> variable(String name) {
    return Optional.ofNullable(environment.get(name)).filter(value -> !value.isBlank());
  }
}
