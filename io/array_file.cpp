#include "io/array_file.h"

#include "io/load.h"
#include "io/unknown_name.h"
#include "tadpole/io.h"

namespace tadpole {
namespace io {
namespace {

void check_model_start(std::string_view start) {
  if (!starts_shard_index(start)) check_safetensors_start(start);
}

void check_array_start(std::string_view start) {
  if (looks_like_npy(start) || looks_like_safetensors(start) || looks_like_zip(start)) return;
  if (starts_shard_index(start)) return;
  reject_non_array(start);
  fail(ErrorCode::kFile, "not a .npy file, an .npz archive or a safetensors file: it starts with \"",
       printable(start.substr(0, 16)), "\"");
}

}  // namespace

NDArray ShardedModel::tensor(std::string_view name) {
  const auto found = shard_of_.find(name);
  if (found == shard_of_.end()) {
    std::vector<ListedName> names;
    for (const auto& [tensor, shard] : shard_of_) names.push_back({tensor, printable(shard)});
    fail_unknown_name("tensor", name, names);
  }
  const std::filesystem::path path = path_within(directory_, found->second, "index");
  try {
    const std::filesystem::path file = regular_file(path);
    if (!opened_.contains(file)) opened_.emplace(file, file_bytes(file, check_safetensors_start));
    return opened_.at(file).tensor(name);
  } catch (const Error& error) {
    fail(error.code(), "the shard '", printable(found->second), "' of tensor '", printable(name),
         "': ", error.what());
  }
}

ArrayFile::ArrayFile(const std::string& path) {
  Bytes file = file_bytes(path, check_array_start);
  const std::string_view text = file.text();
  check_array_start(text);
  if (looks_like_npy(text)) {
    content_ = std::move(file);
  } else if (looks_like_safetensors(text)) {
    content_.emplace<SafetensorsFile>(std::move(file));
  } else if (looks_like_zip(text)) {
    content_.emplace<NpzFile>(std::move(file));
  } else {
    content_.emplace<ShardedModel>(text, directory_of(path));
  }
}

NDArray ArrayFile::array(std::string_view name) {
  if (auto* archive = std::get_if<NpzFile>(&content_)) return archive->array(name);
  if (auto* file = std::get_if<SafetensorsFile>(&content_)) return file->tensor(name);
  if (auto* model = std::get_if<ShardedModel>(&content_)) return model->tensor(name);
  if (!name.empty()) fail(ErrorCode::kFile, "it is a .npy file, which has no named tensors");
  return parse_npy(std::get<Bytes>(content_));
}

}  // namespace io

NDArray load_npy(const std::string& path) {
  return io::load(path, io::check_npy_start, io::parse_npy);
}

NDArray load_npz(const std::string& path, std::string_view name) {
  return io::load(path, io::check_npz_start,
                  [name](const io::Bytes& file) { return io::NpzFile(file).array(name); });
}

NDArray load_safetensors(const std::string& path, std::string_view name) {
  return io::load(path, io::check_model_start, [&](const io::Bytes& file) {
    if (!io::starts_shard_index(file.text())) return io::parse_safetensors(file, name);
    return io::ShardedModel(file.text(), io::directory_of(path)).tensor(name);
  });
}

NDArray detail::load_array(const std::string& path, std::string_view name) {
  return io::naming_file(path, [&] { return io::ArrayFile(path).array(name); });
}

}  // namespace tadpole
