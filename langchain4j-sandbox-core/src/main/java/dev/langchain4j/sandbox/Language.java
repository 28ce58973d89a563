package dev.langchain4j.sandbox;

/**
 * The languages that a cell can be written in. JavaScript and TypeScript share their state. Later
 * releases may add languages.
 */
public enum Language {
  PYTHON,
  SHELL,
  JAVASCRIPT,
  TYPESCRIPT
}
