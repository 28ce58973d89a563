/** Spring Boot auto-configuration. An AI Service opts in with {@code @WithCodeInterpreter}. */
@NullMarked
package dev.langchain4j.sandbox.spring;

import org.jspecify.annotations.NullMarked;
