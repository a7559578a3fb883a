#include <deque>

#include "io/formats.h"
#include "io/output_file.h"
#include "tadpole/io.h"

namespace tadpole {
namespace {

/// In C order. A strided array goes through copies of bounded size.
void write_elements(io::OutputFile& file, const NDArray& array) {
  constexpr int64_t kMaxCopyBytes = int64_t{1} << 24;
  const int64_t bytes = array.size() * array.item_size();
  if (bytes == 0) return;
  if (array.is_contiguous() || bytes <= kMaxCopyBytes) {
    file.write({array.contiguous().bytes(), static_cast<size_t>(bytes)});
    return;
  }
  int axis = 0;
  while (array.shape()[axis] == 1) ++axis;
  const int64_t half = array.shape()[axis] / 2;
  write_elements(file, array.slice(axis, 0, half));
  write_elements(file, array.slice(axis, half, array.shape()[axis] - half));
}

void write_npy(io::OutputFile& file, const NDArray& array) {
  const std::string header = io::npy_header(array.dtype(), array.shape());
  file.write(std::as_bytes(std::span(header)));
  write_elements(file, array);
  file.flush();
}

}  // namespace

void save_npy(const std::string& path, const NDArray& array) {
  save_npy({{path, array}});
}

void save_npy(const std::vector<std::pair<std::string, NDArray>>& files) {
  std::deque<io::OutputFile> outputs;
  for (const auto& [path, array] : files) {
    if (!array.has_values())
      fail(ErrorCode::kInvalidArgument, io::printable(path), ": a placeholder has no values to save");
    if (array.device().type != DeviceType::kCpu) {
      fail(ErrorCode::kUnsupported, io::printable(path), ": the array is on ", array.device(),
           "; copy it to the CPU first");
    }
    const io::OutputFile& added = outputs.emplace_back(path);
    for (size_t i = 0; i + 1 < outputs.size(); ++i) {
      if (added.collides_with(outputs[i]))
        fail(ErrorCode::kFile, io::printable(path), ": two outputs name this file");
    }
  }

  // What a stream has been sent cannot be taken back, so the streams go last.
  for (const bool streams : {false, true}) {
    for (size_t i = 0; i < files.size(); ++i) {
      if (outputs[i].is_stream() == streams) write_npy(outputs[i], files[i].second);
    }
  }

  try {
    for (io::OutputFile& output : outputs) output.commit();
  } catch (...) {
    for (io::OutputFile& output : outputs) output.roll_back();
    throw;
  }
}

}  // namespace tadpole
