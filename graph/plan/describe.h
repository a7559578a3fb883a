// A plan as text.
#pragma once

#include "graph/plan/plan.h"

namespace tadpole::graph {

/// Gives a text such as "float32 [n, 4]". A question mark stands for what only a run tells.
std::string type_text(const Value& value);

std::string describe(const Plan& plan);
std::string to_dot(const Plan& plan);

}  // namespace tadpole::graph
