package dev.langchain4j.sandbox;

import dev.langchain4j.sandbox.SandboxSpec.Setup;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/** The set-up steps that a spec's builder makes. They are records, so equal steps are equal. */
final class SetupSteps {
  private SetupSteps() {}

  record Upload(Path source) implements Setup {
    @Override
    public void applyTo(Sandbox sandbox) {
      sandbox.files().upload(source);
    }
  }

  record File(String path, ByteBuffer content) implements Setup {
    @Override
    public void applyTo(Sandbox sandbox) {
      byte[] bytes = new byte[content.capacity()];
      content.get(0, bytes);
      sandbox.files().write(path, bytes);
    }
  }

  record Code(Language language, String code) implements Setup {
    @Override
    public void applyTo(Sandbox sandbox) {
      sandbox.run(Cell.of(language, code)).orThrow();
    }
  }
}
