package dev.langchain4j.sandbox.contract;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Writes an application's packages and skills. */
public final class SampleCode {
  private SampleCode() {}

  /** Makes the folders above it too, and returns the one that holds it. */
  public static Path write(Path file, String content) {
    try {
      Files.createDirectories(file.getParent());
      return Files.writeString(file, content).getParent();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Adds a skill whose script is {@code scripts/run.py}, and returns the folder of skills. */
  public static Path skill(Path skills, String name, String description, String script) {
    write(
        skills.resolve(name + "/SKILL.md"),
        "---\nname: %s\ndescription: %s\n---\nRun scripts/run.py\n".formatted(name, description));
    write(skills.resolve(name + "/scripts/run.py"), "#!/usr/bin/env python3\n" + script + "\n");
    return skills;
  }
}
