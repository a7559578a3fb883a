#include "ops/shape_rules.h"

#include <string>

#include "array/shape_math.h"

namespace tadpole::ops {

Shape broadcast_shape(std::initializer_list<NamedInput> inputs) {
  Shape shape = inputs.begin()->array.shape();
  for (const NamedInput* input = inputs.begin() + 1; input != inputs.end(); ++input) {
    if (broadcast_with(shape, input->array.shape())) continue;
    std::string shapes;
    for (const auto& [name, array] : inputs) {
      shapes += detail::join_text(shapes.empty() ? "" : ", ", name, " ", array.shape());
    }
    fail(ErrorCode::kInvalidArgument, "the shapes do not broadcast: ", shapes);
  }
  return shape;
}

}  // namespace tadpole::ops
