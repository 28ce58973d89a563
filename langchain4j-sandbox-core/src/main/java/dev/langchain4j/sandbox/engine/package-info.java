/** Sandboxes behind LangChain4j's {@code CodeExecutionEngine}. */
@NullMarked
package dev.langchain4j.sandbox.engine;

import org.jspecify.annotations.NullMarked;
