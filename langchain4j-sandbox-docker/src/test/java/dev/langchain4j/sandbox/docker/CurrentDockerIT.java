package dev.langchain4j.sandbox.docker;

import static dev.langchain4j.sandbox.docker.CurrentEngine.DOCKER;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.dockerjava.api.model.Info;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;

/** Docker 28 or later, with the containerd image store. */
class CurrentDockerIT {
  @Test
  void should_be_tested_on_a_current_engine_with_the_containerd_image_store() {
    Info info = DOCKER.call(c -> c.infoCmd().exec());

    assertThat(Integer.parseInt(info.getServerVersion().split("\\.", -1)[0]))
        .isGreaterThanOrEqualTo(28);
    assertThat(info.getDriverStatuses().toString()).contains("io.containerd.snapshotter");
  }

  @Nested
  class MainPath extends EngineMainPath {
    MainPath() {
      super(DOCKER);
    }
  }

  @Nested
  @DisabledIfSystemProperty(named = "tiers", matches = ".*")
  class Contracts extends EngineContracts {
    Contracts() {
      super(DOCKER);
    }
  }
}
