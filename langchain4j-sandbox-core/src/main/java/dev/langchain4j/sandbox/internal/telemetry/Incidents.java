package dev.langchain4j.sandbox.internal.telemetry;

import dev.langchain4j.sandbox.IdleCpuAction;
import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Text;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Logs what went wrong in a sandbox: one warning for each incident, on one line, which ends with
 * its {@link Attribution}. A cause must hold no code, output or memory id.
 */
public final class Incidents {
  /** Operators configure and filter by this name, so it does not follow the class's. */
  private static final Logger log = LoggerFactory.getLogger("dev.langchain4j.sandbox.incidents");

  private static final int MAX_CAUSE_CHARACTERS = 1000;

  /** What could end a line, drive a terminal or reverse the text's direction. */
  private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

  /** The failures that have had their warning, by identity. */
  private static final Set<Throwable> logged =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

  private Incidents() {}

  public static void sandboxLost(String cause, Attribution whose) {
    warn("A sandbox was lost: " + cause, whose);
  }

  /** {@code cause} goes on from "The process", as in "exited with status 1". */
  public static void processLost(Language language, String cause, Attribution whose) {
    warn("A sandbox's " + Text.lowerCase(language) + " process " + cause, whose);
  }

  /** For a cell whose language's process lived on: an allocation failed, or a child was killed. */
  public static void outOfMemory(long limitBytes, Attribution whose) {
    warn("A cell ran out of memory, of which its sandbox has " + Text.size(limitBytes), whose);
  }

  /** A kill follows a pause's warning, and the processes' loss gets one when a task finds it. */
  public static void idleCpuExceeded(IdleCpuAction action, Attribution whose) {
    if (action == IdleCpuAction.PAUSED) {
      warn("A sandbox used up its idleCpuTime, and is paused until its next cell", whose);
    } else {
      log.info("A sandbox's processes would not stay paused, and were killed {}", whose);
    }
  }

  /** A start that the application called off is no incident. */
  public static void startFailed(SandboxException failure, Attribution whose) {
    if (failure.reason() != Reason.CLOSED && failure.reason() != Reason.CANCELLED) {
      logged.add(failure);
      warn("A start failed with " + failure.reason() + ": " + failure.getMessage(), whose);
      log.debug("The stack trace of that failed start {}", whose, failure);
    }
  }

  /**
   * For a failure that no caller will see, since it became an answer to the model. If an incident
   * lies behind it, that has had its warning already, and this is logged only as information.
   *
   * @param what begins the line, as in "A tool call failed"
   */
  public static void callFailed(String what, SandboxException failure, Attribution whose) {
    String text = what + " with " + failure.reason() + ": " + failure.getMessage();
    // A call that waited for another's start gets that start's failure as its cause.
    if (failure.reason() == Reason.LOST
        || logged.contains(failure)
        || logged.contains(failure.getCause())) {
      log.info("{} {}", shown(text), whose);
    } else {
      warn(text, whose);
      log.debug("The stack trace of that failed call {}", whose, failure);
    }
  }

  private static void warn(String text, Attribution whose) {
    log.warn("{} {}", shown(text), whose);
  }

  private static String shown(String text) {
    return oneLine(Text.shorten(text, MAX_CAUSE_CHARACTERS));
  }

  /** Writes unprintable characters as JSON's escapes, so that no text can forge a line. */
  static String oneLine(String text) {
    return UNPRINTABLE
        .matcher(text)
        .replaceAll(found -> Matcher.quoteReplacement(escaped(found.group())));
  }

  private static String escaped(String text) {
    return text.chars().mapToObj(unit -> "\\u%04x".formatted(unit)).collect(Collectors.joining());
  }
}
