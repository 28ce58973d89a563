/**
 * A code interpreter for LangChain4j. Start with {@link dev.langchain4j.sandbox.SandboxRegistry}
 * and {@link dev.langchain4j.sandbox.CodeInterpreter}.
 *
 * <p>These hold in this package and those below it:
 *
 * <ul>
 *   <li>Calls block. A fault of the machinery is a {@link
 *       dev.langchain4j.sandbox.SandboxException}, and a wrong argument an {@link
 *       IllegalArgumentException}. Nothing is null unless marked so.
 *   <li>A builder is not thread-safe, and changing it does not change what it has built.
 *   <li>An interface that the library only hands out, such as {@code Sandbox}, {@code Execution},
 *       {@code Journal} or {@code ApprovalRequest}, is not for applications to implement. Test with
 *       {@link dev.langchain4j.sandbox.testing.FakeRuntime} instead.
 *   <li>Code, output, file names and file contents from a sandbox are untrusted.
 *   <li>The {@code internal} packages are not API, and change without notice.
 * </ul>
 */
@NullMarked
package dev.langchain4j.sandbox;

import org.jspecify.annotations.NullMarked;
