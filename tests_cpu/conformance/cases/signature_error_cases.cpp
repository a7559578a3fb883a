// Calls of every op with too few or too many inputs or arguments, derived from its declaration.
#include "conformance/declarations.h"
#include "conformance/refusal.h"

namespace conformance {
namespace {

struct Counts {
  size_t least = 0;
  std::optional<size_t> most;  ///< Nothing with a list.
};

Counts counts_of(const tp_op* op, int32_t kind) {
  const std::vector<tp_param> declared = parameters_of(op, kind);
  Counts counts{0, declared.size()};
  for (const tp_param& parameter : declared) {
    const bool is_list = parameter.presence == TP_PARAM_LIST;
    if (is_list) counts.most.reset();
    if (parameter.presence == TP_PARAM_REQUIRED || (is_list && kind == TP_PARAM_INPUT)) ++counts.least;
  }
  return counts;
}

/// The call has `count` of one kind, and as few as it may of the others.
Refusal call_with_count(const tp_op* op, int32_t kind, size_t count, const std::string& noun) {
  const auto count_of = [&](int32_t other) { return other == kind ? count : counts_of(op, other).least; };
  return {.op = tp_op_name(op),
          .inputs = std::vector<Operand>(count_of(TP_PARAM_INPUT), {kUInt8, {2, 3}}),
          .iargs = Dims(count_of(TP_PARAM_IARG)),
          .fragments = {"got " + std::to_string(count) + " " + noun},
          .targs = std::vector<double>(count_of(TP_PARAM_TARG)),
          .dargs = std::vector(count_of(TP_PARAM_DARG), kInt32),
          .bargs = std::vector<uint8_t>(count_of(TP_PARAM_BARG))};
}

std::vector<Suite> suites() {
  std::vector<Refusal> table;
  for (const tp_op* op : built_in_ops()) {
    for (const auto& [kind, noun] : {std::pair<int32_t, const char*>{TP_PARAM_INPUT, "input"},
                                     {TP_PARAM_IARG, "integer argument"},
                                     {TP_PARAM_TARG, "float argument"},
                                     {TP_PARAM_BARG, "bool argument"},
                                     {TP_PARAM_DARG, "type argument"}}) {
      const Counts counts = counts_of(op, kind);
      if (counts.least > 0) table.push_back(call_with_count(op, kind, counts.least - 1, noun));
      if (counts.most) table.push_back(call_with_count(op, kind, *counts.most + 1, noun));
    }
  }
  return {refusal_suite("wrong_counts", table)};
}

const Registration registration("signature", suites);

}  // namespace
}  // namespace conformance
