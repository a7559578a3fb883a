// Reading CPU quotas, from folders laid out as Linux shows cgroups on hosts and in containers.
#include "runtime/cpu_quota.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

namespace tadpole {
namespace {

class CpuQuota : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(root_); }

  void write(const std::string& path, const std::string& text, std::ios::openmode mode = {}) const {
    std::filesystem::create_directories(std::filesystem::path(root_ + path).parent_path());
    std::ofstream(root_ + path, mode) << text << '\n';
  }

  void join(const std::string& groups) const { write("/proc/self/cgroup", groups); }

  void mount(const std::string& root_and_point, const std::string& system = "cgroup2 cgroup2 rw") const {
    write("/proc/self/mountinfo", "31 24 0:27 " + root_and_point + " rw,nosuid shared:9 - " + system,
          std::ios::app);
  }

  void limit_v1(const std::string& folder, const std::string& time) const {
    write(folder + "/cpu.cfs_quota_us", time);
    write(folder + "/cpu.cfs_period_us", "100000");
  }

  /// 0 for none.
  int quota() const { return read_cpu_quota(root_).value_or(0); }

 private:
  std::string root_ = testing::TempDir() + "tadpole_cgroups_" + std::to_string(getpid());
};

TEST_F(CpuQuota, IsRoundedUpAndIgnoredIfUnreadable) {
  EXPECT_EQ(quota(), 0);
  join("0::/");
  mount("/ /sys/fs/cgroup");
  EXPECT_EQ(quota(), 0);
  for (const auto& [text, cpus] : {std::pair{"200000 100000", 2},
                                   {"200001 100000", 3},
                                   {"1000 100000", 1},
                                   {"150000 50000", 3},
                                   {"max 100000", 0},
                                   {"", 0},
                                   {"5", 0},
                                   {"5 0", 0},
                                   {"9223372036854775807 1", 0}}) {
    write("/sys/fs/cgroup/cpu.max", text);
    EXPECT_EQ(quota(), cpus) << text;
  }
}

TEST_F(CpuQuota, IsTheLeastAlongTheHierarchy) {
  join("0::/pods/pod:1/box");
  mount("/ /", "ext4 /dev/sda1 rw");
  mount("/ /cg");
  write("/cg/pods/cpu.max", "800000 100000");
  write("/cg/pods/other/cpu.max", "100000 100000");
  write("/cg/pods/pod:1/cpu.max", "300000 100000");
  write("/cg/pods/pod:1/box/cpu.max", "max 100000");
  EXPECT_EQ(quota(), 3);
  write("/cg/pods/pod:1/box/cpu.max", "200000 100000");
  EXPECT_EQ(quota(), 2);
}

TEST_F(CpuQuota, ComesFromTheCpuControllerOfV1) {
  join("5:cpuacct,cpu:/jobs/a\n4:cpuset:/other\n1:name=systemd:/other\n0::/other");
  mount("/ /cg/unified");
  mount("/ /cg/cpuset", "cgroup cgroup rw,cpuset");
  mount("/ /cg/cpu,cpuacct", "cgroup cgroup rw,cpuacct,cpu");
  limit_v1("/cg/cpuset/jobs/a", "100000");
  limit_v1("/cg/cpu,cpuacct/other", "100000");
  limit_v1("/cg/cpu,cpuacct/jobs/a", "-1");
  EXPECT_EQ(quota(), 0);
  limit_v1("/cg/cpu,cpuacct/jobs", "250000");
  EXPECT_EQ(quota(), 3);
}

TEST_F(CpuQuota, IsFoundWhereOnlyTheContainersGroupIsMounted) {
  mount(R"(/docker/a\134x2db /my\040groups)", "cgroup cgroup rw,cpu");
  limit_v1("/my groups", "400000");
  limit_v1("/my groups/inner", "200000");
  join(R"(3:cpu:/docker/a\x2db)");
  EXPECT_EQ(quota(), 4);
  join(R"(3:cpu:/docker/a\x2db/inner)");
  EXPECT_EQ(quota(), 2);
  join(R"(3:cpu:/docker/a\x2dbc)");
  EXPECT_EQ(quota(), 0);
}

TEST_F(CpuQuota, OfANamespaceDoesNotBindAProcessOutsideIt) {
  join("0::/../outside");
  mount("/ /cg");
  write("/cg/cpu.max", "100000 100000");
  EXPECT_EQ(quota(), 0);
  mount("/.. /host");
  write("/host/outside/cpu.max", "500000 100000");
  EXPECT_EQ(quota(), 5);
}

}  // namespace
}  // namespace tadpole
