// Usage: tadpole_op_reference FILE [OP]...
// Prints what FILE, a Markdown page or a C++ header, should hold for those ops, or for all.
#include <iostream>

#include "generators.h"

int main(int argc, char** argv) {
  using namespace tadpole;  // NOLINT(google-build-using-namespace)
  try {
    if (argc < 2) fail(ErrorCode::kInvalidArgument, "expected FILE [OP]...");
    std::vector<Op> ops;
    for (int n = 2; n < argc; ++n) ops.push_back(find_op(argv[n]));
    if (ops.empty()) ops = all_ops();
    const bool is_page = std::string_view(argv[1]).ends_with(".md");
    return std::cout << (is_page ? op_reference(ops) : typed_functions(ops)) << std::flush ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 1;
  }
}
