// Writes a sample of every small conformance suite to the file that it is given. The bindings' tests read it,
// in OpCase.java and op_cases.py.
#include <algorithm>
#include <bit>
#include <fstream>
#include <string_view>

#include "conformance/case.h"

namespace {

constexpr int64_t kCasesPerSuite = 60;
constexpr int64_t kMaxElements = 2000;

/// Writes words as tadpole.Reply reads them.
class Writer {
 public:
  explicit Writer(const char* path) : file_(path, std::ios::binary) {}

  void put(int64_t word) { file_.write(reinterpret_cast<const char*>(&word), sizeof word); }
  void put(uint8_t flag) { put(int64_t{flag}); }
  void put(double real) { put(std::bit_cast<int64_t>(real)); }
  void put(conformance::Type type) { put(int64_t{to_dlpack(type).code << 8 | to_dlpack(type).bits}); }
  void put(const conformance::Input& input) {
    put(input.name);
    put(input.values);
  }

  void put(std::string_view text) {
    put(std::ssize(text));
    file_ << text << std::string(8 - text.size() % 8, '\0');
  }

  void put(const conformance::Tensor& tensor) {
    put(tensor.type());
    put(tensor.shape());
    put(tensor.size());
    for (int64_t position = 0; position < tensor.size(); ++position)
      put(static_cast<int64_t>(tensor.bits(position)));
  }

  template <typename T>
  void put(const std::vector<T>& items) {
    put(std::ssize(items));
    for (const T& item : items) put(item);
  }

  void put(const conformance::Case& test) {
    put(test.op);
    put(test.inputs);
    put(test.iargs);
    put(test.targs);
    put(test.bargs);
    put(test.dargs);
    put(test.outputs);
    put(int64_t{test.error ? test.error->code : 0});
    put(test.error ? test.error->fragments : std::vector<std::string>());
    put(test.relative_error);
    put(test.absolute_error);
  }

  bool finish() {
    put(int64_t{-1});
    return file_.flush().good();
  }

 private:
  std::ofstream file_;
};

/// The bindings take one NaN for another only in a case that allows an error.
bool is_suitable(const conformance::Tensor& tensor, const conformance::Case& test) {
  if (tensor.size() > kMaxElements) return false;
  const bool is_exact = test.relative_error == 0 && test.absolute_error == 0;
  if (!is_exact && tensor.type().kind == conformance::Kind::kFloat) return true;
  for (int64_t position = 0; position < tensor.size(); ++position) {
    if (tensor.is_any_nan(position)) return false;
  }
  return true;
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 2) return 2;
  Writer writer(arguments[1]);
  for (const conformance::Suite& suite : conformance::all_suites()) {
    if (suite.scale != conformance::Scale::kSmall) continue;
    // The first cases, since a suite often cycles through its ops and forms by index.
    for (int64_t index = 0; index < std::min(suite.case_count, kCasesPerSuite); ++index) {
      conformance::Random random(static_cast<uint64_t>(index));
      const conformance::Case test = suite.make(random, index);
      const auto suits = [&](const conformance::Tensor& tensor) { return is_suitable(tensor, test); };
      if (std::ranges::all_of(test.inputs, suits, &conformance::Input::values) &&
          std::ranges::all_of(test.outputs, suits))
        writer.put(test);
    }
  }
  return writer.finish() ? 0 : 1;
}
