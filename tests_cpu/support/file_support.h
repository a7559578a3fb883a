// Files in memory and in a scratch folder, for tests.
#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
#include <string>

#include "io/formats.h"

namespace tadpole {

namespace fs = std::filesystem;

/// In a buffer of the exact size, so that a sanitizer sees any read past the end.
inline io::Bytes bytes_of(const std::string& text) {
  const auto source = std::as_bytes(std::span(text));
  const auto buffer = std::make_shared<std::vector<std::byte>>(source.begin(), source.end());
  return {*buffer, buffer};
}

inline std::string content_of(const NDArray& array) {
  return {reinterpret_cast<const char*>(array.contiguous().bytes()),
          static_cast<size_t>(array.size() * array.item_size())};
}

class Files : public testing::Test {
 protected:
  void SetUp() override { fs::create_directory(folder_); }
  void TearDown() override { fs::remove_all(folder_); }

  std::string path(const std::string& name) const { return folder_ / name; }

  std::string put(const std::string& name, const std::string& content) const {
    std::ofstream(path(name), std::ios::binary) << content;
    return path(name);
  }

  std::string get(const std::string& name) const {
    std::ostringstream content;
    content << std::ifstream(path(name), std::ios::binary).rdbuf();
    return content.str();
  }

  std::set<std::string> names() const {
    std::set<std::string> found;
    for (const auto& entry : fs::directory_iterator(folder_)) found.insert(entry.path().filename());
    return found;
  }

 private:
  fs::path folder_ = testing::TempDir() + "tadpole-io-" + std::to_string(getpid());
};

}  // namespace tadpole
