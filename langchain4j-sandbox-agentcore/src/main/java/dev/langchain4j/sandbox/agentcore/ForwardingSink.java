package dev.langchain4j.sandbox.agentcore;

import dev.langchain4j.sandbox.Output;
import dev.langchain4j.sandbox.spi.TaskSink;

/**
 * Passes what a task produces on to another sink. A subclass answers questions and ends the task.
 */
abstract class ForwardingSink implements TaskSink {
  final TaskSink sink;

  ForwardingSink(TaskSink sink) {
    this.sink = sink;
  }

  @Override
  public void output(Output output) {
    sink.output(output);
  }

  @Override
  public void omitted(long bytes) {
    sink.omitted(bytes);
  }

  @Override
  public void restartClock() {
    sink.restartClock();
  }
}
