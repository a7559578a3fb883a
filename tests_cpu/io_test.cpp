// The readers, the writer and the printer, on files that are built here byte by byte.
#include "tadpole/io.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <functional>
#include <limits>
#include <random>
#include <set>

#include "file_support.h"
#include "io/element_text.h"
#include "io/formats.h"
#include "io/output_file.h"

namespace tadpole {
namespace {

using namespace std::string_literals;

std::string length_field(size_t value, size_t width) {
  std::string bytes;
  for (size_t i = 0; i < width; ++i) bytes += static_cast<char>(value >> (8 * i));
  return bytes;
}

std::string npy_file(std::string header, const std::string& data, int version = 1, size_t misalignment = 0) {
  const size_t width = version == 1 ? 2 : 4;
  while ((8 + width + header.size() + 1) % 16 != misalignment) header += ' ';
  return "\x93NUMPY"s + static_cast<char>(version) + '\0' + length_field(header.size() + 1, width) + header +
         "\n" + data;
}

std::string npy_dict(const std::string& descr, const std::string& shape,
                     const std::string& fortran = "False") {
  return "{'descr': '" + descr + "', 'fortran_order': " + fortran + ", 'shape': " + shape + ", }";
}

std::string safetensors_file(const std::string& json, const std::string& data = "") {
  return length_field(json.size(), 8) + json + data;
}

/// A file whose one tensor is named "t".
std::string tensor_file(const std::string& dtype, const std::string& shape, const std::string& offsets,
                        size_t bytes) {
  return safetensors_file(
      R"({"t":{"dtype":")" + dtype + R"(","shape":)" + shape + R"(,"data_offsets":)" + offsets + "}}",
      std::string(bytes, '\1'));
}

std::string one_to_six() {
  return "\1\0\2\0\3\0\4\0\5\0\6\0"s;
}

std::string two_tensors() {
  return safetensors_file(R"({"__metadata__":{"shape":"x"},)"
                          R"("layer.weight":{"data_offsets":[1,13],"note":[{}],"shape":[2,3],"dtype":"I16"},)"
                          R"("a:b":{"dtype":"U8","shape":[],"data_offsets":[0,1]}}  )",
                          "\7" + one_to_six());
}

void expect_file_error(const std::function<void()>& action, const std::string& cause) {
  try {
    action();
    ADD_FAILURE() << "no error; expected: " << cause;
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::kFile) << error.what();
    EXPECT_NE(std::string(error.what()).find(cause), std::string::npos)
        << error.what() << "\nexpected: " << cause;
  }
}

TEST(Npy, ReadsEverySpellingOfAHeader) {
  const std::vector<std::string> headers = {
      npy_dict("<i2", "(2, 3)"),
      npy_dict("=i2", "(2L, 3L)"),
      npy_dict("int16", "(2,3,)"),
      R"({"shape":(2,3),"fortran_order":False,"descr":"<i2"})",
      " {\tu'fortran_order' : False ,\r\n u'descr' : u'i2' , u'shape' : ( 2 , 3 ) } ",
  };
  for (const std::string& header : headers) {
    for (const int version : {1, 2, 3}) {
      for (const size_t misalignment : {0U, 1U}) {
        const NDArray array = io::parse_npy(bytes_of(npy_file(header, one_to_six(), version, misalignment)));
        EXPECT_EQ(array.shape(), (Shape{2, 3})) << header;
        EXPECT_EQ(array.to_vector<int16_t>(), (std::vector<int16_t>{1, 2, 3, 4, 5, 6})) << header;
      }
    }
  }
}

TEST(Npy, SwapsBigEndianElementsInACopy) {
  const std::string data = "abcdefgh";
  for (const auto& [descr, shape, expected] :
       std::vector<std::array<std::string, 3>>{{">u1", "(8,)", data},
                                               {">f2", "(4,)", "badcfehg"},
                                               {">i4", "(2,)", "dcbahgfe"},
                                               {">f8", "()", "hgfedcba"}}) {
    const io::Bytes file = bytes_of(npy_file(npy_dict(descr, shape), data));
    EXPECT_EQ(content_of(io::parse_npy(file)), expected);
    EXPECT_TRUE(file.text().ends_with(data));
  }
}

TEST(Npy, FortranOrderIsAViewOfTheFile) {
  const io::Bytes file = bytes_of(npy_file(npy_dict("<i2", "(2, 3)", "True"), one_to_six()));
  const NDArray array = io::parse_npy(file);
  EXPECT_EQ(array.bytes(), file.data.last(12).data());
  EXPECT_EQ(array.to_vector<int16_t>(), (std::vector<int16_t>{1, 3, 5, 2, 4, 6}));
}

TEST(Npy, TwoByteVoidIsBFloat16) {
  for (const char* descr : {"<V2", "|V2"}) {
    EXPECT_EQ(to_string(io::parse_npy(bytes_of(npy_file(npy_dict(descr, "()"), "\xC0\x3F")))),
              "bfloat16 []\n1.5");
  }
}

TEST(Npy, ErrorsNameTheCause) {
  std::string ones = "(";
  for (int i = 0; i <= kMaxRank; ++i) ones += "1,";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "empty"},
      {"1,2,3\n", "not a .npy file: it starts with \"1,2,3\\x0a\""},
      {"PK\3\4rest", ".npz"},
      {"\x1F\x8B\x08", "gzip"},
      {"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"},
      {two_tensors(), "safetensors"},
      {npy_file(npy_dict("<i2", "()"), "ab", 4), "version 4.0"},
      {npy_file(npy_dict("<f4", "(2, 3)"), "abcde"), "expected 24 bytes of float32 [2, 3] data, found 5"},
      {npy_file(npy_dict("<c8", "()"), ""), "'<c8' (complex"},
      {npy_file(npy_dict("|O", "()"), ""), "objects"},
      {npy_file(npy_dict("<U3", "()"), ""), "strings"},
      {npy_file(npy_dict("<M8[ns]", "()"), ""), "dates"},
      {npy_file(npy_dict("<f16", "()"), ""), "'<f16'"},
      {npy_file(npy_dict("<V1", "()"), ""), "8-bit float"},
      {npy_file(npy_dict("", "()"), ""), "unsupported dtype ''"},
      {npy_file("{'descr': [('a', '<i4')]}", ""), "structured"},
      {npy_file(npy_dict("<f4", "(4294967296, 4294967296)"), ""), "overflows"},
      {npy_file(npy_dict("<f4", "(0, 4294967296, 4294967296)", "True"), ""), "overflows"},
      {npy_file(npy_dict("<f4", "(99999999999999999999,)"), ""), "overflows"},
      {npy_file(npy_dict("<f4", "(-1,)"), ""), "a length of 0 or more"},
      {npy_file(npy_dict("<f4", ones + ")"), ""), "more than 32 axes"},
      {npy_file(npy_dict("<f4", "()", "0"), ""), "True or False"},
      {npy_file(npy_dict("<f4", "()") + "x", ""), "expected the end"},
      {npy_file("{'descr': '<f4', 'shape': ()}", "abcd"), "no 'fortran_order'"},
      {npy_file("{'shape': (), 'shape': ()}", ""), "repeated key 'shape'"},
  };
  for (const auto& entry : cases)
    expect_file_error([&] { io::parse_npy(bytes_of(entry.first)); }, entry.second);
}

TEST(Safetensors, ReadsTensorsAtAnyAlignment) {
  const io::Bytes file = bytes_of(two_tensors());
  EXPECT_EQ(to_string(io::parse_safetensors(file, "layer.weight")), "int16 [2, 3]\n[[1, 2, 3],\n [4, 5, 6]]");
  EXPECT_EQ(to_string(io::parse_safetensors(file, "a:b")), "uint8 []\n7");
  EXPECT_EQ(io::parse_safetensors(bytes_of(tensor_file("F32", "[0,3]", "[0,0]", 0)), "t").shape(),
            (Shape{0, 3}));
}

TEST(Safetensors, ReadsEveryType) {
  const std::vector<std::pair<std::string, std::string>> names = {
      {"BOOL", "bool"},   {"I8", "int8"},       {"I16", "int16"},  {"I32", "int32"},  {"I64", "int64"},
      {"U8", "uint8"},    {"U16", "uint16"},    {"U32", "uint32"}, {"U64", "uint64"}, {"F16", "float16"},
      {"F32", "float32"}, {"BF16", "bfloat16"}, {"F64", "float64"}};
  for (const auto& [stored, name] : names) {
    const auto size = static_cast<size_t>(size_of(parse_dtype(name)));
    const std::string file = tensor_file(stored, "[1]", "[0," + std::to_string(size) + "]", size);
    EXPECT_EQ(to_string(io::parse_safetensors(bytes_of(file), "t").dtype()), name);
  }
}

TEST(Safetensors, ErrorsNameTheCause) {
  const std::string entry = R"({"dtype":"U8","shape":[2],"data_offsets":[0,2]})";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"},
      {npy_file(npy_dict("<i2", "()"), "ab"), "a .npy file"},
      {"1,2,3\n4,5,6\n", "not a safetensors file"},
      {safetensors_file("{\"t\":}"), "invalid JSON"},
      {safetensors_file("{\"\xFF\":1}"), "invalid JSON"},
      {safetensors_file("{\"__metadata__\":" + std::string(100000, '[')), "nested"},
      {safetensors_file("{\"t\":[]}"), "not a JSON object"},
      {safetensors_file("{\"t\":{}}"), "has no dtype"},
      {safetensors_file(R"({"t":{"dtype":4}})"), "a string as its dtype"},
      {safetensors_file(R"({"t":{"shape":[],"shape":[]}})"), "shape twice"},
      {safetensors_file("{\"t\":" + entry + ",\"t\":" + entry + "}", "ab"), "appears twice"},
      {safetensors_file("{\"t\":" + entry + ",\"u\":" + entry + "}", "ab"), "overlap"},
      {safetensors_file("{}"), "the file has 0"},
      {tensor_file("F8_E4M3", "[1]", "[0,1]", 1), "unsupported dtype 'F8_E4M3'"},
      {tensor_file("F32", "[2]", "[0,8]", 5), "expected 8 bytes of tensor data, found 5"},
      {tensor_file("F32", "[2]", "[0,4]", 4), "span 4 bytes, but float32 [2] takes 8"},
      {tensor_file("F32", "[2]", "[8,0]", 8), "data_offsets [8, 0]"},
      {tensor_file("F32", "[2]", "[8]", 8), "data_offsets [8]"},
      {tensor_file("F32", "[2]", "[0,18446744073709551615]", 8), "as its data_offsets"},
      {tensor_file("F32", "[-2]", "[0,8]", 8), "as its shape"},
      {tensor_file("F32", "[2.0]", "[0,8]", 8), "as its shape"},
      {tensor_file("F32", "[[2]]", "[0,8]", 8), "as its shape"},
      {tensor_file("F32", "[4294967296,4294967296]", "[0,0]", 0), "overflows"},
  };
  for (const auto& bad : cases)
    expect_file_error([&] { io::parse_safetensors(bytes_of(bad.first), "t"); }, bad.second);
  expect_file_error([] { io::parse_safetensors(bytes_of(two_tensors()), "wieght"); },
                    ":\n  layer.weight  I16 [2, 3]\n");
}

TEST(Formats, EveryCutIsTruncatedAndNoDamageEscapesAsAnotherError) {
  using Parse = std::function<NDArray(const io::Bytes&)>;
  const std::vector<std::pair<std::string, Parse>> formats = {
      {npy_file(npy_dict("<i2", "(2, 3)", "True"), one_to_six(), 2), io::parse_npy},
      {two_tensors(), [](const io::Bytes& file) { return io::parse_safetensors(file, "layer.weight"); }}};
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the cases must repeat
  for (const auto& format : formats) {
    const std::string& file = format.first;
    for (size_t size = 1; size < file.size(); ++size) {
      expect_file_error([&] { format.second(bytes_of(file.substr(0, size))); }, "truncated");
    }
    for (int trial = 0; trial < 2000; ++trial) {
      std::string damaged = file;
      damaged[random() % file.size()] = file[random() % file.size()];
      try {
        EXPECT_LE(content_of(format.second(bytes_of(damaged))).size(), file.size());
      } catch (const Error& error) {
        EXPECT_EQ(error.code(), ErrorCode::kFile) << error.what();
      }
    }
  }
}

TEST_F(Files, LoadErrorsNameTheFile) {
  expect_file_error([&] { load_npy(path("none.npy")); }, path("none.npy") + ": cannot open: No such file");
  expect_file_error([&] { load_npy(path("")); }, "directory");
  expect_file_error([&] { load_safetensors(put("empty", ""), "t"); }, path("empty") + ": the file is empty");
  expect_file_error([&] { load_npy(put("a", "") + "\0b"s); }, "null character");
}

TEST_F(Files, AMappedArrayIsPrivateAndOutlivesItsFile) {
  const std::string file = npy_file(npy_dict("<i2", "(6,)"), one_to_six());
  const NDArray array = load_npy(put("a.npy", file));
  array.at<int16_t>({0}) = 9;
  EXPECT_EQ(get("a.npy"), file);
  save_npy(path("a.npy"), array.slice(0, 1, 2, -1));
  EXPECT_EQ(load_npy(path("a.npy")).to_vector<int16_t>(), (std::vector<int16_t>{2, 9}));
  EXPECT_EQ(array.at<int16_t>({5}), 6);
}

TEST_F(Files, AHugeFileIsMappedNotRead) {
  const std::string header = npy_file(npy_dict("|u1", "(274877906944,)"), "");
  std::error_code error;
  fs::resize_file(put("sparse.npy", header), header.size() + (uint64_t{1} << 38), error);
  if (error) GTEST_SKIP() << "no sparse file of 256 GiB here: " << error.message();
  EXPECT_EQ(to_string(load_npy(path("sparse.npy"))), "uint8 [274877906944]\n[0, 0, 0, ..., 0, 0, 0]");
}

TEST_F(Files, SavesEveryTypeBitForBit) {
  std::array<uint64_t, 6> storage = {
      0x7FF0'0000'7F80'0001, 0x8000'0000'8000'0000, 0xFFFF'7C01'0102'0304, 4, 5, 6};
  for (int type = 0; type < kDataTypeCount; ++type) {
    for (const Shape& shape : {Shape{}, Shape{6}, Shape{2, 0}, Shape{2, 3}}) {
      const NDArray array = NDArray::wrap(storage.data(), static_cast<DataType>(type), shape);
      save_npy(path("a.npy"), array);
      const NDArray loaded = load_npy(path("a.npy"));
      EXPECT_EQ(loaded.dtype(), array.dtype());
      EXPECT_EQ(loaded.shape(), shape);
      EXPECT_EQ(content_of(loaded), content_of(array));
      EXPECT_EQ((get("a.npy").size() - content_of(array).size()) % 64, 0U);
    }
  }
}

TEST_F(Files, SavesALargeViewInLogicalOrder) {
  const NDArray view = NDArray::from<int64_t>({3, 1}, {1, 2, 3}).broadcast_to({1, 3, 1'500'001});
  save_npy(path("a.npy"), view);
  EXPECT_TRUE(content_of(load_npy(path("a.npy"))) == content_of(view));
}

TEST_F(Files, SavesAllOrNothing) {
  const NDArray one = NDArray::scalar(1.0F);
  put("old.npy", "old");
  fs::create_directory(path("folder"));
  fs::create_symlink("loop", path("loop"));
  const std::vector<std::pair<std::string, std::string>> cases = {{"none/a.npy", "No such file"},
                                                                  {"folder", "Is a directory"},
                                                                  {"loop", "symbolic links"},
                                                                  {"folder/../old.npy", "two outputs"}};
  for (const auto& bad : cases) {
    expect_file_error(
        [&] {
          save_npy({{path("old.npy"), one}, {path("new.npy"), one}, {path(bad.first), one}});
        },
        bad.second);
  }
  EXPECT_THROW(save_npy(path("old.npy"), NDArray::placeholder(DataType::kInt8, {1})), Error);
  EXPECT_EQ(get("old.npy"), "old");
  EXPECT_EQ(names(), (std::set<std::string>{"folder", "loop", "old.npy"}));
}

TEST_F(Files, RollingBackRestoresWhatWasThere) {
  put("old.npy", "old");
  for (const char* name : {"old.npy", "new.npy"}) {
    io::OutputFile file(path(name));
    file.write(bytes_of("new").data);
    file.commit();
    EXPECT_EQ(get(name), "new");
    file.roll_back();
  }
  EXPECT_EQ(get("old.npy"), "old");
  EXPECT_EQ(names(), (std::set<std::string>{"old.npy"}));
}

TEST_F(Files, SavingFollowsLinksAndKeepsPermissions) {
  const auto owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(put("old.npy", "old"), owner_only);
  for (const std::string name : {"old.npy", "new.npy"}) {
    fs::create_symlink(name, path("link-" + name));
    save_npy(path("link-" + name), NDArray::scalar(int8_t{5}));
    EXPECT_TRUE(fs::is_symlink(path("link-" + name)));
    EXPECT_EQ(to_string(load_npy(path(name))), "int8 []\n5");
  }
  EXPECT_EQ(fs::status(path("old.npy")).permissions(), owner_only);
  EXPECT_EQ(names().size(), 4U);
}

TEST(Print, AlignsColumns) {
  EXPECT_EQ(to_string(NDArray::from<float>({2, 2}, {0.1F, -20, 1.25F, NAN})),
            "float32 [2, 2]\n[[  0.1 , -20.0 ],\n [  1.25,    nan]]");
  EXPECT_EQ(to_string(NDArray::from<bool>({2, 1, 1}, {true, false})),
            "bool [2, 1, 1]\n[[[ true]],\n\n [[false]]]");
  EXPECT_EQ(to_string(NDArray::empty(DataType::kInt8, {0, 2})), "int8 [0, 2]\n[]");
  EXPECT_EQ(to_string(NDArray::placeholder(DataType::kInt8, {2})), "int8 [2] without values");
}

TEST(Print, AbridgesAtAnyRank) {
  const NDArray column = NDArray::from<int8_t>({7, 1}, {0, 1, 2, 3, 4, 5, 6});
  EXPECT_EQ(to_string(column.broadcast_to({7, 200})), R"(int8 [7, 200]
[[0, 0, 0, ..., 0, 0, 0],
 [1, 1, 1, ..., 1, 1, 1],
 [2, 2, 2, ..., 2, 2, 2],
 ...,
 [4, 4, 4, ..., 4, 4, 4],
 [5, 5, 5, ..., 5, 5, 5],
 [6, 6, 6, ..., 6, 6, 6]])");
  Shape shape;
  while (shape.rank() < kMaxRank) {
    shape.push_back(3);
    const std::string text = to_string(NDArray::scalar(true).broadcast_to(shape));
    EXPECT_LE(std::ranges::count(text, 't'), 1000);
    EXPECT_LT(text.size(), 50'000U);
  }
}

TEST(Print, UsesTheFewestDigits) {
  const std::vector<std::pair<NDArray, std::string>> cases = {
      {NDArray::scalar(-0.0), "-0.0"},
      {NDArray::scalar(0.1 + 0.2), "0.30000000000000004"},
      {NDArray::scalar(1e15F), "1000000000000000.0"},
      {NDArray::scalar(1e-5F), "1e-05"},
      {NDArray::scalar(-HUGE_VALF), "-inf"},
      {NDArray::scalar(Float16(0.1F)), "0.1"},
      {NDArray::scalar(Float16(65504.0F)), "65500.0"},
      {NDArray::scalar(Float16(0x1p-24F)), "6e-08"},
      {NDArray::scalar(BFloat16(3.14159F)), "3.14"},
      {NDArray::scalar(std::numeric_limits<uint64_t>::max()), "18446744073709551615"}};
  for (const auto& [array, text] : cases) EXPECT_EQ(io::element_text(array, 0), text);
}

template <typename Half>
void expect_finite_values_read_back(uint16_t infinity) {
  for (uint16_t bits = 0; bits < infinity; ++bits) {
    const std::string text = io::element_text(NDArray::scalar(std::bit_cast<Half>(bits)), 0);
    ASSERT_EQ(Half(std::strtof(text.c_str(), nullptr)).bits, bits) << text;
  }
}

TEST(Print, EveryHalfReadsBack) {
  expect_finite_values_read_back<Float16>(0x7C00);
  expect_finite_values_read_back<BFloat16>(0x7F80);
}

}  // namespace
}  // namespace tadpole
