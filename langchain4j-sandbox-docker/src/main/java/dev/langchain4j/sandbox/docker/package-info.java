/** Sandboxes as Docker containers: {@link dev.langchain4j.sandbox.docker.DockerRuntime}. */
@NullMarked
package dev.langchain4j.sandbox.docker;

import org.jspecify.annotations.NullMarked;
