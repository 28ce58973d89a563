package dev.langchain4j.sandbox.kubernetes;

import dev.langchain4j.sandbox.SandboxException;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseBuilder;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseList;
import io.fabric8.kubernetes.client.dsl.NonNamespaceOperation;
import io.fabric8.kubernetes.client.dsl.Resource;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Records which pod is a conversation's, in a Lease object named after the digest, so that the API
 * server lets only one be created. A pod's own name could not do that, since a pooled pod has it
 * before it has a conversation. The pod owns the Lease, and the cluster deletes the two together.
 */
record PodAssignments(Cluster cluster) {
  /** The conversation's live pod. A Lease that has outlived its pod is removed. */
  Optional<Pod> podOf(String digest) {
    Optional<Lease> lease =
        cluster.call("read a lease", () -> Optional.ofNullable(lease(digest).get()));
    if (lease.isEmpty()) {
      return Optional.empty();
    }
    Optional<Pod> pod =
        cluster.get(lease.get().getSpec().getHolderIdentity()).filter(PodState::isLive);
    if (pod.isEmpty()) {
      String version = lease.get().getMetadata().getResourceVersion();
      unlessConflict("delete a lease", lease(digest).lockResourceVersion(version)::delete);
    }
    return pod;
  }

  /** Returns whether the pod is now the conversation's. */
  boolean assign(String digest, Pod pod) {
    String name = pod.getMetadata().getName();
    Lease lease =
        new LeaseBuilder()
            .withNewMetadata()
            .withName(nameOf(digest))
            .addNewOwnerReference()
            .withApiVersion("v1")
            .withKind("Pod")
            .withName(name)
            .withUid(pod.getMetadata().getUid())
            .endOwnerReference()
            .endMetadata()
            .withNewSpec()
            .withHolderIdentity(name)
            .endSpec()
            .build();
    return unlessConflict("create a lease", leases().resource(lease)::create)
        // The client may have repeated a request that had arrived.
        || podOf(digest).filter(held -> held.getMetadata().getName().equals(name)).isPresent();
  }

  private boolean unlessConflict(String action, Supplier<?> change) {
    try {
      cluster.call(action, change);
      return true;
    } catch (SandboxException e) {
      if (Cluster.status(e) != Cluster.CONFLICT) {
        throw e;
      }
      return false;
    }
  }

  private Resource<Lease> lease(String digest) {
    return leases().withName(nameOf(digest));
  }

  private NonNamespaceOperation<Lease, LeaseList, Resource<Lease>> leases() {
    return cluster.client().leases().inNamespace(cluster.namespace());
  }

  private static String nameOf(String digest) {
    return "sandbox-" + digest;
  }
}
