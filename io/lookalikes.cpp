// Names the files that people hand over by mistake, from their first bytes.
#include <array>

#include "io/formats.h"

namespace tadpole::io {
namespace {

using namespace std::string_view_literals;

struct Signature {
  size_t offset;
  std::string_view bytes;
  const char* what;
};

constexpr auto kSignatures = std::to_array<Signature>({
    {0, "version https://git-lfs", "a Git LFS pointer, not the data; fetch that with 'git lfs pull'"},
    {0, "<!DOCTYPE html", "a web page; download the file itself"},
    {0, "<!doctype html", "a web page; download the file itself"},
    {0, "\x1F\x8B\x08", "compressed with gzip; unpack it first"},
    {0, "BZh9", "compressed with bzip2; unpack it first"},
    {0, "\xFD\x37zXZ\0"sv, "compressed with xz; unpack it first"},
    {0, "\x28\xB5\x2F\xFD", "compressed with Zstandard; unpack it first"},
    {0, "\x89HDF\r\n", "an HDF5 file, which Tadpole does not read"},
    {0, "GGUF", "a GGUF model, which Tadpole does not read"},
    {0, "MATLAB ", "a MATLAB file, which Tadpole does not read"},
    {0, "PAR1", "a Parquet file, which Tadpole does not read"},
    {0, "ARROW1", "an Arrow file, which Tadpole does not read"},
    {4, "TFL3", "a TensorFlow Lite model, which Tadpole does not read"},
    {4, "ORTM", "an ONNX Runtime model, which Tadpole does not read"},
});

/// ONNX has no signature. Its protobuf starts with field 1, a small ir_version, and then the tag of one of
/// ModelProto's fields 2 to 8.
bool looks_like_onnx(std::string_view start) {
  return start.size() > 2 && start[0] == '\x08' && start[1] > 0 && start[1] < 64 &&
         "\x12\x1A\x22\x28\x32\x3A\x42"sv.find(start[2]) != std::string_view::npos;
}

/// The PROTO opcode, a protocol from 2 to 5, and another opcode.
bool looks_like_pickle(std::string_view start) {
  return start.size() > 2 && start[0] == '\x80' && start[1] >= 2 && start[1] <= 5 && start[2] != 0;
}

}  // namespace

void reject_lookalike(std::string_view start) {
  if (start.empty()) fail(ErrorCode::kFile, "the file is empty");
  if (looks_like_zip(start))
    fail(ErrorCode::kFile, "it is a zip archive, such as .npz or a PyTorch checkpoint");
  for (const Signature& signature : kSignatures) {
    if (start.size() > signature.offset && start.substr(signature.offset).starts_with(signature.bytes)) {
      fail(ErrorCode::kFile, "it is ", signature.what);
    }
  }
  if (looks_like_onnx(start)) {
    fail(ErrorCode::kFile,
         "it is an ONNX model, which Tadpole does not read; write a graph in Tadpole's JSON, ",
         "and save arrays as .npy, .npz or safetensors");
  }
  if (looks_like_pickle(start)) {
    fail(ErrorCode::kFile, "it is a Python pickle, such as an old PyTorch checkpoint; save its arrays as ",
         ".npy, .npz or safetensors");
  }
}

void reject_non_array(std::string_view start) {
  if (start.size() > 8 && start.substr(8, 4) == "TPGR") {  // graph.fbs's file_identifier
    fail(ErrorCode::kFile, "it is a graph file, not an array file");
  }
  reject_lookalike(start);
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    fail(ErrorCode::kFile, "it is text in UTF-16; an index of shards must be in UTF-8");
  }
}

}  // namespace tadpole::io
