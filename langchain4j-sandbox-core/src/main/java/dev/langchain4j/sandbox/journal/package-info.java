/** The record of what ran in each sandbox. */
@NullMarked
package dev.langchain4j.sandbox.journal;

import org.jspecify.annotations.NullMarked;
