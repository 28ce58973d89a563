package dev.langchain4j.sandbox.approval;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.internal.Folders;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * Keeps approval requests as small records that are written once, in a group for each conversation.
 * Groups and names are made of letters, digits and {@code .-}. Implementations are thread-safe.
 */
public interface ApprovalStore {
  /**
   * Keeps each record as a file. Several instances may share the folder, which must allow hard
   * links.
   *
   * @throws SandboxException if the folder cannot be made or written to
   */
  static ApprovalStore inFolder(Path folder) {
    return new FolderApprovalStore(Folders.createPrivate(folder));
  }

  /**
   * Stores a record durably, all or nothing, unless there is one of that name. Of callers who race,
   * in any process, exactly one gets true: running at most once rests on this.
   */
  boolean create(String group, String name, byte[] record) throws IOException;

  Optional<byte[]> read(String group, String name) throws IOException;

  List<String> groups() throws IOException;

  List<String> names(String group) throws IOException;

  /** A record that is not there is no error. */
  void delete(String group, String name) throws IOException;
}
