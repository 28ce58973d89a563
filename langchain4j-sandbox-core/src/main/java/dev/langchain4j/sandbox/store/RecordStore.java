package dev.langchain4j.sandbox.store;

import java.io.IOException;
import java.util.List;
import java.util.Optional;

/**
 * Keeps records that are written once, in groups. A group is named by 40 hexadecimal digits, and a
 * record by up to 100 letters, digits and {@code .-}. Implementations are thread-safe.
 */
public interface RecordStore {
  /**
   * Stores a record durably, all or nothing, unless there is one of that name. Of callers who race,
   * in any process, exactly one gets true: approvals and checkpoints both rest on this.
   */
  boolean create(String group, String name, byte[] record) throws IOException;

  /** Empty if there is no such record. */
  Optional<byte[]> read(String group, String name) throws IOException;

  /** The groups that have records, in any order. */
  List<String> groups() throws IOException;

  /** The names of a group's records, in any order. Empty for an unknown group. */
  List<String> names(String group) throws IOException;

  /** A record that is not there is no error. */
  void delete(String group, String name) throws IOException;
}
