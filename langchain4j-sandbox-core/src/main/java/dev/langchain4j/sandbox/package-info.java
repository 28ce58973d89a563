/**
 * A code interpreter for LangChain4j. Start with {@link dev.langchain4j.sandbox.SandboxRegistry}
 * and {@link dev.langchain4j.sandbox.CodeInterpreter}.
 */
@NullMarked
package dev.langchain4j.sandbox;

import org.jspecify.annotations.NullMarked;
