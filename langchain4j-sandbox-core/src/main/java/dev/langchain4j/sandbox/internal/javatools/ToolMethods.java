package dev.langchain4j.sandbox.internal.javatools;

import dev.langchain4j.agent.tool.Tool;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Finds an object's {@code @Tool} methods: on its classes, on its interfaces, and behind Spring's
 * proxies. Spring need not be on the class path.
 */
final class ToolMethods {
  private static final String SPRING_PROXY = "org.springframework.aop.SpringProxy";
  private static final String DECORATING_PROXY = "org.springframework.core.DecoratingProxy";

  private final Object object;

  /** The object's own, which for a proxy are all that can be called. */
  private final List<Class<?>> interfaces;

  ToolMethods(Object object) {
    this.object = object;
    interfaces = interfacesOf(object.getClass()).distinct().toList();
  }

  /** The annotated methods: one group for each class, the nearest first, then the interfaces'. */
  List<List<Method>> annotated() {
    List<List<Method>> groups = new ArrayList<>();
    for (Class<?> type = implementation(); type != null; type = type.getSuperclass()) {
      groups.add(annotatedIn(type).toList());
    }
    List<Method> ofClasses = groups.stream().flatMap(List::stream).toList();
    List<Method> ofInterfaces = new ArrayList<>();
    interfaces.stream()
        .sorted(Comparator.comparingLong(type -> -interfacesOf(type).count())) // Subtypes first.
        .flatMap(ToolMethods::annotatedIn)
        .filter(method -> !Modifier.isStatic(method.getModifiers()))
        .forEachOrdered(
            method -> {
              if (Stream.concat(ofClasses.stream(), ofInterfaces.stream())
                  .noneMatch(nearer -> overrides(nearer, method))) {
                ofInterfaces.add(method);
              }
            });
    groups.add(ofInterfaces);
    return groups;
  }

  /**
   * The method to invoke on the object. A proxy's target is never called directly, since that would
   * skip its transactions and its security checks.
   */
  Method callable(Method annotated) {
    int modifiers = annotated.getModifiers();
    if (Modifier.isStatic(modifiers)) {
      return annotated;
    }
    if (!annotated.getDeclaringClass().isInstance(object)) {
      return onAnInterface(annotated)
          .orElseThrow(
              () ->
                  unreachable(
                      annotated, "Declare it in one of the bean's interfaces, or proxy its class"));
    }
    if (implemented(SPRING_PROXY).isPresent()
        && (Modifier.isFinal(modifiers) || Modifier.isPrivate(modifiers))) {
      throw unreachable(annotated, "Make it neither final nor private");
    }
    return annotated;
  }

  private Optional<Method> onAnInterface(Method annotated) {
    return interfaces.stream()
        .flatMap(type -> Arrays.stream(type.getDeclaredMethods()))
        .filter(method -> !Modifier.isStatic(method.getModifiers()) && overrides(annotated, method))
        .max(Comparator.comparing(method -> haveSameParameters(annotated, method)));
  }

  /** A JDK proxy does not extend its target's class, but Spring's can name that class. */
  private Class<?> implementation() {
    Optional<Class<?>> decorating = implemented(DECORATING_PROXY);
    if (decorating.isEmpty()) {
      return object.getClass();
    }
    try {
      Class<?> target = (Class<?>) decorating.get().getMethod("getDecoratedClass").invoke(object);
      return target == null || target.isInterface() ? object.getClass() : target;
    } catch (ReflectiveOperationException e) {
      throw new IllegalArgumentException("Cannot find the class behind " + object.getClass(), e);
    }
  }

  private Optional<Class<?>> implemented(String name) {
    return interfaces.stream().filter(type -> type.getName().equals(name)).findFirst();
  }

  private static Stream<Class<?>> interfacesOf(Class<?> type) {
    return Stream.concat(
            Arrays.stream(type.getInterfaces()), Stream.ofNullable(type.getSuperclass()))
        .flatMap(
            parent ->
                Stream.concat(
                    Stream.<Class<?>>of(parent).filter(Class::isInterface), interfacesOf(parent)));
  }

  private static Stream<Method> annotatedIn(Class<?> type) {
    return Arrays.stream(type.getDeclaredMethods())
        .filter(method -> method.isAnnotationPresent(Tool.class) && !method.isBridge());
  }

  /** Where {@code general} has a type variable, {@code specific} may have any of its subtypes. */
  private static boolean overrides(Method specific, Method general) {
    Class<?>[] own = specific.getParameterTypes();
    Class<?>[] erased = general.getParameterTypes();
    return specific.getName().equals(general.getName())
        && own.length == erased.length
        && IntStream.range(0, own.length)
            .allMatch(
                i ->
                    general.getGenericParameterTypes()[i] instanceof Class<?>
                        ? erased[i] == own[i]
                        : erased[i].isAssignableFrom(own[i]));
  }

  private static boolean haveSameParameters(Method one, Method other) {
    return Arrays.equals(one.getParameterTypes(), other.getParameterTypes());
  }

  private static IllegalArgumentException unreachable(Method method, String wayOut) {
    return new IllegalArgumentException(
        "The @Tool method %s.%s cannot be called through its Spring proxy. %s"
            .formatted(method.getDeclaringClass().getName(), method.getName(), wayOut));
  }
}
