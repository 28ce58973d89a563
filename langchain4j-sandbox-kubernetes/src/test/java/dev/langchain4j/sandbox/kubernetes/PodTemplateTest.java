package dev.langchain4j.sandbox.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.VolumeMount;
import io.fabric8.kubernetes.api.model.VolumeMountBuilder;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PodTemplateTest {
  @ParameterizedTest
  @CsvSource({"/reference, true", "/mnt/reference, false"})
  void should_mount_mnt_read_only_unless_a_customizer_mounts_below_it(
      String path, boolean readOnly) {
    Consumer<Pod> customizer =
        pod ->
            mountsOf(pod).add(new VolumeMountBuilder().withName("own").withMountPath(path).build());

    Pod pod = pod(false, List.of(customizer));

    assertThat(mountsOf(pod))
        .extracting(VolumeMount::getName, VolumeMount::getMountPath, VolumeMount::getReadOnly)
        .contains(tuple("mnt", "/mnt", readOnly), tuple("mnt", PodTemplate.WRITABLE_MNT, null));
  }

  @ParameterizedTest
  @CsvSource({
    "false, karpenter.sh/do-not-disrupt",
    "true, cluster-autoscaler.kubernetes.io/safe-to-evict"
  })
  void should_tell_the_autoscaler_whose_default_is_the_opposite(boolean evictable, String key) {
    assertThat(pod(evictable, List.of()).getMetadata().getAnnotations())
        .isEqualTo(Map.of(key, "true"));
  }

  private static Pod pod(boolean evictable, List<Consumer<Pod>> customizers) {
    Duration wait = Duration.ofMinutes(1);
    PodOptions options =
        new PodOptions(
            "image",
            null,
            null,
            1,
            1,
            false,
            Map.of(),
            List.of(),
            customizers,
            evictable,
            wait,
            wait,
            wait);
    return PodTemplate.of(options, EnvironmentRequest.probe(SandboxSpec.defaults()), 1000);
  }

  private static List<VolumeMount> mountsOf(Pod pod) {
    return pod.getSpec().getContainers().get(0).getVolumeMounts();
  }
}
