/** Sandboxes as Kubernetes pods, which all replicas of an application share. */
@NullMarked
package dev.langchain4j.sandbox.kubernetes;

import org.jspecify.annotations.NullMarked;
