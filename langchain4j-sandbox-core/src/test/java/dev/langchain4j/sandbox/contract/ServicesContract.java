package dev.langchain4j.sandbox.contract;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.agent.tool.P;
import dev.langchain4j.agent.tool.Tool;
import dev.langchain4j.agent.tool.ToolMemoryId;
import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.CodeResult;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.approval.ApprovalRequest;
import dev.langchain4j.sandbox.approval.Decision;
import dev.langchain4j.sandbox.journal.JournalEntry;
import dev.langchain4j.service.tool.ToolProviderResult;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Allowed hosts, installs and Java tools, for a runtime that offers all three and has no network of
 * its own. Its image needs pip and curl. Every server is on the JVM's loopback.
 */
public abstract class ServicesContract extends InstallsContract {
  private Shop shop;
  private CodeInterpreter withTools;

  /** What the tools return. */
  public record Order(String customer, int number) {}

  /** The application's tools. */
  public final class Shop {
    final Semaphore stuck = new Semaphore(0);
    final Semaphore interrupted = new Semaphore(0);

    @Tool(name = "find_orders", value = "Finds a customer's orders")
    public List<Order> findOrders(
        @P(name = "customer", value = "Who ordered") String customer,
        @P(name = "numbers", value = "Which ones", required = false) List<Integer> numbers) {
      return (numbers == null ? List.of(1) : numbers)
          .stream().map(number -> new Order(customer, number)).toList();
    }

    @Tool
    public String whoami(@ToolMemoryId Object id) {
      return id.toString();
    }

    @Tool
    public String repeat(@P(name = "times", value = "How often") int times) {
      return "1".repeat(times);
    }

    @Tool
    public void hang() {
      stuck.release();
      try {
        new Semaphore(0).acquire();
      } catch (InterruptedException e) {
        interrupted.release();
      }
    }

    @Tool
    public void reenter() {
      sandbox.files().write("from-java.txt", new byte[1]);
      sandbox.run("1");
    }
  }

  private CodeInterpreter.Builder tools() {
    return CodeInterpreter.builder().registry(sandboxes).javaTools(shop);
  }

  @BeforeEach
  void offerTools() {
    shop = new Shop();
    withTools = tools().build();
  }

  private CodeResult call(String code) {
    return withTools.runPython(code, contextOf(conversation.value()));
  }

  @Test
  @Tag(Tiers.TRANSPORT)
  void should_call_java_tools_as_functions() {
    assertThat(
            call("sum(tools.find_orders(customer='acme', numbers=[n])[0]['number'] for n in range(500))")
                .text())
        .isEqualTo("124750");
    assertThat(call("from tools import repeat\nrepeat(2), len(repeat(3_000_000))").text())
        .isEqualTo("('11', 3000000)");
    assertThat(
            call("from concurrent.futures import ThreadPoolExecutor as Pool\n[len(s) for s in Pool(40).map(repeat, range(200))] == list(range(200))")
                .text())
        .isEqualTo("True");
    assertThat(call("print(tools.whoami())").text()).isEqualTo(conversation.value());

    String[] documentation = {
      "find_orders(customer: str, numbers: list[int] = None)",
      "Finds a customer's orders",
      "Who ordered"
    };
    assertThat(description(withTools)).contains(documentation);
    assertThat(call("help(tools)").text()).contains(documentation);
    assertThat(call("help(tools.find_orders)").text()).contains(documentation);
    assertThat(journal(JournalEntry.Kind.JAVA_TOOL))
        .hasSize(703)
        .contains("repeat {\"times\":2} returned 14 bytes");
    assertThat(python("tools.whoami()").text()).contains("No cell with Java tools is running");
  }

  @Test
  void should_check_arguments_and_raise_java_exceptions_without_their_stack() {
    assertThat(call("tools.find_orders()").text()).contains("ToolError", "customer is missing");
    assertThat(call("tools.find_orders('a', ['b'])").text()).contains("numbers[0] must be int");
    assertThat(call("tools.whoami(id='bob')").text()).contains("there is no argument");
    assertThat(call("tools.nope()").text()).contains("there is no tool 'nope'", "find_orders");
    assertThat(call("tools.repeat(-1)").text())
        .endsWith("ToolError: IllegalArgumentException: count is negative: -1")
        .doesNotContain("java.", "sandbox_guest");
  }

  @Test
  void should_bound_the_count_and_size_of_calls() {
    use(SandboxSpec.builder().outputBytes(10_000));
    withTools = tools().maxJavaToolCalls(3).build();

    assertThat(call("for n in range(9): tools.whoami()").text()).contains("at most 3 times");
    assertThat(call("n, tools.repeat(1)").text()).isEqualTo("(3, '1')");
    assertThat(call("tools.repeat(20_000)").text()).contains("its result is over");
    assertThat(call("tools.find_orders('a' * 2_000_000)").text())
        .contains("over the limit of 1 MB");
  }

  @Test
  void should_call_a_providers_tools_with_the_memory_id_of_the_jvm() {
    withTools =
        tools()
            .javaToolProvider(
                request ->
                    ToolProviderResult.builder()
                        .add(
                            ToolSpecification.builder().name("my-id").build(),
                            (call, id) -> "{\"id\": \"" + id + "\"}")
                        .build())
            .build();

    assertThat(description(withTools)).contains("tools.my_id()");
    assertThat(call("print(tools.my_id()['id'])").text()).isEqualTo(conversation.value());
  }

  @Test
  void should_hold_a_call_until_a_person_decides() throws Exception {
    BlockingQueue<ApprovalRequest> asked = new LinkedBlockingQueue<>();
    withTools =
        tools().javaToolPolicy(call -> Decision.ask()).onApprovalRequest(asked::add).build();

    CompletableFuture<CodeResult> cell =
        inBackground(() -> call("print(tools.repeat(3))\ntools.hang()"));
    ApprovalRequest first = asked.take();
    assertThat(first.tool() + first.code()).isEqualTo("repeat{\"times\":3}");
    withTools.approvals().approve(first.id());
    withTools.approvals().deny(asked.take().id(), "not today");

    assertThat(cell.get().text()).startsWith("111").contains("denied: not today");
    assertThat(shop.stuck.availablePermits()).isZero();
  }

  @Test
  void should_give_an_approved_cell_its_tools() {
    withTools =
        tools()
            .approvalPolicy(call -> Decision.ask())
            .onApprovalRequest(request -> withTools.approvals().approve(request.id()))
            .build();

    assertThat(call("print(tools.whoami())").text()).isEqualTo(conversation.value());
  }

  @Test
  void should_cancel_and_move_files_during_a_slow_java_tool() throws Exception {
    assertResponsive(
        shop.stuck, inBackground(() -> call("tools.hang()").execution().orElseThrow()));

    assertThat(shop.interrupted.tryAcquire(30, SECONDS)).isTrue();
    assertThat(call("tools.repeat(2)").text()).isEqualTo("'11'");
  }

  @Test
  void should_time_out_during_a_slow_java_tool() throws Exception {
    use(SandboxSpec.builder().timeout(Duration.ofSeconds(3)));
    unhurried(Cell.python("import json, socket, typing")).orThrow();

    assertThat(statusOf(call("tools.hang()"))).isEqualTo(Execution.Status.TIMED_OUT);
    assertThat(shop.interrupted.tryAcquire(30, SECONDS)).isTrue();
  }

  @Test
  void should_fail_a_java_tool_that_runs_a_cell_in_its_own_sandbox() {
    CodeResult result = call("tools.reenter()");

    assertThat(statusOf(result)).isEqualTo(Execution.Status.ERROR);
    assertThat(result.text()).contains("A Java tool cannot run a cell");
    assertThat(sandbox.files().read("from-java.txt")).hasSize(1);
  }
}
