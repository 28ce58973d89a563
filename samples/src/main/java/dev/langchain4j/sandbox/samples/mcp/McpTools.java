package dev.langchain4j.sandbox.samples.mcp;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.data.message.Content;
import dev.langchain4j.data.message.ImageContent;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.CodeResult;
import io.modelcontextprotocol.json.McpJsonDefaults;
import io.modelcontextprotocol.server.McpServerFeatures.SyncToolSpecification;
import io.modelcontextprotocol.spec.McpSchema;
import io.modelcontextprotocol.spec.McpSchema.CallToolRequest;
import io.modelcontextprotocol.spec.McpSchema.CallToolResult;
import java.util.ArrayList;
import java.util.List;

/** An interpreter's tools as MCP's. The session's id names the conversation. */
final class McpTools {
  private static final ObjectMapper JSON = new ObjectMapper();

  private McpTools() {}

  static List<SyncToolSpecification> of(CodeInterpreter interpreter)
      throws JsonProcessingException {
    List<SyncToolSpecification> tools = new ArrayList<>();
    for (ToolSpecification tool : interpreter.toolSpecifications()) {
      String schema = JSON.readTree(tool.toJson()).get("parameters").toString();
      tools.add(
          new SyncToolSpecification(
              McpSchema.Tool.builder(tool.name(), McpJsonDefaults.getMapper(), schema)
                  .description(tool.description())
                  .build(),
              (exchange, request) -> call(interpreter, exchange.sessionId(), request)));
    }
    return tools;
  }

  private static CallToolResult call(
      CodeInterpreter interpreter, String session, CallToolRequest request) {
    String arguments =
        request.arguments() == null ? null : JSON.valueToTree(request.arguments()).toString();
    CodeResult result = interpreter.call(ChatMemoryId.of(session), request.name(), arguments);

    boolean failed =
        result.failure().isPresent()
            || result.execution().filter(execution -> !execution.succeeded()).isPresent();
    CallToolResult.Builder answer =
        CallToolResult.builder().addTextContent(result.text()).isError(failed);
    for (Content content : result) {
      if (content instanceof ImageContent picture) {
        answer.addContent(
            McpSchema.ImageContent.builder(picture.image().base64Data(), picture.image().mimeType())
                .build());
      }
    }
    return answer.build();
  }
}
