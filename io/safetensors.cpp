// The safetensors format: the header's length in 8 bytes, a JSON header, and the tensors' bytes.
#include "io/safetensors.h"

#include <algorithm>
#include <array>

#include "io/unknown_name.h"

namespace tadpole::io {
namespace {

constexpr size_t kHeaderOffset = 8;
constexpr uint64_t kMaxHeaderSize = 100'000'000;  // the format's own limit

// In the order of DataType.
constexpr std::array<std::string_view, kDataTypeCount> kTypeNames = {
    "BOOL", "I8", "I16", "I32", "I64", "U8", "U16", "U32", "U64", "F16", "BF16", "F32", "F64"};

/// An entry that has all its fields.
struct Tensor {
  std::string_view name;
  std::string_view dtype;
  std::span<const int64_t> shape;
  uint64_t begin;
  uint64_t end;
};

template <typename... Parts>
[[noreturn]] void fail_tensor(std::string_view name, const Parts&... parts) {
  fail(ErrorCode::kFile, "tensor '", printable(name), "' ", parts...);
}

Tensor checked_tensor(std::string_view name, const TensorEntry& entry) {
  if (!entry.dtype) fail_tensor(name, "has no dtype");
  if (!entry.shape) fail_tensor(name, "has no shape");
  if (!entry.data_offsets) fail_tensor(name, "has no data_offsets");
  const std::vector<int64_t>& offsets = *entry.data_offsets;
  if (offsets.size() != 2 || offsets[0] > offsets[1]) {
    fail_tensor(name, "has data_offsets ", Shape(offsets), "; expected [begin, end]");
  }
  return {name, *entry.dtype, *entry.shape, static_cast<uint64_t>(offsets[0]),
          static_cast<uint64_t>(offsets[1])};
}

std::vector<Tensor> checked_tensors(const TensorEntries& entries) {
  std::vector<Tensor> tensors;
  for (const auto& [name, entry] : entries) tensors.push_back(checked_tensor(name, entry));
  return tensors;
}

/// The length of the data that the tensors need. Fails if two of them share bytes.
uint64_t data_size(std::vector<Tensor> tensors) {
  std::ranges::sort(tensors, {}, [](const Tensor& tensor) { return std::pair(tensor.begin, tensor.end); });
  for (size_t i = 1; i < tensors.size(); ++i) {
    if (tensors[i].begin < tensors[i - 1].end) {
      fail_tensor(tensors[i].name, "has data_offsets that overlap those of '", printable(tensors[i - 1].name),
                  "'");
    }
  }
  return tensors.empty() ? 0 : tensors.back().end;
}

std::vector<ListedName> listing(const std::vector<Tensor>& tensors) {
  std::vector<ListedName> names;
  names.reserve(tensors.size());
  for (const Tensor& tensor : tensors) {
    names.push_back({tensor.name, detail::join_text(printable(tensor.dtype), " ", Shape(tensor.shape))});
  }
  return names;
}

NDArray read_tensor(const Bytes& file, uint64_t data_offset, const Tensor& tensor) {
  const auto* type_name = std::ranges::find(kTypeNames, tensor.dtype);
  if (type_name == kTypeNames.end()) {
    fail_tensor(tensor.name, "has the unsupported dtype '", printable(tensor.dtype), "'");
  }
  const auto dtype = static_cast<DataType>(type_name - kTypeNames.begin());
  const Shape shape(tensor.shape);
  const uint64_t needed = byte_count(dtype, shape);
  if (tensor.end - tensor.begin != needed) {
    fail_tensor(tensor.name, "has data_offsets that span ", tensor.end - tensor.begin, " bytes, but ", dtype,
                " ", shape, " takes ", needed);
  }
  return array_at(file, data_offset + tensor.begin, dtype, shape, /*big_endian=*/false);
}

}  // namespace

bool looks_like_safetensors(std::string_view start) {
  if (start.size() <= kHeaderOffset) return false;
  const uint64_t header_size = little_endian(start.substr(0, kHeaderOffset));
  if (header_size == 0 || header_size > kMaxHeaderSize) return false;
  // The specification has "{" first, but its own reader lets white space come before, and writers pad there.
  const std::string_view header = start.substr(kHeaderOffset, header_size);
  const size_t first = header.find_first_not_of(kJsonSpace);
  return first == std::string_view::npos || header[first] == '{';
}

void check_safetensors_start(std::string_view start) {
  if (looks_like_safetensors(start)) return;
  reject_non_array(start);
  if (start.starts_with(kNpyMagic)) fail(ErrorCode::kFile, "it is a .npy file, which has no named tensors");
  require_bytes(start, 0, kHeaderOffset + 1, "header");
  fail(ErrorCode::kFile, "not a safetensors file: expected the length (at most ", kMaxHeaderSize,
       ") of a JSON object and then '{', found \"", printable(start.substr(0, 16)), "\"");
}

SafetensorsFile::SafetensorsFile(Bytes file) : file_(std::move(file)) {
  const std::string_view text = file_.text();
  check_safetensors_start(text);
  const uint64_t header_size = little_endian(text.substr(0, kHeaderOffset));
  require_bytes(text, kHeaderOffset, header_size, "header");

  entries_ = parse_safetensors_header(text.substr(kHeaderOffset, header_size));
  data_offset_ = kHeaderOffset + header_size;
  require_bytes(text, data_offset_, data_size(checked_tensors(entries_)), "tensor data");
}

NDArray SafetensorsFile::tensor(std::string_view name) const {
  const auto entry = entries_.find(name);
  if (entry == entries_.end()) fail_unknown_name("tensor", name, listing(checked_tensors(entries_)));
  return read_tensor(file_, data_offset_, checked_tensor(name, entry->second));
}

NDArray parse_safetensors(const Bytes& file, std::string_view name) {
  return SafetensorsFile(file).tensor(name);
}

}  // namespace tadpole::io
