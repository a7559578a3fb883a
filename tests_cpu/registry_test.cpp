// Finding, listing and describing ops.
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "call_support.h"
#include "tadpole/op.h"
#include "tadpole/tadpole.h"

namespace {

using namespace support;
using Names = std::vector<std::string>;

tp_param param_of(const tp_op* op, int32_t kind, size_t index) {
  tp_param param{};
  param.struct_size = sizeof(param);
  EXPECT_TRUE(succeeds(tp_op_param(op, kind, index, &param)));
  return param;
}

/// Such as "x", "[y]" for an optional one, and "axis=0" for an integer's default.
Names signature_of(const char* name) {
  const tp_op* op = op_named(name);
  Names words;
  for (const int32_t kind : {TP_PARAM_INPUT, TP_PARAM_IARG, TP_PARAM_TARG, TP_PARAM_BARG, TP_PARAM_DARG}) {
    for (size_t i = 0; i < tp_op_param_count(op, kind); ++i) {
      const tp_param param = param_of(op, kind, i);
      std::string& word = words.emplace_back(param.name);
      if (param.presence == TP_PARAM_OPTIONAL) word.insert(0, "[").append("]");
      if (param.presence == TP_PARAM_DEFAULTED && kind == TP_PARAM_IARG)
        word += "=" + std::to_string(param.default_iarg);
    }
  }
  return words;
}

TEST(Registry, HashesAreLibnd4js) {
  EXPECT_EQ(tadpole::op_hash("select"), 7831589806115581057U);
  EXPECT_EQ(tadpole::op_hash("Where"), 2175035507961022884U);
  EXPECT_EQ(tadpole::op_hash("gather"), 815645875345456061U);
}

TEST(Registry, ListsOpsInOrderAndFindsEachByNameAndHash) {
  ASSERT_GT(tp_op_count(), 0U);
  EXPECT_EQ(tadpole::all_ops().size(), tp_op_count());
  std::string previous;
  for (size_t i = 0; i < tp_op_count(); ++i) {
    const tp_op* op = tp_op_at(i);
    const std::string name = tp_op_name(op);
    EXPECT_LT(previous, name);
    previous = name;
    EXPECT_EQ(op_named(name.c_str()), op);
    EXPECT_EQ(tp_op_hash(op), tadpole::op_hash(name));
    const tp_op* by_hash = nullptr;
    EXPECT_TRUE(succeeds(tp_op_find_hash(tp_op_hash(op), &by_hash)));
    EXPECT_EQ(by_hash, op);
  }
  EXPECT_EQ(tp_op_at(tp_op_count()), nullptr);
}

TEST(Registry, EveryOpAndParameterHasHelp) {
  for (size_t i = 0; i < tp_op_count(); ++i) {
    const tp_op* op = tp_op_at(i);
    SCOPED_TRACE(tp_op_name(op));
    EXPECT_STRNE(tp_op_summary(op), "");
    EXPECT_GE(tp_op_param_count(op, TP_PARAM_OUTPUT), 1U);
    for (int32_t kind = TP_PARAM_INPUT; kind <= TP_PARAM_DARG; ++kind) {
      for (size_t k = 0; k < tp_op_param_count(op, kind); ++k) EXPECT_STRNE(param_of(op, kind, k).help, "");
    }
  }
}

TEST(Registry, DescribesTheMaskOps) {
  EXPECT_EQ(signature_of("where"), (Names{"cond", "x", "y", "bit_offset=0", "packed"}));
  EXPECT_EQ(signature_of("select"), (Names{"cond", "x", "y", "axis=0"}));
  EXPECT_EQ(signature_of("nonzero"),
            (Names{"x", "size=-1", "fill=-1", "bit_offset=0", "length=-1", "packed"}));
  EXPECT_EQ(signature_of("Where"), (Names{"cond", "[x]", "[y]"}));
  EXPECT_EQ(signature_of("boolean_mask"), (Names{"x", "mask", "axis=0", "bit_offset=0", "packed"}));
}

TEST(Registry, DescribesTheIndexOps) {
  for (const char* name : {"gather", "index_select", "take", "gather_elements"})
    EXPECT_EQ(signature_of(name), (Names{"x", "indices", "[fill]", "axis=0"})) << name;
  EXPECT_EQ(signature_of("gather_nd"), (Names{"x", "indices", "[fill]", "batch_dims=0"}));
  for (const char* name :
       {"scatter_upd", "scatter_add", "scatter_sub", "scatter_mul", "scatter_min", "scatter_max"})
    EXPECT_EQ(signature_of(name), (Names{"x", "indices", "updates", "axis=0", "skip_outside"})) << name;
  EXPECT_EQ(signature_of("scatter_elements"),
            (Names{"x", "indices", "updates", "axis=0", "reduction=0", "skip_outside"}));
  EXPECT_EQ(signature_of("scatter_nd_update"),
            (Names{"x", "indices", "updates", "reduction=0", "skip_outside"}));
  EXPECT_EQ(signature_of("scatter_nd_add"), (Names{"x", "indices", "updates", "skip_outside"}));
  EXPECT_EQ(signature_of("pad"), (Names{"x", "paddings", "[value]", "mode=0", "value"}));
}

TEST(Registry, DescribesTheRankingOps) {
  EXPECT_EQ(signature_of("top_k"),
            (Names{"x", "[k]", "[mask]", "k=1", "axis=-1", "bit_offset=0", "sorted", "largest", "packed"}));
  for (const char* name : {"argmax", "argmin"})
    EXPECT_EQ(signature_of(name), (Names{"x", "[axis]", "keep_dims", "last_tie"})) << name;
  EXPECT_EQ(signature_of("hardmax"), (Names{"x", "axis=-1", "all_ties"}));
  EXPECT_EQ(signature_of("onehot"), (Names{"indices", "[depth]", "[on]", "[off]", "axis=-1", "[depth]", "on",
                                           "off", "wrap_negative", "dtype"}));
}

TEST(Registry, AnUnknownNameGetsTheNearestOnes) {
  const tp_op* op = nullptr;
  EXPECT_TRUE(fails_with(tp_op_find("selct", &op), TP_ERROR_UNKNOWN_OP, {"selct", "select"}));
  EXPECT_TRUE(fails_with(tp_op_find("WHERE", &op), TP_ERROR_UNKNOWN_OP, {"WHERE", "where", "Where"}));
  EXPECT_TRUE(fails_with(tp_op_find("booleanMask", &op), TP_ERROR_UNKNOWN_OP, {"boolean_mask"}));
  EXPECT_TRUE(fails_with(tp_op_find("", &op), TP_ERROR_UNKNOWN_OP));
  EXPECT_TRUE(fails_with(tp_op_find(std::string(5000, '\xFF').c_str(), &op), TP_ERROR_UNKNOWN_OP));
  EXPECT_TRUE(fails_with(tp_op_find_hash(12345, &op), TP_ERROR_UNKNOWN_OP, {"12345"}));
  EXPECT_EQ(op, nullptr);
}

TEST(Registry, RefusesBadQuestions) {
  const tp_op* op = nullptr;
  EXPECT_TRUE(is_invalid(tp_op_find(nullptr, &op), {"null"}));
  EXPECT_TRUE(is_invalid(tp_op_find("where", nullptr), {"null"}));
  EXPECT_TRUE(is_invalid(tp_op_find_hash(tadpole::op_hash("where"), nullptr), {"null"}));

  op = op_named("where");
  tp_param param = param_of(op, TP_PARAM_INPUT, 0);
  EXPECT_TRUE(is_invalid(tp_op_param(nullptr, TP_PARAM_INPUT, 0, &param), {"null"}));
  EXPECT_TRUE(is_invalid(tp_op_param(op, TP_PARAM_INPUT, 0, nullptr), {"null"}));
  EXPECT_TRUE(is_invalid(tp_op_param(op, TP_PARAM_INPUT, 3, &param), {"3"}));
  for (const int32_t kind : {-1, TP_PARAM_DARG + 1, 256}) {
    EXPECT_EQ(tp_op_param_count(op, kind), 0U);
    EXPECT_TRUE(is_invalid(tp_op_param(op, kind, 0, &param)));
  }
  param.struct_size = sizeof(size_t);
  EXPECT_TRUE(is_invalid(tp_op_param(op, TP_PARAM_INPUT, 0, &param), {"struct_size"}));
}

TEST(Registry, ANullOpHasNothingToDescribe) {
  EXPECT_STREQ(tp_op_name(nullptr), "");
  EXPECT_STREQ(tp_op_summary(nullptr), "");
  EXPECT_EQ(tp_op_hash(nullptr), 0U);
  EXPECT_EQ(tp_op_synonym(nullptr, 0), nullptr);
  EXPECT_EQ(tp_op_param_count(nullptr, TP_PARAM_INPUT), 0U);
}

}  // namespace
