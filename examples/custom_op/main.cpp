// Runs the op of clip.cpp by name, as it would a built-in one.
#include <tadpole/io.h>
#include <tadpole/op.h>

#include <iostream>

int main() {
  using tadpole::NDArray;
  try {
    const NDArray x = NDArray::from<float>({3}, {-7, 0.5, 3});
    std::cout << to_string(tadpole::find_op("clip").run({x})[0]) << "\n";

    const NDArray reversed = x.slice(0, 2, 3, -1);
    std::cout << to_string(tadpole::find_op("clamp").run({reversed}, {{"limit", 2.5}})[0]) << "\n";

    tadpole::find_op("clip").run({x}, {{"limit", -1.0}});
  } catch (const tadpole::Error& error) {
    std::cout << "error: " << error.what() << "\n";
  }
}
