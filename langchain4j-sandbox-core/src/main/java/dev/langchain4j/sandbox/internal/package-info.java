/** Not API: this package and those below it may change in any release. */
@NullMarked
package dev.langchain4j.sandbox.internal;

import org.jspecify.annotations.NullMarked;
