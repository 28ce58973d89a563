/** scripts/check-consumer adds this for one of its runs. */
open module example {
  requires dev.langchain4j.sandbox.docker;
  requires com.fasterxml.jackson.databind; // For ScriptedModel.
}
