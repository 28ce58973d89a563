package dev.langchain4j.sandbox.spring;

import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.InputHandler;
import dev.langchain4j.sandbox.SandboxListener;
import dev.langchain4j.sandbox.SandboxObservations;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.approval.ApprovalPolicy;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import dev.langchain4j.sandbox.store.ApprovalStore;
import dev.langchain4j.sandbox.store.JournalStore;
import dev.langchain4j.sandbox.store.SandboxStore;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.util.ClassUtils;

/** The beans that exist while the starter is enabled. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnProperty(name = "langchain4j.sandbox.enabled", matchIfMissing = true)
@EnableConfigurationProperties(SandboxProperties.class)
@Import({
  ArtifactBeans.class,
  Monitoring.Meters.class,
  Monitoring.Observations.class,
  Monitoring.Boot3Health.class,
  Monitoring.Boot4Health.class
})
final class SandboxBeans {
  @Bean
  static AiServiceWiring sandboxAiServiceWiring(ConfigurableBeanFactory beans) {
    // The class came with 1.13. LangChain4j's starter can bring an older release unnoticed.
    if (!ClassUtils.isPresent(
        "dev.langchain4j.service.tool.AiServiceTool", beans.getBeanClassLoader())) {
      throw new IllegalStateException(
          "langchain4j-sandbox needs LangChain4j 1.13.0 or later, but an older one is on the class path. Set the versions of langchain4j and langchain4j-core in your dependency management");
    }
    return new AiServiceWiring(beans);
  }

  @Bean
  @ConditionalOnMissingBean({SandboxRuntime.class, SandboxRegistry.class})
  SandboxRuntime sandboxRuntime(
      SandboxProperties properties, ObjectProvider<SandboxRuntimeCustomizer<?>> customizers) {
    return properties.createRuntime(new RuntimeCustomizers(customizers.orderedStream().toList()));
  }

  @Bean
  SpecCustomizers sandboxSpecCustomizers(ListableBeanFactory beans) {
    return new SpecCustomizers(beans);
  }

  @Bean
  @ConditionalOnMissingBean
  SandboxSpec sandboxSpec(SandboxProperties properties, SpecCustomizers customizers) {
    SandboxSpec.Builder builder = SandboxSpec.builder();
    properties.spec().applyTo(builder);
    customizers.applyTo(builder);
    return builder.build();
  }

  @Bean(destroyMethod = "close")
  @ConditionalOnMissingBean
  SandboxRegistry sandboxRegistry(
      SandboxProperties properties,
      SandboxRuntime runtime,
      SandboxSpec spec,
      SpecCustomizers specCustomizers,
      ObjectProvider<SandboxObservations> observations,
      ObjectProvider<SandboxListener> listeners,
      ObjectProvider<JournalStore> journal,
      ObjectProvider<SandboxStore> store,
      ObjectProvider<InputHandler> inputHandler,
      ObjectProvider<SandboxCustomizer> customizers) {
    specCustomizers.checkNoneIsLost(spec);
    SandboxRegistry.Builder builder = SandboxRegistry.builder().runtime(runtime).spec(spec);
    new PropertyApplier("").set("application", properties.application(), builder::application);
    properties.registry().applyTo(builder);
    listeners.orderedStream().forEach(builder::listener);
    observations.ifAvailable(builder::observations);
    journal.ifAvailable(builder::journalStore);
    store.ifAvailable(builder::store);
    inputHandler.ifAvailable(builder::inputHandler);
    customizers.orderedStream().forEach(customizer -> customizer.customize(builder));
    return builder.build();
  }

  @Bean
  @ConditionalOnMissingBean
  CodeInterpreter codeInterpreter(
      SandboxProperties properties,
      SandboxRegistry registry,
      ObjectProvider<ApprovalPolicy> policy,
      ObjectProvider<ApprovalStore> approvals,
      ObjectProvider<SandboxCustomizer> customizers) {
    CodeInterpreter.Builder builder = CodeInterpreter.builder().registry(registry);
    properties.interpreter().applyTo(builder);
    policy.ifAvailable(builder::approvalPolicy);
    approvals.ifAvailable(builder::approvalStore);
    customizers.orderedStream().forEach(customizer -> customizer.customize(builder));
    return builder.build();
  }
}
