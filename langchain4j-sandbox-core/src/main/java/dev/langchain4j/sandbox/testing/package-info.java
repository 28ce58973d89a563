/** A runtime for unit tests of applications, which needs no Python and no Docker. */
@NullMarked
package dev.langchain4j.sandbox.testing;

import org.jspecify.annotations.NullMarked;
