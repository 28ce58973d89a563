/** A ready-made environment, for runtimes that can start a process and reach its streams. */
@NullMarked
package dev.langchain4j.sandbox.spi.supervisor;

import org.jspecify.annotations.NullMarked;
