// The nodes of random graphs. Each pattern only makes a valid node likely: the draft refuses the rest.
// An op needs a pattern only if the planner treats it specially, since its cases also run as graphs.
#include <array>
#include <numeric>

#include "random_graphs/draft.h"

namespace random_graphs {
namespace {

using Value = Draft::Value;
using Integers = std::vector<int64_t>;

int64_t axis_of(const Draft& draft, Value x) {
  const int rank = draft[x].rank();
  if (rank == 0) throw Draft::Refused();
  return draft.random().between(-rank, rank - 1);
}

Value list(Draft& draft, const Integers& values) {
  return draft.constant(NDArray::from<int64_t>({std::ssize(values)}, values));
}

Value integers(Draft& draft, const Shape& shape, int64_t low, int64_t high) {
  return draft.constant(random_integers(draft.random(), DataType::kInt64, shape, low, high));
}

Value partner_of(Draft& draft, Value x) {
  Random& random = draft.random();
  if (random.one_in(3)) return draft.constant(random_values(random, random_type(random), {}));
  return random.one_in(2) ? draft.shaped_like(x) : draft.any();
}

Value mask_like(Draft& draft, Value x) {
  const Value a = draft.shaped_like(x);
  if (draft[a].dtype() == DataType::kBool && draft.random().one_in(2)) return a;
  const char* op =
      draft.random().pick({"greater", "greater_equal", "less", "less_equal", "equals", "not_equals"});
  return draft.add(op, {a, partner_of(draft, a)});
}

Value as_type(Draft& draft, Value x, DataType type) {
  return draft[x].dtype() == type ? x : draft.add("cast", {x}, {{"dtype", type}});
}

Value indices(Draft& draft) {
  Random& random = draft.random();
  return random.one_in(2) ? draft.index_input() : integers(draft, {random.between(1, 4)}, -2, 1);
}

void add_elementwise(Draft& draft, Value x) {
  Random& random = draft.random();
  if (random.one_in(4)) {
    draft.add("cast", {x}, {{"dtype", random_type(random)}});
  } else {
    draft.add(random.pick({"add", "subtract", "multiply"}), {x, partner_of(draft, x)});
  }
}

/// It is a group to fuse, with values that are used twice.
void add_chain(Draft& draft, Value x) {
  Random& random = draft.random();
  std::vector<Value> made{x};
  do {
    const Value last = made.back();
    if (random.one_in(3)) {
      const bool is_real = tadpole::is_float(draft[last].dtype()) && !random.one_in(3);
      made.push_back(draft.add(
          is_real ? random.pick({"exp", "log", "sqrt", "sigmoid"}) : random.pick({"abs", "negative"}),
          {last}));
    } else {
      const char* op =
          random.pick({"add", "subtract", "multiply", "divide", "remainder", "fmod", "minimum", "maximum"});
      made.push_back(draft.add(op, {last, random.one_in(2) ? random.pick(made) : partner_of(draft, last)}));
    }
  } while (!random.one_in(4));
}

void add_logic(Draft& draft, Value x) {
  const Value mask = draft.add("boolean_not", {mask_like(draft, x)});
  draft.add(draft.random().pick({"boolean_and", "boolean_or"}), {mask, mask_like(draft, x)});
}

void add_choice(Draft& draft, Value x) {
  Random& random = draft.random();
  if (random.one_in(3)) {
    draft.add(random.pick({"select", "Where"}), {mask_like(draft, x), x, draft.shaped_like(x)});
  } else {
    draft.add("where", {mask_like(draft, random.one_in(4) ? draft.any() : x), x, partner_of(draft, x)});
  }
}

void add_compaction(Draft& draft, Value x) {
  Random& random = draft.random();
  if (draft.is_static() || random.one_in(4)) {
    draft.add("nonzero", {random.one_in(3) ? x : mask_like(draft, x)},
              {{"size", random.below(6)}, {"fill", random.between(-1, 0)}});
  } else if (random.one_in(3)) {
    draft.add(random.pick({"nonzero", "nonzero", "Where"}), {mask_like(draft, x)});
  } else if (random.one_in(2)) {
    draft.add("boolean_mask", {x, mask_like(draft, x)});
  } else {
    draft.add("boolean_mask", {x, mask_like(draft, draft.index_input())}, {{"axis", -1}});
  }
}

void add_view(Draft& draft, Value x) {
  Random& random = draft.random();
  Integers axes(static_cast<size_t>(draft[x].rank()));
  std::iota(axes.begin(), axes.end(), 0);
  random.shuffle(axes);
  switch (random.below(4)) {
    case 0:
      draft.add("identity", {x});
      break;
    case 1:
      draft.add("permute", {x}, {{"axes", axes}});
      break;
    case 2:
      draft.add("reshape", {x}, {{"shape", random.pick<Integers>({{-1}, {-1, 1}, {1, -1}, {3, -1}})}});
      break;
    default:
      draft.add("strided_slice", {x},
                {{"begin", Integers{random.between(-2, 1)}},
                 {"end", Integers{random.between(-1, 5)}},
                 {"strides", Integers{random.pick({1, 2, -1})}},
                 {"end_mask", random.pick<int64_t>({0, 1, 1})},
                 {"shrink_axis_mask", random.pick<int64_t>({0, 0, 1})}});
  }
}

void add_slice(Draft& draft, Value x) {
  Random& random = draft.random();
  Integers begin;
  Integers size;
  for (int axis = 0; axis < draft[x].rank(); ++axis) {
    begin.push_back(random.below(2));
    size.push_back(random.pick({-1, -1, 1}));
  }
  if (draft.is_static() || random.one_in(2)) {
    draft.add("slice", {x}, {{"begin", begin}, {"size", size}});
  } else {  // where it starts depends on an input's value
    draft.add("slice",
              {x, draft.add("multiply", {list(draft, begin), draft.count_input()}), list(draft, size)});
  }
}

void add_pad(Draft& draft, Value x) {
  draft.add("pad", {x, integers(draft, {draft[x].rank(), 2}, 0, 2)}, {{"mode", draft.random().below(5)}});
}

void add_concat(Draft& draft, Value x) {
  std::vector<Value> pieces{x};
  while (!draft.random().one_in(3)) pieces.push_back(draft.shaped_like(x));
  draft.add("concat", pieces, {{"axis", axis_of(draft, x)}});
}

void add_order(Draft& draft, Value x) {
  Random& random = draft.random();
  const int64_t axis = axis_of(draft, x);
  if (random.one_in(2)) {
    const tadpole::Arguments arguments = {
        {"k", random.between(1, 2)}, {"axis", axis}, {"largest", random.one_in(2)}};
    const bool k_varies = !draft.is_static() && random.one_in(2);
    draft.add("top_k", k_varies ? std::vector{x, draft.count_input()} : std::vector{x}, arguments);
  } else {
    draft.add(random.pick({"argmax", "argmin", "hardmax"}), {x}, {{"axis", axis}});
  }
}

void add_onehot(Draft& draft, Value x) {
  const Value hot = as_type(draft, x, DataType::kInt32);
  if (draft.is_static() || draft.random().one_in(2)) {
    draft.add("onehot", {hot}, {{"depth", 3}});
  } else {
    draft.add("onehot", {hot, draft.count_input()});
  }
}

void add_gather(Draft& draft, Value x) {
  draft.add("gather", {x, indices(draft)}, {{"axis", axis_of(draft, x)}});
}

/// The updates are gathered from a value like the target, or now and then are a view of the target itself.
void add_scatter(Draft& draft, Value x) {
  Random& random = draft.random();
  const int64_t axis = axis_of(draft, x);
  const Value source = as_type(draft, draft.shaped_like(x), draft[x].dtype());
  if (random.one_in(2)) x = draft.add("add", {x, source});
  const int64_t form = random.below(8);
  if (form == 0) {
    const Value row = draft.add("strided_slice", {x},
                                {{"begin", Integers{0}}, {"end", Integers{2}}, {"strides", Integers{1}}});
    draft.add("scatter_upd", {x, list(draft, {1, 0}), row});
  } else if (form < 3) {
    const Value at = draft.add("top_k", {source}, {{"axis", axis}}) + 1;
    const Value updates = draft.add("gather_elements", {source, at}, {{"axis", axis}});
    draft.add("scatter_elements", {x, at, updates}, {{"axis", axis}, {"reduction", random.below(5)}});
  } else if (form < 4) {
    const Value at = integers(draft, {3, 1}, -2, 1);
    draft.add(random.pick({"scatter_nd_update", "scatter_nd_add"}),
              {x, at, draft.add("gather_nd", {source, at})});
  } else {
    const Value at = indices(draft);
    const Value updates = draft.add("gather", {source, at}, {{"axis", axis}});
    do {
      const char* op = random.pick(
          {"scatter_upd", "scatter_add", "scatter_sub", "scatter_mul", "scatter_min", "scatter_max"});
      x = draft.add(op, {x, at, updates}, {{"axis", axis}});
    } while (random.one_in(3));
  }
}

void add_product(Draft& draft, Value x) {
  Random& random = draft.random();
  if (draft[x].rank() < 2) throw Draft::Refused();
  const DataType type = random.pick({DataType::kFloat32, DataType::kFloat64, DataType::kFloat16});
  const Value a = random.one_in(2) ? x : as_type(draft, x, type);
  const Value b = as_type(draft, draft.shaped_like(x), draft[a].dtype());
  switch (random.below(3)) {
    case 0:
      draft.add("matmul", {a, b}, {{"transpose_b", 1}});
      break;
    case 1:
      draft.add("matmul", {draft.add("permute", {a}), b});
      break;
    default:
      draft.add("matmul_top_k", {a, b}, {{"k", 2}});
  }
}

void add_constants(Draft& draft, Value /*x*/) {
  Random& random = draft.random();
  add_elementwise(draft,
                  draft.constant(random_values(random, random_type(random), {3, random.between(1, 3)})));
}

}  // namespace

void add_random_pattern(Draft& draft) {
  static constexpr std::array kPatterns = {
      add_elementwise, add_elementwise, add_logic,     add_choice, add_choice,  add_compaction,
      add_compaction,  add_view,        add_view,      add_view,   add_slice,   add_pad,
      add_order,       add_order,       add_onehot,    add_gather, add_scatter, add_scatter,
      add_scatter,     add_product,     add_constants, add_concat, add_chain,   add_chain};
  const Value x = draft.any();
  draft.random().pick(kPatterns)(draft, x);
}

}  // namespace random_graphs
