package dev.langchain4j.sandbox.internal.text;

import java.util.List;

/** The wording of every {@link Note}. A note says what happened, and names the way out. */
public enum NoteKind {
  NOTHING(""),
  NAMES(" (%s)"),

  // How a cell ended.
  TIMED_OUT("The cell timed out: it was stopped at the time limit of %s%s"),
  INTERRUPTED("The user stopped the cell. Do not run it again unless asked%s"),
  OUT_OF_MEMORY(
      "The cell ran out of memory: the limit is %s, files included%s. Delete what you no longer need, or work in chunks"),
  STATE_KEPT(". Variables and files are kept"),
  CELL_LOST("The cell did not finish, and was not run again"),
  CELL_UNFINISHED("The cell began, and no end is recorded"),
  PROCESSES_KILLED("The limit of %s processes was reached, so %s of them were killed"),
  IDLE_CPU_PAUSED(
      "Background threads or processes used up the %s of CPU time that they get between two cells, so they were paused. Nothing was lost: they now run on, with the same allowance. Stop those that are not needed"),
  IDLE_CPU_KILLED(
      "Background threads or processes used up the %s of CPU time that they get between two cells, and would not stay paused, so all processes were killed. Do long work inside cells"),
  OUTPUT_CUT("%s of output was over the limit and is not kept"),
  OUTPUT_NOT_JOURNALLED("%s of output is not kept in the journal"),
  OUTPUTS_DROPPED("The cell's outputs were dropped, because the journal in memory was full"),
  SCRIPT_DROPPED(
      "The chart's script is not in the journal, so its page loads it from plotly's CDN"),
  CHANGES_UNLISTED("%s more files changed than are listed"),
  RUN_SCOPE("Variables and files last only until this request is answered"),

  // Files that the application put there.
  UPLOADED("uploaded file: %s, %s"),
  UPLOADED_WITH_SUMMARY("uploaded file: %s, %s, %s"),
  APPLICATION_SUPPLIES("what the application has put in this sandbox\n%s"),
  SETUP_FILES("the application's own files in the workspace, which the user did not upload: %s"),
  UPLOADS_UNLISTED("%s more files were uploaded"),
  ATTACHMENT_RENAMED("Another file was at %s, so the attached one is at %s"),
  ATTACHMENT_NOT_SAVED("Not in the workspace: %s, because %s. Tell the user"),
  ATTACHMENT_TOO_LARGE("there is no room for it"),
  ATTACHMENT_NOT_MOVED("it could not be saved"),
  ATTACHMENT_NOT_BASE64("its data is damaged"),
  ATTACHMENTS_EXPIRED(
      "Files that were attached long ago, and never used, are gone. If you need one, ask the user to attach it again"),
  ATTACHMENTS_NOT_SHOWN("%s of this message's attached files cannot be shown to you here"),
  RETRIEVED(
      "The retrieved information is also saved in the sandbox. To compute with it, read these files in code instead of retyping it:%s%s"),
  RETRIEVED_FILE("\n- %s (excerpt %s, %s)"),
  RETRIEVED_IN_PART("\nExcerpts that could not be saved: %s."),
  RETRIEVED_UNSAVED(
      "The retrieved information could not be saved in the sandbox, so no file holds it."),

  // Images for the model to look at.
  IMAGE_OF_RESULT("This is image %s from the result of %s above. The user did not send it"),
  IMAGES_FOLLOW("The result's images follow"),
  IMAGES_NOT_SHOWN("Images of this result that are no longer shown to you: %s"),
  IMAGES_OVER_LIMIT("You are shown only the first %s of these %s images"),
  IMAGE_UNREADABLE(
      "Image %s is damaged or too large to show you. To see it, display it as a smaller PNG"),

  // Lost state, and the causes that the JVM itself knows.
  SANDBOX_LOST(
      "The earlier sandbox ended: %s. Its variables%s and files are gone. The sandbox from here on is new"),
  SANDBOX_REPLACED(
      "The earlier sandbox ended: %s. The one from here on is new, with what the last checkpoint holds"),
  PROCESS_LOST("The %s process %s. Its variables%s are gone, so define them again. Files remain"),
  PROCESS_REPLACED(
      "The %s process %s. Its variables%s are gone. The next call restores those of the last checkpoint. Files remain"),
  ENDED_IDLE("it was idle for %s"),
  ENDED_OLD("it reached its lifetime of %s"),
  ENDED_FOR_ROOM("it was idle, and others needed the room"),
  ENDED_EVICTED("the application ended it"),
  ENDED_RESET("the application reset it"),
  ENDED_SUPERSEDED("the conversation's saved state had moved on without it"),
  ENDED_CLOSED("it was closed"),
  ENDED_UNSTARTED("its start failed"),
  ENDED_UNSENT("the cell could not be sent"),
  ENDED_SILENT("it stopped answering"),
  ENDED_BAD_CHUNK("it broke the protocol: it sent saved variables unasked, or past its window"),

  // Checkpoints.
  RESTORED(
      "%sThis sandbox was restored from a checkpoint. Files restored: %s.%s%s%s %s Shell and JavaScript state and running processes are not kept."),
  PROCESS_RESTORED("The Python process is new, and was given the last checkpoint. %s%s"),
  NEWEST_SKIPPED("The newest checkpoint is truncated or damaged, and was passed over. "),
  NO_CHECKPOINT("%sThere is no checkpoint to restore, so earlier variables and files are gone"),
  NOT_RESTORED(
      "Any saved state of this conversation could not be restored: %s. It stays saved, but earlier variables and files are missing here, and what you do now will not be saved until it can be read"),
  NO_VARIABLES("No Python variables were saved."),
  VARIABLES_RESTORED("Python variables restored: %s.%s%s%s"),
  VARIABLES_SKIPPED(" Not restored, so define them again: %s."),
  VARIABLES_OLDER(" Their newest values could not be saved, so these have older ones: %s."),
  VARIABLES_SKIPPED_AND_KEPT(" Not loaded: %s."),
  VARIABLES_NOT_LOADED("%s Not loaded, because %s: %s."),
  VARIABLES_STAY_SAVED(
      "%s Those stay saved, and come back at a later start that can load them, unless you assign or `del` their names."),
  FILES_LEFT_IN_STORE(
      " Missing here, because %s: %s. Those stay saved, and come back at a later start that can restore them, unless you write files of the same names."),
  FILES_OLDER(" These could not be read when it was saved, so they are older or missing: %s."),
  FILES_NOT_SAVED(
      "These could not be saved for later, because they cannot be read, hold too much or keep changing: %s. What was saved of them before stays. To have them saved, fix that"),
  SETUP_UPDATED(
      " These came with an earlier version of the application, and are now replaced or gone: %s."),
  VARIABLES_LEFT_IN_STORE(
      "The Python variables could not be restored: %s. They stay saved, so what you do now will not be saved."),
  ONE_CELL_AFTER(" 1 cell ran after the checkpoint, and what it did is not in it: %s."),
  CELLS_AFTER(" %s cells ran after the checkpoint, and what they did is not in it: %s."),
  NOT_SAVED("Recent work could not be saved for later: %s. It is lost when its sandbox ends"),
  VARIABLES_NOT_SAVED("The files were saved for later, but the Python variables were not: %s"),
  NOT_SAVING(
      "Work cannot be saved for now: %s. Saving goes on by itself once that has passed. Until then, anything done in this conversation on another server is missing here"),

  // Work that the last checkpoint lacks.
  LOSS_NOTICES("Work was lost. %s%s"),
  MORE_LOST(" Other work was lost too."),
  MISSING_WORK("%s%s%s"),
  WORK_MAY_BE_MISSING(
      "An earlier sandbox ended before it was known to be saved, so recent files and variables may be missing or out of date. Check before you rely on them."),
  CELLS_IN_PART(" The checkpoint may hold only part of what these cells did (%s): %s."),
  CELL_CUT_OFF("The cell %s was cut off, and part of what it did may be in the checkpoint."),
  INPUTS_AFTER(
      " The checkpoint lacks these changes by the user or the application (%s), so ask for them again: %s."),
  UPLOAD_OF("the upload of %s"),
  DELETION_OF("the deletion of %s"),
  SETTING_OF("the setting of the variable %s"),

  // Why a checkpoint, or its variables, could not be moved.
  DAMAGED("it is truncated or damaged"),
  NEWER_FORMAT("it has format version %s, from a newer release"),
  SAVED_MEANWHILE("another instance saved the conversation meanwhile"),
  SAVE_TOO_SLOW("it took longer than the checkpointTimeout of %s"),
  SAVE_TOO_LARGE("it is larger than %s"),
  WORKSPACE_FULL("its files do not fit in the workspace"),
  FILES_DO_NOT_FIT("the workspace could not take them"),
  TOO_MANY_FILES("it has too many files"),
  FILES_NOT_MOVED("its files could not be moved"),
  STORE_FULL("the store's disk is full"),
  STORE_UNREACHABLE("the store cannot be reached"),
  VARIABLES_TOO_LARGE("they do not fit in memory"),
  VARIABLES_TOO_SLOW("it took too long, or an object hung"),
  VARIABLES_FATAL("the last sandbox ended while it loaded them"),
  PYTHON_ENDED("the Python process ended"),

  // A tool call that ran no code.
  BAD_ARGUMENTS(
      "Nothing was run: the arguments were not valid. Send one JSON object that follows the tool's schema, with \\n for each line break in a string. The fault: %s"),
  WRONG_TOOL_NAME(
      "Nothing was run: there is no tool \"%s\". Call one of the tools that you were given, by its exact name. They include: %s."),
  BLANK_ARGUMENT(
      "Nothing was run: the argument \"%s\" is missing or blank. Put what is to run in it."),
  EMPTY_FENCE("Nothing was run: the argument \"%s\" holds only an empty code fence."),
  LANGUAGE_OFF("The code was not run: %s is not available here. Use another tool."),
  CODE_TOO_LARGE("The code is over the limit of %s for a cell. Put data in a file instead."),
  SERVICE_BUSY(
      "The code was not run: the sandbox service is busy. Try once more, or tell the user to try later."),
  SERVICE_LOST(
      "The sandbox ended before the code finished. Check what is there before you go on.%s"),
  OR_RESET(" If every call fails so, call reset_sandbox."),
  SERVICE_CLOSED("The code did not finish: the sandbox was closed. Do not run it again."),
  SERVICE_UNAVAILABLE(
      "The code was not run: the sandbox is unavailable. Tell the user, and do not guess the result."),
  RESET("The sandbox was reset. All variables and files are gone."),
  NOT_RESET("The sandbox was not reset, and nothing was deleted: %s"),
  TOOL_OFF("this tool is switched off."),

  // Approval.
  NOT_RUN("The code was not run: %s"),
  DENIED("it was denied: %s"),
  POLICY_FAILED("the approval check failed"),
  CONVERSATION_DELETED("its conversation was deleted"),
  EXPIRED("nobody approved it in time."),
  TOO_MANY_REQUESTS("%s earlier cells still await sign-off. Send no more until those are decided."),
  AWAITS_APPROVAL(
      "The code has not run yet: it awaits sign-off by a person. Tell the user so. Do not send it again, and do not guess its result."),
  REQUEST_ENDED("This code %s"),
  EARLIER_REQUEST_ENDED("The earlier code \"%s\" %s"),
  WAS_DENIED("was denied, and not run: %s"),
  WAS_EXPIRED("was not approved in time, and not run."),
  WAS_RUN("was approved, and ran with this result:\n%s"),
  WAS_NOT_FINISHED("was approved, but did not finish: the sandbox was unavailable."),
  WAS_APPROVED_ONLY(
      "was approved, but its outcome is unknown: it may or may not have run. Check before you rely on it."),
  CALL_GOES_ON("The call of %s goes on where it waits"),

  // What the code is told of its call of a Java tool.
  CELL_HAS_ENDED("The cell that made this call has ended"),
  TOO_MANY_CALLS("A cell may call tools at most %s times"),
  NO_SUCH_TOOL("There is no tool \"%s\""),
  BAD_CALL("%s: %s"),
  ARGUMENTS_TOO_DEEP("the arguments are nested too deeply"),
  ARGUMENT_UNKNOWN("there is no argument \"%s\""),
  ARGUMENT_MISSING("%s is missing"),
  ARGUMENT_MISTYPED("%s must be %s"),
  RESULT_TOO_LARGE("%s ran, but its result is over %s");

  private final String template;

  NoteKind(String template) {
    this.template = template;
  }

  /** A note of this kind, with a field for each blank. */
  public Note with(Object... fields) {
    return new Note(this, List.of(fields));
  }

  String template() {
    return template;
  }
}
