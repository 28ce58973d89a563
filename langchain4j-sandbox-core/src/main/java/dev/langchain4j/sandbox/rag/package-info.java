/** Puts retrieved content where code can read it. */
@NullMarked
package dev.langchain4j.sandbox.rag;

import org.jspecify.annotations.NullMarked;
