package dev.langchain4j.sandbox.contract;

import dev.langchain4j.sandbox.store.ApprovalStore;
import dev.langchain4j.sandbox.store.JournalStore;
import dev.langchain4j.sandbox.store.RecordStore;
import dev.langchain4j.sandbox.store.SandboxStore;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Path;

/** A store in a folder, which shows each record of a checkpoint to a test before it is written. */
public final class WatchedStore implements SandboxStore {
  /** What it throws fails the write. */
  public interface Watcher {
    void creating(String name, byte[] record) throws IOException, InterruptedException;
  }

  private final SandboxStore store;
  private final Watcher watcher;

  public WatchedStore(Path folder, Watcher watcher) {
    this.store = SandboxStore.inFolder(folder);
    this.watcher = watcher;
  }

  @Override
  public RecordStore checkpoints() {
    return (RecordStore)
        Proxy.newProxyInstance(
            RecordStore.class.getClassLoader(),
            new Class<?>[] {RecordStore.class},
            (proxy, method, values) -> {
              if (method.getName().equals("create")) {
                watcher.creating((String) values[1], (byte[]) values[2]);
              }
              return method.invoke(store.checkpoints(), values);
            });
  }

  @Override
  public JournalStore journals() {
    return store.journals();
  }

  @Override
  public ApprovalStore approvals() {
    return store.approvals();
  }
}
