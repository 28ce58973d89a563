package dev.langchain4j.sandbox.store;

import dev.langchain4j.sandbox.approval.ApprovalStore;
import dev.langchain4j.sandbox.internal.records.FolderRecords;
import dev.langchain4j.sandbox.journal.JournalStore;
import java.nio.file.Path;

/** A folder with one below it for each of the three things stored. */
final class FolderStore extends FolderRecords implements SandboxStore {
  private final JournalStore journal;
  private final ApprovalStore approvals;

  FolderStore(Path folder) {
    super(folder.resolve("checkpoints"));
    journal = JournalStore.inFolder(folder.resolve("journal"));
    approvals = ApprovalStore.inFolder(folder.resolve("approvals"));
  }

  @Override
  public JournalStore journal() {
    return journal;
  }

  @Override
  public ApprovalStore approvals() {
    return approvals;
  }
}
