package dev.langchain4j.sandbox.kubernetes;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.spi.EnvironmentInfo;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import io.fabric8.kubernetes.api.model.ListOptionsBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodList;
import io.fabric8.kubernetes.api.model.authorization.v1.SelfSubjectAccessReviewBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.PodResource;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** One namespace's pods, with the API server's refusals worded for the user. */
record Cluster(KubernetesClient client, String namespace) {
  static final int CONFLICT = 409;

  private static final long PAGE = 200;
  private static final int CREATE_ATTEMPTS = 5;
  private static final List<Permission> PERMISSIONS =
      List.of(
          new Permission("", "pods", "", List.of("create", "get", "watch", "patch", "delete")),
          new Permission("", "pods", "exec", List.of("get", "create")),
          new Permission("", "events", "", List.of("list")),
          new Permission("coordination.k8s.io", "leases", "", List.of("create", "get", "delete")));

  private record Permission(String group, String resource, String part, List<String> verbs) {}

  PodResource pod(String name) {
    return client.pods().inNamespace(namespace).withName(name);
  }

  Optional<Pod> get(String name) {
    return call("read a pod", () -> Optional.ofNullable(pod(name).get()));
  }

  Pod create(Pod pod) {
    for (int attempt = 1; ; attempt++) {
      try {
        return call("create a pod", client.pods().inNamespace(namespace).resource(pod)::create);
      } catch (SandboxException e) {
        if (status(e) != CONFLICT || attempt == CREATE_ATTEMPTS) {
          throw e;
        }
        // Either the client repeated a request that had arrived, or the quota was being updated.
        Optional<Pod> created = get(pod.getMetadata().getName());
        if (created.isPresent()) {
          return created.get();
        }
      }
    }
  }

  void relabel(String name, EnvironmentRequest request) {
    Map<String, ?> metadata =
        Map.of("labels", PodRecord.labels(request), "annotations", PodRecord.annotations(request));
    String patch = client.getKubernetesSerialization().asJson(Map.of("metadata", metadata));
    call("label a pod", () -> pod(name).patch(PatchContext.of(PatchType.JSON_MERGE), patch));
  }

  /** With no grace, so that its name, its Lease and its share of the quota are free at once. */
  void delete(String name) {
    call("delete a pod", () -> pod(name).withGracePeriod(0).delete());
  }

  /** Reads pods a page at a time and keeps only their records, since there may be thousands. */
  List<EnvironmentInfo> list(String labels, String fields, Predicate<Pod> wanted) {
    List<EnvironmentInfo> records = new ArrayList<>();
    ListOptionsBuilder options =
        new ListOptionsBuilder()
            .withLabelSelector(labels)
            .withFieldSelector(fields)
            .withLimit(PAGE);
    String next;
    do {
      PodList page =
          call("list pods", () -> client.pods().inNamespace(namespace).list(options.build()));
      page.getItems().stream().filter(wanted).map(PodRecord::of).forEach(records::add);
      next = page.getMetadata().getContinue();
      options.withContinue(next);
    } while (next != null && !next.isEmpty());
    return records;
  }

  PodEvents events(String name) {
    var events = client.v1().events().inNamespace(namespace).withField("involvedObject.name", name);
    return new PodEvents(call("list a pod's events", () -> events.list().getItems()));
  }

  /** Some are first needed in the middle of a conversation, which is too late to find out. */
  void requirePermissions() {
    List<String> missing = new ArrayList<>();
    for (Permission permission : PERMISSIONS) {
      String part = permission.part.isEmpty() ? "" : "/" + permission.part;
      permission.verbs.stream()
          .filter(verb -> !allows(permission, verb))
          .forEach(verb -> missing.add(verb + " " + permission.resource + part));
    }
    if (!missing.isEmpty()) {
      throw new SandboxException(
          Reason.UNAVAILABLE,
          "Kubernetes does not let this application %s in the namespace %s. Bind it to the role in manifests/role.yaml"
              .formatted(String.join(", ", missing), namespace));
    }
  }

  private boolean allows(Permission permission, String verb) {
    var review =
        new SelfSubjectAccessReviewBuilder()
            .withNewSpec()
            .withNewResourceAttributes()
            .withNamespace(namespace)
            .withGroup(permission.group)
            .withResource(permission.resource)
            .withSubresource(permission.part)
            .withVerb(verb)
            .endResourceAttributes()
            .endSpec()
            .build();
    return call(
            "check a permission",
            () -> client.authorization().v1().selfSubjectAccessReview().create(review))
        .getStatus()
        .getAllowed();
  }

  <T> T call(String action, Supplier<T> request) {
    try {
      return request.get();
    } catch (KubernetesClientException e) {
      throw failure(action, e);
    }
  }

  /** The HTTP status behind a failure of {@link #call}, or a number below 100. */
  static int status(SandboxException failure) {
    return failure.getCause() instanceof KubernetesClientException e ? e.getCode() : 0;
  }

  private SandboxException failure(String action, KubernetesClientException e) {
    if (Thread.currentThread().isInterrupted()) {
      return new SandboxException(Reason.CANCELLED, "The calling thread was interrupted", e);
    }
    if (e.getStatus() == null || e.getStatus().getMessage() == null) {
      Throwable root = e;
      while (root.getCause() != null) {
        root = root.getCause();
      }
      return new SandboxException(
          Reason.UNAVAILABLE,
          "Could not %s at %s: %s. Check KUBECONFIG or, in a pod, its service account"
              .formatted(action, client.getMasterUrl(), root),
          e);
    }
    String said = e.getStatus().getMessage();
    String refusal =
        "Kubernetes refused to %s in the namespace %s: %s".formatted(action, namespace, said);
    if (said.contains("exceeded quota")) {
      return new SandboxException(
          Reason.NO_CAPACITY, refusal + ". Try again later, or raise the quota", e);
    }
    if (said.contains("runAsUser: Invalid value")) {
      return new SandboxException(
          Reason.START_FAILED, refusal + ". Set userId to one that the cluster allows", e);
    }
    if (e.getCode() == 401 || said.contains(" cannot ")) {
      return new SandboxException(
          Reason.UNAVAILABLE, refusal + ". Bind it to the role in manifests/role.yaml", e);
    }
    boolean temporary = e.getCode() == 429 || e.getCode() >= 500;
    return new SandboxException(temporary ? Reason.UNAVAILABLE : Reason.START_FAILED, refusal, e);
  }
}
