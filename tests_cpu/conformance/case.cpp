#include "conformance/case.h"

#include <algorithm>
#include <map>
#include <sstream>
#include <stdexcept>

namespace conformance {
namespace {

auto& registrations() {
  static std::multimap<std::string, std::vector<Suite> (*)()> by_family;
  return by_family;
}

std::vector<Suite> make_all_suites() {
  std::vector<Suite> suites;
  for (const auto& [family, make_suites] : registrations()) {
    for (const Suite& suite : make_suites()) suites.emplace_back(suite).family = family;
  }
  std::ranges::sort(suites, {}, &Suite::name);
  const auto twin = std::ranges::adjacent_find(suites, {}, &Suite::name);
  if (twin != suites.end()) throw std::logic_error("two suites are named " + twin->name);
  return suites;
}

}  // namespace

std::string to_string(const Case& test) {
  std::ostringstream text;
  text << test.op << " with iargs " << to_string(test.iargs);
  for (const double value : test.targs) text << ", targ " << value;
  for (const uint8_t value : test.bargs) text << ", barg " << int{value};
  for (const Type type : test.dargs) text << ", darg " << to_string(type);
  for (const Input& input : test.inputs) {
    text << "\n  input " << to_string(input.values.type()) << to_string(input.values.shape()) << ", "
         << to_string(input.layout);
    if (!input.name.empty()) text << ", named " << input.name;
  }
  return text.str();
}

Registration::Registration(const char* family, std::vector<Suite> (*suites)()) {
  registrations().emplace(family, suites);
}

std::vector<Suite> all_suites() {
  static const std::vector<Suite> suites = make_all_suites();
  return suites;
}

}  // namespace conformance
