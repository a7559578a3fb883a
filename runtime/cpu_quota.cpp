// The formats are those of proc(5), cgroup_namespaces(7), and the kernel's cgroup-v2 and sched-bwc documents.
#include "runtime/cpu_quota.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <string_view>

namespace tadpole {
namespace {

constexpr int64_t kNoQuota = INT_MAX;

std::string text_of(const std::string& path) {
  const auto close = [](FILE* file) { (void)std::fclose(file); };
  const std::unique_ptr<FILE, decltype(close)> file(std::fopen(path.c_str(), "re"));
  std::string text;
  std::array<char, 1024> piece{};
  while (file && std::fgets(piece.data(), piece.size(), file.get()) != nullptr) text += piece.data();
  return text;
}

/// Removes the text up to the separator, and returns it.
std::string_view take(std::string_view& text, std::string_view separator) {
  const std::string_view field = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(field.size() + separator.size(), text.size()));
  return field;
}

bool lists_cpu(std::string_view controllers) {
  while (!controllers.empty()) {
    if (take(controllers, ",") == "cpu") return true;
  }
  return false;
}

/// 0 for what is no number, such as "max".
int64_t number_in(std::string_view text, int base = 10) {
  int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number, base);
  return number;
}

/// mountinfo writes a blank or a backslash as a backslash and three octal digits.
std::string unescaped(std::string_view field) {
  std::string path(take(field, "\\"));
  while (field.size() >= 3) {
    path += static_cast<char>(number_in(field.substr(0, 3), 8));
    field.remove_prefix(3);
    path += take(field, "\\");
  }
  return path;
}

int64_t quota_in(const std::string& folder, bool is_v2) {
  const std::string text =
      is_v2 ? text_of(folder + "/cpu.max")
            : text_of(folder + "/cpu.cfs_quota_us") + " " + text_of(folder + "/cpu.cfs_period_us");
  std::string_view fields = text;
  const int64_t time = number_in(take(fields, " "));
  const int64_t period = number_in(fields);
  return time > 0 && period > 0 ? (time - 1) / period + 1 : kNoQuota;
}

/// A mount shows the groups from its own root down, and may not show `group` at all.
int64_t least_quota(std::string_view group, std::string_view mount_root, const std::string& mount_point,
                    bool is_v2) {
  if (mount_root == "/") mount_root = "";
  if (group == "/") group = "";
  if (!group.starts_with(mount_root)) return kNoQuota;
  group.remove_prefix(mount_root.size());
  if (!take(group, "/").empty()) return kNoQuota;
  std::string folder = mount_point;
  int64_t least = quota_in(folder, is_v2);
  while (!group.empty()) {
    const std::string_view name = take(group, "/");
    if (name == "..") return kNoQuota;  // The group lies outside the cgroup namespace.
    least = std::min(least, quota_in(folder.append("/").append(name), is_v2));
  }
  return least;
}

}  // namespace

[[gnu::cold]] std::optional<int> read_cpu_quota(const std::string& system_root) {
  const std::string groups = text_of(system_root + "/proc/self/cgroup");
  std::optional<std::string_view> v1_group;
  std::optional<std::string_view> v2_group;
  for (std::string_view lines = groups; !lines.empty();) {
    std::string_view line = take(lines, "\n");
    const bool is_v2 = take(line, ":") == "0";
    if (lists_cpu(take(line, ":"))) v1_group = line;
    if (is_v2) v2_group = line;
  }

  const std::string mounts = text_of(system_root + "/proc/self/mountinfo");
  int64_t least = kNoQuota;
  for (std::string_view lines = mounts; !lines.empty();) {
    std::string_view line = take(lines, "\n");
    for (int id = 0; id < 3; ++id) take(line, " ");
    const std::string_view root = take(line, " ");
    const std::string_view point = take(line, " ");
    take(line, " - ");
    const std::string_view type = take(line, " ");
    take(line, " ");
    const bool is_v2 = type == "cgroup2";
    const std::optional<std::string_view>& group = is_v2 ? v2_group : v1_group;
    if (group && (is_v2 || (type == "cgroup" && lists_cpu(line)))) {
      least = std::min(least, least_quota(*group, unescaped(root), system_root + unescaped(point), is_v2));
    }
  }
  return least < kNoQuota ? std::optional(static_cast<int>(least)) : std::nullopt;
}

}  // namespace tadpole
