#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>

#include "io/descriptor.h"

namespace tadpole::io {

/// A file that is written aside and then takes its path's place. One that is destroyed before commit() leaves
/// nothing behind. A device, a pipe or an open descriptor such as /dev/stdout is a stream, and is written
/// directly.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  bool is_stream() const { return target_.empty(); }

  /// Whether writing both would lose or mix their contents. Two streams simply follow each other.
  bool collides_with(const OutputFile& other) const;

  void write(std::span<const std::byte> bytes);

  /// Waits until the bytes are stored, which is when some file systems first report a full disk.
  void flush();

  void commit();

  /// Puts back what commit() replaced, if the file system could keep it.
  void roll_back() noexcept;

 private:
  enum class Undo : uint8_t { kNothing, kRemove, kExchange };

  void open_temporary();
  template <typename Create>
  void name_temporary(Create create);
  [[noreturn]] void fail_to(std::string_view action) const;

  std::string path_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  Descriptor file_;
  Undo undo_ = Undo::kNothing;
};

}  // namespace tadpole::io
