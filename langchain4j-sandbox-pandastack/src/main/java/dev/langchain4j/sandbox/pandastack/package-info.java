/** Runs sandboxes in PandaStack's Firecracker microVMs. */
@NullMarked
package dev.langchain4j.sandbox.pandastack;

import org.jspecify.annotations.NullMarked;
