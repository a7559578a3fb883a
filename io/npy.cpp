// NumPy's .npy format: a magic string, a version, a header that is a Python dict, and the elements.
#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "io/formats.h"

namespace tadpole::io {
namespace {

// In the order of DataType. NumPy has no bfloat16, and saves the one from ml_dtypes as two bytes of void.
constexpr std::array<std::string_view, kDataTypeCount> kTypeCodes = {"b1", "i1", "i2", "i4", "i8", "u1", "u2",
                                                                     "u4", "u8", "f2", "V2", "f4", "f8"};

[[noreturn]] void fail_unsupported(std::string_view descr, std::string_view code) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kKinds = {{
      {"c", " (complex numbers)"},
      {"O", " (pickled Python objects)"},
      {"SUa", " (strings)"},
      {"Mm", " (dates or durations)"},
      {"V", " (raw bytes, or an 8-bit float)"},
      {"f", " (a float that is not 16, 32 or 64 bits wide)"},
  }};
  const auto* kind = std::ranges::find_if(kKinds, [&](const auto& entry) {
    return !code.empty() && entry.first.find(code.front()) != std::string_view::npos;
  });
  fail(ErrorCode::kFile, "unsupported dtype '", printable(descr), "'",
       kind == kKinds.end() ? "" : kind->second);
}

DataType dtype_from_descr(std::string_view descr) {
  const std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  if (code == "?") return DataType::kBool;
  for (size_t i = 0; i < kTypeCodes.size(); ++i) {
    const auto dtype = static_cast<DataType>(i);
    if (code == kTypeCodes[i] || descr == to_string(dtype)) return dtype;
  }
  fail_unsupported(descr, code);
}

struct Header {
  std::optional<std::string_view> descr;
  std::optional<bool> fortran_order;
  std::optional<Shape> shape;
};

/// Reads the small part of Python's syntax that a header needs.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  Header parse() {
    Header header;
    expect("{");
    read_items("}", [&] { read_entry(header); });
    skip_space();
    if (!rest_.empty()) fail_expected("the end");
    return header;
  }

 private:
  template <typename ReadItem>
  void read_items(std::string_view closer, ReadItem read_item) {
    while (!take(closer)) {
      read_item();
      if (take(closer)) return;
      expect(",");
    }
  }

  void read_entry(Header& header) {
    const std::string_view key = read_string();
    expect(":");
    if (key == "descr" && !header.descr) {
      if (take("[") || take("(") || take("{")) {
        fail(ErrorCode::kFile, "unsupported dtype: a structured array; save each field by itself");
      }
      header.descr = read_string();
    } else if (key == "fortran_order" && !header.fortran_order) {
      header.fortran_order = read_bool();
    } else if (key == "shape" && !header.shape) {
      header.shape = read_shape();
    } else {
      fail(ErrorCode::kFile, "malformed header: unknown or repeated key '", printable(key), "'");
    }
  }

  std::string_view read_string() {
    take("u");  // Python 2's unicode prefix
    const char quote = take("'") ? '\'' : take("\"") ? '"' : '\0';
    const size_t end = rest_.find(quote);
    if (quote == '\0' || end == std::string_view::npos) fail_expected("a quoted string");
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  bool read_bool() {
    if (take("True")) return true;
    if (!take("False")) fail_expected("True or False");
    return false;
  }

  Shape read_shape() {
    Shape shape;
    expect("(");
    read_items(")", [&] {
      if (shape.rank() == kMaxRank) fail(ErrorCode::kFile, "the shape has more than ", kMaxRank, " axes");
      shape.push_back(read_length());
    });
    return shape;
  }

  int64_t read_length() {
    skip_space();
    int64_t length = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), length);
    if (error == std::errc::result_out_of_range) fail(ErrorCode::kFile, "an axis's length overflows 64 bits");
    if (error != std::errc() || length < 0) fail_expected("a length of 0 or more");
    rest_.remove_prefix(static_cast<size_t>(end - rest_.data()));
    take("L");  // Python 2's long suffix
    return length;
  }

  void skip_space() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool take(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) fail_expected(detail::join_text("'", token, "'"));
  }

  [[noreturn]] void fail_expected(std::string_view what) const {
    fail(ErrorCode::kFile, "malformed header: expected ", what, " at \"", printable(rest_.substr(0, 24)),
         "\"");
  }

  std::string_view rest_;
};

template <typename T>
const T& required(const std::optional<T>& value, std::string_view key) {
  if (!value) fail(ErrorCode::kFile, "malformed header: it has no '", key, "'");
  return *value;
}

NDArray fortran_array_at(const Bytes& file, uint64_t offset, DataType dtype, const Shape& shape,
                         bool big_endian) {
  Shape strides;
  const NDArray stored = array_at(file, offset, dtype, shape, big_endian);
  int64_t stride = 1;
  for (const int64_t length : shape) {
    strides.push_back(stride);
    stride *= length;
  }
  return stored.view(shape, strides);
}

}  // namespace

void check_npy_start(std::string_view start) {
  if (looks_like_npy(start)) return;
  if (looks_like_safetensors(start)) {
    fail(ErrorCode::kFile, "it is a safetensors file, not a .npy file; name one of its tensors");
  }
  reject_non_array(start);
  fail(ErrorCode::kFile, "not a .npy file: it starts with \"", printable(start.substr(0, 16)), "\"");
}

NDArray parse_npy(const Bytes& file) {
  constexpr size_t kLengthOffset = kNpyMagic.size() + 2;
  const std::string_view text = file.text();
  check_npy_start(text);
  require_bytes(text, 0, kLengthOffset, "magic string and version");
  const uint64_t major = little_endian(text.substr(kNpyMagic.size(), 1));
  const uint64_t minor = little_endian(text.substr(kNpyMagic.size() + 1, 1));
  if (major < 1 || major > 3 || minor != 0) {
    fail(ErrorCode::kFile, "unsupported .npy version ", major, ".", minor, "; expected 1.0, 2.0 or 3.0");
  }

  const size_t length_size = major == 1 ? 2 : 4;
  require_bytes(text, kLengthOffset, length_size, "header length");
  const uint64_t header_offset = kLengthOffset + length_size;
  const uint64_t header_size = little_endian(text.substr(kLengthOffset, length_size));
  require_bytes(text, header_offset, header_size, "header");

  const Header header = HeaderParser(text.substr(header_offset, header_size)).parse();
  const std::string_view descr = required(header.descr, "descr");
  const auto read = required(header.fortran_order, "fortran_order") ? fortran_array_at : array_at;
  return read(file, header_offset + header_size, dtype_from_descr(descr), required(header.shape, "shape"),
              descr.starts_with('>'));
}

std::string npy_header(DataType dtype, const Shape& shape) {
  constexpr size_t kAlignment = 64;
  constexpr size_t kPreambleSize = kNpyMagic.size() + 4;
  const std::string bracketed = to_string(shape);
  std::string dict =
      detail::join_text("{'descr': '", size_of(dtype) == 1 ? "|" : "<",
                        kTypeCodes[static_cast<size_t>(dtype)], "', 'fortran_order': False, 'shape': (",
                        bracketed.substr(1, bracketed.size() - 2), shape.rank() == 1 ? "," : "", "), }");
  dict.append(kAlignment - 1 - (kPreambleSize + dict.size()) % kAlignment, ' ');
  dict += '\n';

  // Version 1.0 has room for any shape of kMaxRank axes.
  std::string header(kNpyMagic);
  header += {'\1', '\0', static_cast<char>(dict.size() & 0xFF), static_cast<char>(dict.size() >> 8)};
  return header + dict;
}

}  // namespace tadpole::io
