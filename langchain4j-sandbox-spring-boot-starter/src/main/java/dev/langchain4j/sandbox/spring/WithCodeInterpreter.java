package dev.langchain4j.sandbox.spring;

import dev.langchain4j.sandbox.CodeInterpreter;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Lets an {@code @AiService} run code: it gets all that {@link CodeInterpreter#attachTo} gives, and
 * keeps its own tools and tool provider. An interface that extends this one does not inherit it.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
public @interface WithCodeInterpreter {
  /** The name of a {@link CodeInterpreter} bean. Default: the only one, or the primary one. */
  String value() default "";
}
