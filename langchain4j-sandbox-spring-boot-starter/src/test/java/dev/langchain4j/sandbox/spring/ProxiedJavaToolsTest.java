package dev.langchain4j.sandbox.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.langchain4j.agent.tool.Tool;
import dev.langchain4j.agent.tool.ToolMemoryId;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.contract.Prerequisites;
import dev.langchain4j.sandbox.local.UnisolatedRuntime;
import java.lang.reflect.Proxy;
import java.util.function.Function;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.framework.ProxyFactory;

/** Python calls {@code @Tool} methods that are on interfaces, or behind Spring's real proxies. */
class ProxiedJavaToolsTest {
  private static SandboxRegistry sandboxes;

  public interface Orders {
    @Tool("Finds an order")
    String find(int number, @ToolMemoryId Object user);

    @Tool
    default String shop() {
      return "shop";
    }
  }

  public static class OrderService implements Orders {
    @Override
    public String find(int number, Object user) {
      return user + "'s order " + number;
    }
  }

  public static class RenamingService extends OrderService {
    @Override
    @Tool(name = "look_up")
    public String find(int number, @ToolMemoryId Object user) {
      return "renamed";
    }
  }

  /** The annotation is on the class alone, and the interface's method is generic. */
  public static class Greeter implements Function<String, String> {
    @Override
    @Tool(name = "greet")
    public String apply(String name) {
      return "hello " + name;
    }
  }

  public static class FinalTool implements Supplier<String> {
    @Override
    public String get() {
      return "";
    }

    @Tool
    public final String refund() {
      return "refunded";
    }
  }

  @BeforeAll
  static void start() {
    sandboxes =
        SandboxRegistry.on(UnisolatedRuntime.builder().python(Prerequisites.python()).build());
  }

  @AfterAll
  static void stop() {
    if (sandboxes != null) {
      sandboxes.close();
    }
  }

  private static Object advised(Object target, boolean cglib) {
    ProxyFactory factory = new ProxyFactory(target);
    factory.setProxyTargetClass(cglib);
    factory.addAdvice((MethodInterceptor) call -> "advised " + call.proceed());
    Object proxy = factory.getProxy();
    assertThat(Proxy.isProxyClass(proxy.getClass())).isEqualTo(!cglib);
    return proxy;
  }

  private static String print(String values, Object... tools) {
    return CodeInterpreter.builder()
        .registry(sandboxes)
        .javaTools(tools)
        .build()
        .call(ChatMemoryId.of("ann"), "run_python", "{\"code\": \"print(" + values + ")\"}")
        .text();
  }

  @Test
  void should_find_the_tools_of_an_interface() {
    assertThat(print("tools.find(number=7), tools.shop()", new OrderService()))
        .isEqualTo("ann's order 7 shop");
  }

  @Test
  void should_prefer_the_annotation_of_a_class_to_its_interfaces() {
    assertThat(print("tools.look_up(number=7), 'find' in dir(tools)", new RenamingService()))
        .isEqualTo("renamed False");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void should_call_through_the_advice_of_a_proxy(boolean cglib) {
    assertThat(
            print(
                "tools.find(number=7), tools.shop(), tools.greet(name='Bo'), sep=', '",
                advised(new OrderService(), cglib),
                advised(new Greeter(), cglib)))
        .isEqualTo("advised ann's order 7, advised shop, advised hello Bo");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void should_refuse_a_method_that_the_proxy_cannot_advise(boolean cglib) {
    Object proxy = advised(new FinalTool(), cglib);

    assertThatThrownBy(() -> CodeInterpreter.builder().javaTools(proxy))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll("FinalTool.refund", cglib ? "final" : "interfaces");
  }
}
