package dev.langchain4j.sandbox.samples;

import static java.util.stream.Collectors.toMap;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;

/** The demos' arithmetic done again in Java, with exact decimals. */
final class Expected {
  private Expected() {}

  static List<String[]> rows(String csv) {
    return csv.lines().skip(1).map(line -> line.split(",", -1)).toList();
  }

  static Map<String, BigDecimal> revenue(List<String[]> orders, Function<String[], String> key) {
    return orders.stream()
        .collect(
            toMap(
                key,
                order -> new BigDecimal(order[2]).multiply(new BigDecimal(order[3])),
                BigDecimal::add));
  }

  static Map<String, BigDecimal> revenueIn(Path report) throws IOException {
    return rows(Files.readString(report)).stream()
        .collect(toMap(row -> row[0], row -> new BigDecimal(row[1])));
  }

  static <V extends Comparable<V>> String greatest(Map<String, V> values) {
    return Collections.max(values.entrySet(), Map.Entry.comparingByValue()).getKey();
  }

  static double median(List<Integer> values) {
    List<Integer> sorted = values.stream().sorted().toList();
    return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2.0;
  }

  @SuppressWarnings("AnnotateFormatMethod")
  static String scripted(String format, Object... values) {
    return "(scripted) " + String.format(Locale.ROOT, format, values);
  }
}
