package dev.langchain4j.sandbox.internal;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import java.io.IOException;
import java.nio.file.NoSuchFileException;

/** The exceptions that several layers throw, worded once. */
public final class Failures {
  private Failures() {}

  /** Also sets the thread's interrupt flag again. */
  public static SandboxException cancelled(InterruptedException cause) {
    Thread.currentThread().interrupt();
    return new SandboxException(Reason.CANCELLED, "The calling thread was interrupted", cause);
  }

  /** Leaves the interrupt flag set. */
  public static void throwIfInterrupted() {
    if (Thread.currentThread().isInterrupted()) {
      throw cancelled(new InterruptedException());
    }
  }

  public static SandboxException lost(String cause) {
    return new SandboxException(
        Reason.LOST, "The sandbox is gone, with its variables and files: " + cause);
  }

  public static SandboxException closed() {
    return new SandboxException(Reason.CLOSED, "The sandbox or its registry is closed");
  }

  public static SandboxException noSuchFile(String quotedPath) {
    return new SandboxException(
        Reason.NOT_FOUND, "There is no file or folder " + quotedPath + " in the workspace");
  }

  /** Does work on a workspace's file. A file that is not there is no error. */
  public static void ignoreNotFound(Runnable work) {
    try {
      work.run();
    } catch (SandboxException e) {
      if (e.reason() != Reason.NOT_FOUND) {
        throw e;
      }
    }
  }

  /** Work that may fail with an {@link IOException}. */
  public interface Io<T> {
    T get() throws IOException;
  }

  /** Does the work, and turns its failure into a {@link SandboxException}. */
  public static <T> T io(String action, Io<T> work) {
    try {
      return work.get();
    } catch (IOException e) {
      throw io(action, e);
    }
  }

  /** As {@link Io}, with no result. */
  public interface IoAction {
    void run() throws IOException;
  }

  public static void run(String action, IoAction work) {
    try {
      work.run();
    } catch (IOException e) {
      throw io(action, e);
    }
  }

  public static SandboxException io(String action, IOException cause) {
    return new SandboxException(
        cause instanceof NoSuchFileException ? Reason.NOT_FOUND : Reason.IO,
        "Could not " + action + ": " + cause,
        cause);
  }
}
