package dev.langchain4j.sandbox.samples.web;

import static dev.langchain4j.sandbox.samples.web.Timeline.event;

import dev.langchain4j.sandbox.CellInfo;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Output;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxListener;
import dev.langchain4j.sandbox.approval.Decision;

/** Puts what the model and its cells do during one answer on the timeline. */
final class Turn implements SandboxListener {
  final StoppableModel model;

  private final Timeline timeline;
  private final Sandbox sandbox;
  private final boolean needsApproval;
  private volatile boolean stopped;
  private boolean over;
  private int outputs;

  Turn(Timeline timeline, Sandbox sandbox, StoppableModel model, boolean needsApproval) {
    this.timeline = timeline;
    this.sandbox = sandbox;
    this.model = model;
    this.needsApproval = needsApproval;
  }

  Decision decide() {
    if (stopped) {
      return Decision.deny("the user stopped this answer");
    }
    return needsApproval ? Decision.ask() : Decision.allow();
  }

  /** The turn ends now if it waits for the model, and otherwise when the model would be asked. */
  void stop() {
    stopped = true;
    sandbox.interrupt();
    model.stop();
  }

  boolean isStopped() {
    return stopped;
  }

  synchronized void onText(String piece) {
    if (!over) {
      timeline.extendAnswer(piece);
    }
  }

  @Override
  public void onCell(CellInfo cell) {
    outputs = 0;
    timeline.add(
        event("cell")
            .put("id", cell.id())
            .put("language", cell.language().name())
            .put("code", cell.code()));
    if (stopped) {
      sandbox.interrupt(); // The stop came while the sandbox was starting.
    }
  }

  @Override
  public void onOutput(CellInfo cell, Output output) {
    timeline.addLive(
        event("output")
            .put("id", cell.id())
            .put("index", outputs++)
            .set("output", CellJson.of(output)));
  }

  /** From here on the journal has the outputs, so the timeline keeps only the cell's id. */
  @Override
  public void onExecution(Execution execution) {
    timeline.clearLive();
    timeline.add(
        event("result").put("id", execution.id()).put("status", execution.status().name()));
  }

  synchronized void end(String problem) {
    if (!over) {
      over = true;
      timeline.add(event("end").put("text", stopped ? "Stopped." : problem));
    }
  }

  synchronized boolean isOver() {
    return over;
  }
}
