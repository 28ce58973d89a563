package dev.langchain4j.sandbox.store;

import java.nio.file.Path;

/** A folder with one below it for each of the three things stored. */
final class FolderStore implements SandboxStore {
  private final RecordStore checkpoints;
  private final JournalStore journals;
  private final ApprovalStore approvals;

  FolderStore(Path folder) {
    checkpoints = new FolderRecords(folder.resolve("checkpoints"));
    journals = JournalStore.inFolder(folder.resolve("journal"));
    approvals = ApprovalStore.inFolder(folder.resolve("approvals"));
  }

  @Override
  public RecordStore checkpoints() {
    return checkpoints;
  }

  @Override
  public JournalStore journals() {
    return journals;
  }

  @Override
  public ApprovalStore approvals() {
    return approvals;
  }
}
