/** Meters for Micrometer, which the application must have on its class path. */
@NullMarked
package dev.langchain4j.sandbox.metrics;

import org.jspecify.annotations.NullMarked;
