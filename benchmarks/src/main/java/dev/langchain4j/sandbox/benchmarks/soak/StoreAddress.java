package dev.langchain4j.sandbox.benchmarks.soak;

import dev.langchain4j.sandbox.store.SandboxStore;
import java.nio.file.Path;
import org.apache.tomcat.jdbc.pool.DataSource;

/** Where the soak's store is: a folder's path, or a JDBC address of PostgreSQL. */
record StoreAddress(String value) {
  /** It is passed in the environment, since the address holds a password. */
  static final String VARIABLE = "SOAK_STORE";

  private static final int CONNECTIONS = 8;

  static StoreAddress fromEnvironment() {
    return new StoreAddress(System.getenv(VARIABLE));
  }

  /**
   * The pool has a fixed size, so its sockets are not taken for leftovers. It ends with the JVM.
   */
  SandboxStore open() {
    if (!value.startsWith("jdbc:")) {
      return SandboxStore.inFolder(Path.of(value));
    }
    DataSource pool = new DataSource();
    pool.setDriverClassName("org.postgresql.Driver");
    pool.setUrl(value);
    pool.setInitialSize(CONNECTIONS);
    pool.setMinIdle(CONNECTIONS);
    pool.setMaxIdle(CONNECTIONS);
    pool.setMaxActive(CONNECTIONS);
    return SandboxStore.inDatabase(pool);
  }
}
