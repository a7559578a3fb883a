#include "conformance/case.h"

#include <sstream>

namespace conformance {

std::string to_string(const Case& test) {
  std::ostringstream text;
  text << test.op << " with iargs " << to_string(test.iargs);
  for (const double value : test.targs) text << ", targ " << value;
  for (const uint8_t value : test.bargs) text << ", barg " << int{value};
  for (const Type type : test.dargs) text << ", darg " << to_string(type);
  for (const Input& input : test.inputs) {
    text << "\n  input " << to_string(input.values.type()) << to_string(input.values.shape()) << ", "
         << to_string(input.layout);
  }
  return text.str();
}

std::vector<Suite> all_suites() {
  std::vector<Suite> suites;
  for (const auto family :
       {matmul_suites, mask_suites, mask_error_suites, rank_suites, rank_error_suites, index_suites,
        window_suites, move_error_suites, elementwise_suites, signature_error_suites}) {
    for (const Suite& suite : family()) suites.push_back(suite);
  }
  return suites;
}

}  // namespace conformance
