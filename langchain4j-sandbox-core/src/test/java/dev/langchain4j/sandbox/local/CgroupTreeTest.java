package dev.langchain4j.sandbox.local;

import static dev.langchain4j.sandbox.SandboxSpec.Limit.CPU;
import static dev.langchain4j.sandbox.SandboxSpec.Limit.MEMORY;
import static dev.langchain4j.sandbox.SandboxSpec.Limit.PROCESSES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import dev.langchain4j.sandbox.SandboxSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Plain files stand in for the kernel's, so this shows what is written, not what is enforced. */
@DisabledOnOs(OS.WINDOWS)
class CgroupTreeTest {
  private static final String JVM = Long.toString(ProcessHandle.current().pid());
  private static final SandboxSpec SPEC =
      SandboxSpec.builder().memoryBytes(512L << 20).cpus(1.5).processes(64).build();

  @TempDir Path root;
  private Path scope;

  @BeforeEach
  void layOutADelegatedScope() throws IOException {
    scope = root.resolve("mount/app.scope");
    write(root, "cgroup", "0::/app.scope");
    write(root, "mountinfo", mount("/", "cgroup2 cgroup2 rw,nsdelegate"));
    write(scope, "cgroup.type", "domain");
    write(scope, "cgroup.controllers", "cpu io memory pids");
    write(scope, "cgroup.subtree_control", "");
    write(scope, "cgroup.procs", JVM);
  }

  @Test
  void should_write_the_limits_of_version_2() throws IOException {
    Path box =
        kernelFiles(
            "memory.max", "memory.swap.max", "cpu.max", "pids.max", "memory.events", "cpu.stat");

    Cgroup cgroup = CgroupTree.of(root).cgroup("box");
    cgroup.create(SPEC);

    assertThat(box.resolve("memory.max")).hasContent("536870912");
    assertThat(box.resolve("memory.swap.max")).hasContent("0");
    assertThat(box.resolve("cpu.max")).hasContent("150000 100000");
    assertThat(box.resolve("pids.max")).hasContent("64");
    assertThat(cgroup.joinFiles()).containsExactly(box.resolve("cgroup.procs"));
    assertThat(cgroup.mounts())
        .containsOnly(
            entry(box.resolve("memory.events"), "/sys/fs/cgroup/memory.events"),
            entry(box.resolve("memory.max"), "/sys/fs/cgroup/memory.max"),
            entry(box.resolve("cpu.stat"), "/sys/fs/cgroup/cpu.stat"));
  }

  @Test
  void should_fail_if_a_controller_has_been_taken_away() throws IOException {
    kernelFiles("cpu.max", "pids.max");

    assertThatThrownBy(() -> CgroupTree.of(root).cgroup("box").create(SPEC))
        .hasMessageContaining("memory.max");
  }

  @Test
  void should_move_the_jvm_to_a_leaf_and_enable_the_controllers_on_offer() throws IOException {
    write(scope, "cgroup.controllers", "io memory");

    assertThat(CgroupTree.of(root).unenforced()).containsExactlyInAnyOrder(CPU, PROCESSES);
    assertThat(scope.resolve("langchain4j-sandbox-jvm/cgroup.procs")).hasContent(JVM);
    assertThat(scope.resolve("cgroup.subtree_control")).hasContent("+memory");
  }

  @Test
  void should_use_the_same_parent_once_the_jvm_has_moved() throws IOException {
    write(root, "cgroup", "0::/app.scope/langchain4j-sandbox-jvm");
    write(scope, "langchain4j-sandbox-jvm/cgroup.procs", JVM);
    write(scope, "cgroup.subtree_control", "cpu memory pids");

    assertThat(CgroupTree.of(root).cgroup("box").joinFiles())
        .containsExactly(scope.resolve("box/cgroup.procs"));
  }

  @Test
  void should_leave_alone_a_cgroup_that_holds_other_programs() throws IOException {
    write(scope, "cgroup.procs", JVM + "\n" + Integer.MAX_VALUE);

    CgroupTree tree = CgroupTree.of(root);

    assertThat(tree.unenforced()).containsExactlyInAnyOrder(MEMORY, CPU, PROCESSES);
    assertThat(tree.cgroup("box").joinFiles()).isEmpty();
    assertThat(scope.resolve("cgroup.subtree_control")).isEmptyFile();
    assertThat(scope.resolve("langchain4j-sandbox-jvm")).doesNotExist();
  }

  @Test
  void should_enforce_nothing_where_no_hierarchy_is_mounted() throws IOException {
    write(root, "mountinfo", mount("/", "tmpfs tmpfs rw"));

    assertThat(CgroupTree.of(root).unenforced()).containsExactlyInAnyOrder(MEMORY, CPU, PROCESSES);
  }

  @Test
  void should_stay_within_the_cpu_quota_of_a_version_1_container() throws IOException {
    write(root, "cgroup", "3:cpu,cpuacct:/docker/abc/app.scope");
    write(root, "mountinfo", mount("/docker/abc", "cgroup cgroup rw,cpu,cpuacct"));
    write(root, "mount/cpu.cfs_quota_us", "25000");
    write(root, "mount/cpu.cfs_period_us", "50000");
    write(scope, "cpu.cfs_quota_us", "-1");
    Path box = kernelFiles("cpu.cfs_quota_us", "cpu.cfs_period_us");

    CgroupTree.of(root).cgroup("box").create(SPEC);

    assertThat(box.resolve("cpu.cfs_quota_us")).hasContent("50000");
  }

  @Test
  void should_sweep_only_what_no_live_jvm_is_about_to_use() throws IOException {
    Path dead = Files.createDirectory(scope.resolve("langchain4j-sandbox-2147483647-ab"));
    Path old = Files.createDirectory(scope.resolve(CgroupTree.newName()));
    Files.setLastModifiedTime(old, FileTime.fromMillis(1000));
    Path live = Files.createDirectory(scope.resolve(CgroupTree.newName()));
    Path foreign = Files.createDirectory(scope.resolve("database"));

    assertThat(CgroupTree.of(root).sweep()).isEqualTo(2);
    assertThat(dead).doesNotExist();
    assertThat(old).doesNotExist();
    assertThat(live).exists();
    assertThat(foreign).exists();
  }

  @Test
  void should_leave_alone_a_writable_cgroup_that_systemd_has_not_delegated() throws IOException {
    runSystemd("--system show --property=Delegate -- other.service");

    assertThat(CgroupTree.of(root).unenforced()).containsExactlyInAnyOrder(MEMORY, CPU, PROCESSES);
    assertThat(scope.resolve("cgroup.subtree_control")).isEmptyFile();
    assertThat(scope.resolve("langchain4j-sandbox-jvm")).doesNotExist();
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void should_use_a_cgroup_that_systemd_has_marked_also_once_the_jvm_has_moved()
      throws IOException {
    runSystemd("nothing");
    Files.setAttribute(scope, "user:delegate", new byte[] {'1'});
    write(root, "cgroup", "0::/app.scope/langchain4j-sandbox-jvm");
    write(scope, "langchain4j-sandbox-jvm/cgroup.procs", JVM);

    assertThat(CgroupTree.of(root).unenforced()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "/system.slice/app.service, --system show --property=Delegate -- app.service, true",
    "/system.slice/app.service/child, --system show --property=Delegate -- app.service, true",
    "/system.slice/app.service, nothing, false",
    "/user@7.service/app.slice/a.scope, --user show --property=Delegate -- a.scope, true",
    "/user@7.service/app.slice/a.scope, --system show --property=Delegate -- user@7.service, false",
    "/system.slice, nothing, false",
    "/, nothing, false",
    "/made-by-hand, nothing, true"
  })
  void should_ask_systemd_about_the_innermost_unit_where_there_is_no_mark(
      String cgroup, String delegated, boolean enforced) throws IOException {
    runSystemd(delegated);
    write(root, "cgroup", "4:memory:" + cgroup);
    write(root, "mountinfo", mount("/", "cgroup cgroup rw,memory"));
    write(root, "mount/cgroup.procs", "1");
    write(root, "mount" + cgroup + "/cgroup.procs", JVM);

    assertThat(CgroupTree.of(root).unenforced().contains(MEMORY)).isEqualTo(!enforced);
  }

  /** Its systemctl says "Delegate=yes" to these arguments alone. */
  private void runSystemd(String delegated) throws IOException {
    Files.createDirectories(root.resolve("root/run/systemd/system"));
    ThisMachine.program(
        Files.createDirectories(root.resolve("root/bin")).resolve("systemctl"),
        "[ \"$*\" = '" + delegated + "' ] && echo Delegate=yes || echo Delegate=no");
  }

  private String mount(String from, String type) {
    return "30 24 0:26 " + from + " " + root.resolve("mount") + " rw shared:4 - " + type;
  }

  private Path kernelFiles(String... names) throws IOException {
    for (String name : names) {
      write(scope, "box/" + name, "max");
    }
    return scope.resolve("box");
  }

  private static void write(Path folder, String name, String content) throws IOException {
    Files.createDirectories(folder.resolve(name).getParent());
    Files.writeString(folder.resolve(name), content);
  }
}
