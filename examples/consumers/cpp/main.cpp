// Prints the results of a few ops, or why this Tadpole cannot give them.
#include <iostream>
#include <tadpole/tadpole.hpp>

namespace {

using tadpole::NDArray;

const size_t kOpCount = tadpole::all_ops().size();  // Tadpole is ready before main

template <typename Compute>
void show(const char* label, Compute compute) {
  try {
    const NDArray result = compute();
    std::cout << label << ": " << to_string(result) << "\n";
  } catch (const tadpole::Error& error) {
    std::cout << label << ": " << error.what() << "\n";
  }
}

template <typename T>
NDArray choose() {
  return tadpole::where(NDArray::from<bool>({3}, {true, false, true}), NDArray::from<T>({3}, {1, 2, 3}),
                        NDArray::from<T>({3}, {-1, -2, -3}));
}

NDArray square() {
  const NDArray matrix = NDArray::from<float>({2, 2}, {1, 2, 3, 4});
  return tadpole::matmul(matrix, matrix);
}

}  // namespace

int main() {
  show("float32", choose<float>);
  show("float64", choose<double>);
  show("matmul", square);
  std::cout << "ops: " << kOpCount << "\n";
}
