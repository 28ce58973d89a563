package dev.langchain4j.sandbox.internal.tool;

/** An encoded image, as a provider is sent it. */
public record Picture(String mimeType, String base64) {}
