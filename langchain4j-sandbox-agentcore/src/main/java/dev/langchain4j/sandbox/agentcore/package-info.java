/** Runs sandboxes as sessions of Amazon Bedrock AgentCore's Code Interpreter. */
@NullMarked
package dev.langchain4j.sandbox.agentcore;

import org.jspecify.annotations.NullMarked;
