/** Deciding, by rule or by a person, whether a model's code may run. */
@NullMarked
package dev.langchain4j.sandbox.approval;

import org.jspecify.annotations.NullMarked;
