/** Where conversations' files, variables, journals and approvals outlive their sandboxes. */
@NullMarked
package dev.langchain4j.sandbox.store;

import org.jspecify.annotations.NullMarked;
