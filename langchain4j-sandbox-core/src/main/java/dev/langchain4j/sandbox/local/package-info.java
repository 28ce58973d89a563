/** Runtimes that start sandboxes as child processes of the JVM, with no daemon. */
@NullMarked
package dev.langchain4j.sandbox.local;

import org.jspecify.annotations.NullMarked;
