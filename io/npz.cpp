#include "io/npz.h"

#include "io/unknown_name.h"

namespace tadpole::io {
namespace {

// Zeros and sparse masks compress as well as any zip bomb, so a ratio alone would refuse ordinary files.
constexpr uint64_t kFreeExpansion = uint64_t{1} << 30;
constexpr uint64_t kMaxExpansionRatio = 100;

constexpr std::string_view kExtension = ".npy";

}  // namespace

void check_npz_start(std::string_view start) {
  if (looks_like_zip(start)) return;
  if (start.starts_with(kNpyMagic)) fail(ErrorCode::kFile, "it is a .npy file, not an .npz archive");
  if (looks_like_safetensors(start)) fail(ErrorCode::kFile, "it is a safetensors file, not an .npz archive");
  reject_non_array(start);
  fail(ErrorCode::kFile, "not an .npz archive: it starts with \"", printable(start.substr(0, 16)), "\"");
}

NpzFile::NpzFile(Bytes file)
    : file_(std::move(file)), allowance_(kFreeExpansion + kMaxExpansionRatio * file_.data.size()) {
  check_npz_start(file_.text());
  for (const ZipMember& member : zip_members(file_.text())) {
    // Zip programs add entries for folders, and macOS for its own metadata.
    if (member.name.ends_with('/') || member.name.starts_with("__MACOSX/")) continue;
    if (member.name.ends_with("/data.pkl")) {
      fail(ErrorCode::kFile, "it is a PyTorch checkpoint; save its tensors as .npy, .npz or safetensors");
    }
    if (!members_.emplace(member.name, member).second) {
      fail(ErrorCode::kFile, "the member '", printable(member.name), "' appears twice");
    }
  }
}

const ZipMember& NpzFile::member_for(std::string_view name) const {
  // The extension goes first, so that a name always means the array that was saved under it.
  auto found = members_.find(std::string(name).append(kExtension));
  if (found == members_.end()) found = members_.find(name);
  if (found != members_.end()) return found->second;
  if (name.empty() && members_.size() == 1) return members_.begin()->second;

  std::vector<ListedName> names;
  for (const auto& entry : members_) {
    std::string_view listed = entry.first;
    if (listed.ends_with(kExtension)) listed.remove_suffix(kExtension.size());
    names.push_back({listed, ""});
  }
  fail_unknown_name("array", name, names);
}

NDArray NpzFile::array(std::string_view name) {
  const ZipMember& member = member_for(name);
  try {
    return parse_npy(unzip(file_, member, allowance_));
  } catch (const Error& error) {
    fail(error.code(), "member '", printable(member.name), "': ", error.what());
  }
}

}  // namespace tadpole::io
