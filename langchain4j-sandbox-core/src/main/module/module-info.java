/**
 * The build adds this to the finished jar, and scripts/check-consumer checks it. It is open because
 * LangChain4j and Jackson use reflection. LangChain4j's modules are named after its jars' files.
 */
open module dev.langchain4j.sandbox {
  requires transitive langchain4j;
  requires transitive langchain4j.core;
  requires transitive java.sql;
  requires com.fasterxml.jackson.databind;
  requires com.github.albfernandez.juniversalchardet;
  requires com.github.benmanes.caffeine;
  requires dev.failsafe.core;
  requires java.desktop;
  requires org.jsoup;
  requires org.slf4j;
  requires org.yaml.snakeyaml;
  requires static org.jspecify;

  // Micrometer and langchain4j-agentic are optional. They are automatic modules, so they are read
  // whenever they are on the module path.

  exports dev.langchain4j.sandbox;
  exports dev.langchain4j.sandbox.approval;
  exports dev.langchain4j.sandbox.engine;
  exports dev.langchain4j.sandbox.journal;
  exports dev.langchain4j.sandbox.local;
  exports dev.langchain4j.sandbox.metrics;
  exports dev.langchain4j.sandbox.rag;
  exports dev.langchain4j.sandbox.spi;
  exports dev.langchain4j.sandbox.spi.supervisor;
  exports dev.langchain4j.sandbox.store;
  exports dev.langchain4j.sandbox.testing;
}
