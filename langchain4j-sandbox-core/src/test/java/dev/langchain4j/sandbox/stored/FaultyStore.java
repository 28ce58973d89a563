package dev.langchain4j.sandbox.stored;

import dev.langchain4j.sandbox.internal.coordination.MemoryRecordStore;
import dev.langchain4j.sandbox.store.ApprovalStore;
import dev.langchain4j.sandbox.store.JournalStore;
import dev.langchain4j.sandbox.store.RecordStore;
import dev.langchain4j.sandbox.store.SandboxStore;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** One instance's view of a store, which a test can take away, fill, or watch. */
public final class FaultyStore implements SandboxStore {
  public enum Fault {
    NONE,
    AWAY,
    FULL
  }

  /** Runs before each call, with the method's name and its arguments. */
  public interface Hook {
    void before(String method, List<Object> arguments) throws Exception;
  }

  private final SandboxStore store;
  public volatile Fault fault = Fault.NONE;
  public volatile Hook hook = (method, arguments) -> {};

  /** The journals that were written through it. */
  public final Set<String> journalNames = ConcurrentHashMap.newKeySet();

  public FaultyStore(SandboxStore store) {
    this.store = store;
  }

  /** A store in memory, for tests that write more than a disk can sync. */
  public static SandboxStore inMemory() {
    RecordStore checkpoints = new MemoryRecordStore(Integer.MAX_VALUE);
    RecordStore approvals = new MemoryRecordStore(Integer.MAX_VALUE);
    JournalStore journals = JournalStore.inMemory(32 << 20);
    return new SandboxStore() {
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
        return proxy(ApprovalStore.class, approvals, (method, arguments) -> {});
      }
    };
  }

  private static <T> T proxy(Class<T> type, Object real, Hook hook) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (self, method, values) -> {
              hook.before(method.getName(), values == null ? List.of() : List.of(values));
              try {
                return method.invoke(real, values);
              } catch (InvocationTargetException e) {
                throw e.getCause();
              }
            }));
  }

  private void before(String method, List<Object> arguments) throws Exception {
    hook.before(method, arguments);
    if (method.equals("append")) {
      journalNames.add((String) arguments.get(0));
    }
    if (fault == Fault.AWAY) {
      throw new IOException("Connection refused");
    } else if (fault == Fault.FULL && (method.equals("create") || method.equals("append"))) {
      throw new IOException("No space left on device");
    }
  }

  @Override
  public RecordStore checkpoints() {
    return proxy(RecordStore.class, store.checkpoints(), this::before);
  }

  @Override
  public JournalStore journals() {
    return proxy(JournalStore.class, store.journals(), this::before);
  }

  @Override
  public ApprovalStore approvals() {
    return proxy(ApprovalStore.class, store.approvals(), this::before);
  }
}
