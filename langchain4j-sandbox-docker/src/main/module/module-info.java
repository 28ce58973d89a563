/** The build adds this to the finished jar, and scripts/check-consumer checks it. */
open module dev.langchain4j.sandbox.docker {
  requires transitive dev.langchain4j.sandbox;
  requires transitive com.github.dockerjava.api;
  requires com.fasterxml.jackson.databind;
  requires com.github.benmanes.caffeine;
  requires com.github.dockerjava.core;
  requires com.github.dockerjava.transport;
  requires com.github.dockerjava.transport.zerodep;
  requires org.apache.commons.codec;
  requires org.apache.commons.compress;
  requires org.apache.commons.io;
  requires org.apache.commons.lang3;
  requires org.slf4j;
  requires static org.jspecify;

  // docker-java needs these too, and its automatic modules cannot say so.
  requires com.google.common;
  requires java.security.jgss;

  exports dev.langchain4j.sandbox.docker;
}
