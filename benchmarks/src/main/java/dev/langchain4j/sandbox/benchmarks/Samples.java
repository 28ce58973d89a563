package dev.langchain4j.sandbox.benchmarks;

import java.util.ArrayList;
import java.util.List;

/** Repeated measurements of one quantity. Not thread-safe. */
public final class Samples {
  private final List<Double> values = new ArrayList<>();

  public void add(double value) {
    values.add(value);
  }

  /** Adds how many milliseconds the action takes. */
  public void time(Runnable action) {
    long start = System.nanoTime();
    action.run();
    add((System.nanoTime() - start) / 1e6);
  }

  public int count() {
    return values.size();
  }

  public double median() {
    return (ranked((count() - 1) / 2) + ranked(count() / 2)) / 2;
  }

  /** By nearest rank, so the largest of fewer than 100 samples. */
  public double p99() {
    return ranked((99 * count() + 99) / 100 - 1);
  }

  private double ranked(int index) {
    return values.stream().sorted().toList().get(index);
  }
}
