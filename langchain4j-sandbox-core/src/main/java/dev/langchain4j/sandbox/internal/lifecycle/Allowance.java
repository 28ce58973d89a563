package dev.langchain4j.sandbox.internal.lifecycle;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Text;
import java.io.IOException;
import java.io.OutputStream;

/** A number of bytes that one or more files from a sandbox may take together. */
final class Allowance {
  private final String complaint;
  private long left;

  interface Target {
    void write(byte[] bytes, int offset, int length) throws IOException;
  }

  /** The complaint follows a file's name in the error. */
  Allowance(long bytes, String complaint) {
    this.left = bytes;
    this.complaint = complaint;
  }

  OutputStream limit(String path, Target target) {
    return new OutputStream() {
      @Override
      public void write(int one) throws IOException {
        write(new byte[] {(byte) one}, 0, 1);
      }

      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        left -= length;
        if (left < 0) {
          throw new SandboxException(Reason.TOO_LARGE, Text.quote(path) + " " + complaint);
        }
        target.write(bytes, offset, length);
      }
    };
  }
}
