/** What a runtime implements. Applications only pass a runtime to the registry. */
@NullMarked
package dev.langchain4j.sandbox.spi;

import org.jspecify.annotations.NullMarked;
