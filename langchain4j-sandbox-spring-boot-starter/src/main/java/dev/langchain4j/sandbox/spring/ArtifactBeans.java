package dev.langchain4j.sandbox.spring;

import dev.langchain4j.sandbox.SandboxRegistry;
import jakarta.servlet.ServletContext;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;
import org.springframework.util.StringUtils;
import org.springframework.web.servlet.DispatcherServlet;

/** The beans that serve artifacts, in a Spring MVC application that has asked for them. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnProperty(name = ArtifactProperties.ENABLED, havingValue = "true")
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
@ConditionalOnClass(DispatcherServlet.class)
final class ArtifactBeans {
  /** Never lazy, so that a missing check fails start-up and not the first download. */
  @Bean
  @Lazy(false)
  ArtifactController sandboxArtifactController(
      SandboxRegistry registry, ObjectProvider<ArtifactAccess> access) {
    return new ArtifactController(
        registry,
        access.getIfAvailable(
            () -> {
              throw new IllegalStateException(
                  ArtifactProperties.ENABLED
                      + " is true, but nothing says who may download a conversation's files. Declare an ArtifactAccess bean");
            }));
  }

  @Bean
  ArtifactAddresses sandboxArtifactAddresses(
      SandboxProperties properties, ServletContext context, Environment environment) {
    String servlet = environment.getProperty("spring.mvc.servlet.path", "");
    return new ArtifactAddresses(
        context.getContextPath()
            + StringUtils.trimTrailingCharacter(servlet, '/')
            + properties.artifacts().path());
  }
}
