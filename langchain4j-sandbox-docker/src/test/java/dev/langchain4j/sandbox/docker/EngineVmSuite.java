package dev.langchain4j.sandbox.docker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.contract.VirtualMachine;
import dev.langchain4j.sandbox.contract.VirtualMachineContract;
import dev.langchain4j.sandbox.spi.SandboxRuntime;

/** {@code scripts/check-vm} runs this on the host, once for each engine in the machine. */
class EngineVmSuite extends VirtualMachineContract {
  static DockerRuntime engineInTheMachine() {
    return DockerRuntime.builder()
        .image(TestEngine.BARE_IMAGE)
        .apiTimeout(VirtualMachine.TIMEOUT)
        .build();
  }

  @Override
  protected SandboxRuntime runtime() {
    return engineInTheMachine();
  }

  @Override
  protected VirtualMachine machine() {
    return VirtualMachine.fromOutside();
  }

  @Override
  protected void assertNothingKeptOf(String application) {
    assertThat(TestEngine.containersOf(application)).isEmpty();
  }
}
