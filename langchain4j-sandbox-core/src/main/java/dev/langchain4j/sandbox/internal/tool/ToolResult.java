package dev.langchain4j.sandbox.internal.tool;

import dev.langchain4j.sandbox.internal.approval.Answer;
import java.util.List;

/** A tool call's answer, with the text and the images that the model gets. */
public record ToolResult(Answer answer, String text, List<Picture> images) {}
