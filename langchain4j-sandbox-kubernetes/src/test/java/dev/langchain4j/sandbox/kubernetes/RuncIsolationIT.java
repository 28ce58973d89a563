package dev.langchain4j.sandbox.kubernetes;

class RuncIsolationIT extends PodIsolationContract {
  @Override
  KubernetesRuntime.Builder builder() {
    return TestCluster.runtime();
  }
}
