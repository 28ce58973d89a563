package dev.langchain4j.sandbox.spring;

import dev.langchain4j.sandbox.SandboxSpec;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.AnnotationAwareOrderComparator;
import org.springframework.core.annotation.Order;

/**
 * Applies customizers to the spec bean. A customizer may inject that bean, to derive each tenant's
 * spec from it. It then cannot exist before the bean does, and so has no say in it.
 */
final class SpecCustomizers implements SmartInitializingSingleton {
  private final ListableBeanFactory beans;

  /** The names of those that were applied. Null if the spec bean is the application's own. */
  private volatile @Nullable List<String> applied;

  SpecCustomizers(ListableBeanFactory beans) {
    this.beans = beans;
  }

  /** Unlike an {@code ObjectProvider}, this leaves out the beans that wait for one in creation. */
  private Map<String, SandboxCustomizer> available() {
    return BeanFactoryUtils.beansOfTypeIncludingAncestors(beans, SandboxCustomizer.class);
  }

  void applyTo(SandboxSpec.Builder spec) {
    Map<String, SandboxCustomizer> customizers = available();
    // An @Order on a @Bean method is found only by the bean's name.
    IdentityHashMap<Object, Ordered> orders = new IdentityHashMap<>();
    customizers.forEach(
        (name, customizer) ->
            Optional.ofNullable(beans.findAnnotationOnBean(name, Order.class))
                .ifPresent(order -> orders.put(customizer, order::value)));
    customizers.values().stream()
        .sorted(AnnotationAwareOrderComparator.INSTANCE.withSourceProvider(orders::get))
        .forEach(customizer -> customizer.customize(spec));
    applied = List.copyOf(customizers.keySet());
  }

  /** Covers an application that gives the spec bean to a registry of its own. */
  @Override
  public void afterSingletonsInstantiated() {
    beans.getBeanProvider(SandboxSpec.class).ifUnique(this::checkNoneIsLost);
  }

  /** Fails if a customizer that had no say would change the spec: that may be a protection. */
  void checkNoneIsLost(SandboxSpec spec) {
    List<String> early = applied;
    if (early == null) {
      return;
    }
    available()
        .forEach(
            (name, customizer) -> {
              if (!early.contains(name) && changes(customizer, spec)) {
                throw new IllegalStateException(
                    "The SandboxCustomizer '"
                        + name
                        + "' depends on the SandboxSpec bean, so it cannot also change that spec. Move its customize(SandboxSpec.Builder) to a customizer that does not");
              }
            });
  }

  private static boolean changes(SandboxCustomizer customizer, SandboxSpec spec) {
    SandboxSpec.Builder builder = spec.toBuilder();
    customizer.customize(builder);
    return !builder.build().equals(spec);
  }
}
