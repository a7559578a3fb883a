// Gathers and scatters, with indices in and out of range.
#include <algorithm>
#include <utility>

#include "conformance/axes.h"
#include "conformance/case.h"
#include "conformance/cases/index_data.h"
#include "conformance/cases/patterns.h"
#include "conformance/generate.h"
#include "conformance/numbers.h"
#include "conformance/oracles/arithmetic_oracle.h"
#include "conformance/oracles/index_oracle.h"
#include "tadpole/tadpole.h"

namespace conformance {
namespace {

using oracle::Addressing;
using oracle::Form;
using oracle::Operation;

/// What a suite fixes about a call. The rest is random.
struct Plan {
  Addressing addressing;
  Type type;
  std::optional<Spread> spread = {};
  std::optional<Operation> operation = {};
  std::optional<Order> order = {};
  bool spoiled = false;
  bool allows_outside = false;  ///< By fill or skip_outside.
  bool broadcasts = false;      ///< The updates.
  bool averages = false;
};

Input place(Random& random, const Plan& plan, Tensor values) {
  return lay_out(random, std::move(values), plan.order.value_or(random_input_order(random)));
}

Input make_indices(Random& random, const Plan& plan) {
  const Dims bounds = index_bounds(plan.addressing);
  const bool is_long = std::ranges::max(bounds) > 30000;
  const Type type = is_long || random.one_in(2)
                        ? random.pick({kInt64, kInt64, kInt32, random.pick(kIntegerTypes)})
                        : random.pick(kIntegerTypes);
  const Spread spread = random.one_in(3) ? Spread::kUniform : static_cast<Spread>(random.below(kSpreadCount));
  Tensor indices =
      random_indices(random, type, plan.addressing.indices_shape, bounds, plan.spread.value_or(spread));
  if (plan.spoiled) spoil_indices(random, indices, bounds);
  if (plan.allows_outside) pad_indices(random, indices);
  // Repeating indices would move some to an axis of another length.
  if (bounds.size() > 1 && !plan.order) return lay_out_unchanged(random, std::move(indices));
  return place(random, plan, std::move(indices));
}

/// True if input 1 is out of range, in which case the call must leave an output of `shape` alone.
bool expect_bad_index(Case& test, const Plan& plan, const Dims& shape) {
  const auto words = first_bad_index(plan.addressing, test.inputs[1].values);
  if (!words || plan.allows_outside) return false;
  test.error = {TP_ERROR_INDEX_OUT_OF_RANGE, *words, true};
  test.outputs.emplace_back(plan.type, shape);
  return true;
}

int64_t spelled_axis(Random& random, const Addressing& addressing) {
  if (addressing.form == Form::kNd) return addressing.axis;
  return spell_axis(random, addressing.axis, std::ssize(addressing.x_shape));
}

/// Appends a fill to the inputs, and returns it in the type of x.
Tensor add_fill(Random& random, Case& test, Type type) {
  Tensor fill = random_values(random, type, Dims(random.pick({0, 0, 1, 3}), 1));
  if (random.one_in(4)) {
    fill = Tensor(random.pick({kInt64, kFloat64, kUInt8}), {});
    fill.set_bits(0, encode(fill.type(), type == kBool ? 1 : 77));
  }
  test.inputs.push_back(lay_out(random, fill, Order::kC));
  return convert(fill, type);
}

Tensor take_or_fill(const Tensor& x, const Dims& positions, const Tensor& fill, const Dims& shape) {
  Tensor result(x.type(), shape);
  for (int64_t i = 0; i < result.size(); ++i)
    result.set(i, positions[i] < 0 ? fill : x, std::max<int64_t>(positions[i], 0));
  return result;
}

Case gather_case(Random& random, const Plan& plan) {
  const Addressing& addressing = plan.addressing;
  Case test{std::array{"gather", "gather_elements", "gather_nd"}.at(static_cast<size_t>(addressing.form)),
            {}};
  test.inputs.push_back(place(random, plan, random_values(random, plan.type, addressing.x_shape)));
  test.inputs.push_back(make_indices(random, plan));
  test.iargs = without_defaults<int64_t>(random, {spelled_axis(random, addressing)}, {0});
  const Dims shape = addressed_shape(addressing);
  if (expect_bad_index(test, plan, shape)) return test;
  if (addressing.form == Form::kSlices) test.op = random.pick({"gather", "gather", "index_select", "take"});
  if (plan.allows_outside) {
    const Tensor fill = add_fill(random, test, plan.type);
    test.outputs = {take_or_fill(test.inputs[0].values, positions_or_none(addressing, test.inputs[1].values),
                                 fill, shape)};
    return test;
  }
  test.outputs = {
      oracle::take(test.inputs[0].values, addressed_positions(addressing, test.inputs[1].values), shape)};
  return test;
}

Case scatter_call(Random& random, const Addressing& addressing, Operation operation) {
  const auto reduction = static_cast<int64_t>(operation);
  const int64_t axis = spelled_axis(random, addressing);
  if (addressing.form == Form::kSlices) {
    constexpr std::array kNames{"scatter_upd", "scatter_add", "scatter_mul",
                                "scatter_min", "scatter_max", "scatter_sub"};
    return {kNames.at(reduction), {}, without_defaults<int64_t>(random, {axis}, {0})};
  }
  if (addressing.form == Form::kElements)
    return {"scatter_elements", {}, without_defaults<int64_t>(random, {axis, reduction}, {0, 0})};
  if (operation == Operation::kAdd && random.one_in(2)) return {"scatter_nd_add", {}};
  return {"scatter_nd_update", {}, without_defaults<int64_t>(random, {reduction}, {0})};
}

Operation random_operation(Random& random, const Plan& plan) {
  if (random.one_in(4)) return Operation::kAdd;
  const bool can_subtract = plan.addressing.form == Form::kSlices && plan.type != kBool;
  return static_cast<Operation>(random.below(can_subtract ? 6 : 5));
}

Input scatter_operand(Random& random, const Plan& plan, const Dims& shape, Operation operation,
                      bool order_free) {
  const Type type = plan.type;
  if (order_free) {
    const Order order = plan.order.value_or(random_input_order(random));
    return lay_out(
        random, order_free_values(random, type, shape, operation, order == Order::kRepeated ? 0 : 20), order);
  }
  if (operation == Operation::kMin || operation == Operation::kMax) {
    const Pattern pattern =
        random.pick({Pattern::kAnyBits, Pattern::kScores, Pattern::kRareNan, Pattern::kZeros});
    return place(random, plan,
                 patterned_values(random, type, {element_count(shape)}, 0, pattern).reshaped(shape));
  }
  if (type == kBool) return place(random, plan, random_mask(random, type, shape, random_density(random)));
  if (type.kind == Kind::kFloat && operation != Operation::kAssign && !random.one_in(3))
    return place(random, plan, rounding_values(random, type, shape));
  // A long product of integers is 0 unless they are odd.
  const bool odd = operation == Operation::kMultiply && type.kind != Kind::kFloat && !random.one_in(4);
  Tensor values = random_values(random, type, shape);
  for (int64_t i = 0; odd && i < values.size(); ++i) values.set_bits(i, values.bits(i) | 1);
  return place(random, plan, std::move(values));
}

/// The corner of `values` that has the given shape.
Tensor corner(const Tensor& values, const Dims& shape) {
  if (shape == values.shape()) return values;
  Dims positions;
  for_each_offset(shape, c_order_strides(values.shape()),
                  [&](int64_t offset) { positions.push_back(offset); });
  return oracle::take(values, positions, shape);
}

Case mean_call(Random& random, const Addressing& addressing) {
  constexpr int64_t kMean = 5;
  if (addressing.form == Form::kNd) return {"scatter_nd_update", {}, {kMean}};
  return {"scatter_elements", {}, {spelled_axis(random, addressing), kMean}};
}

/// One element, or else `shape` with some axes of length 1 and without some leading ones.
Dims broadcast_source(Random& random, Form form, const Dims& shape) {
  if (form == Form::kElements || random.one_in(3)) return Dims(random.pick({0, 0, 1, 9}), 1);
  Dims source = axes_of(shape, random.below(std::ssize(shape) + 1));
  for (int64_t& length : source) {
    if (random.one_in(3)) length = 1;
  }
  return source;
}

/// One update for each addressed element.
Tensor spread_updates(const Plan& plan, const Tensor& updates, const Dims& shape) {
  if (!plan.broadcasts) return corner(updates, shape);
  return (updates.size() == 1 ? updates.reshaped({}) : updates).broadcast_to(shape);
}

Tensor scattered(const Plan& plan, const Case& test, Operation operation) {
  const Tensor& x = test.inputs[0].values;
  const Tensor& indices = test.inputs[1].values;
  Tensor updates = spread_updates(plan, test.inputs[2].values, addressed_shape(plan.addressing));
  Dims targets = plan.allows_outside ? positions_or_none(plan.addressing, indices)
                                     : addressed_positions(plan.addressing, indices);
  if (plan.allows_outside) {
    Dims kept;
    for (int64_t i = 0; i < updates.size(); ++i) {
      if (targets[i] >= 0) kept.push_back(i);
    }
    updates = oracle::take(updates, kept, {std::ssize(kept)});
    std::erase(targets, -1);
  }
  return plan.averages ? oracle::average(x, targets, updates) : oracle::apply(x, targets, updates, operation);
}

Case scatter_case(Random& random, const Plan& plan) {
  const Addressing& addressing = plan.addressing;
  const Operation operation =
      plan.averages ? Operation::kAdd : plan.operation.value_or(random_operation(random, plan));
  const bool rounds =
      plan.type.kind == Kind::kFloat && (operation == Operation::kAdd || operation == Operation::kSubtract ||
                                         operation == Operation::kMultiply);
  // Broadcasting would repeat the factors that order_free_values counts.
  const bool repeats_factors = plan.broadcasts && operation == Operation::kMultiply;
  const bool order_free = rounds && !plan.operation && !repeats_factors && !random.one_in(3);
  const Dims shape = addressed_shape(addressing);
  Dims updates_shape = shape;
  for (int64_t left = addressing.form == Form::kElements ? random.pick({0, 0, 1, 2}) : 0; left > 0; --left)
    ++updates_shape[random.below(std::ssize(shape))];
  if (plan.broadcasts) updates_shape = broadcast_source(random, addressing.form, shape);

  Case test = plan.averages ? mean_call(random, addressing) : scatter_call(random, addressing, operation);
  if (plan.allows_outside) test.bargs = {1};
  test.inputs.push_back(scatter_operand(random, plan, addressing.x_shape, operation, order_free));
  test.inputs.push_back(make_indices(random, plan));
  test.inputs.push_back(scatter_operand(random, plan, updates_shape, operation, order_free));
  test.in_place = true;
  if (expect_bad_index(test, plan, addressing.x_shape)) return test;
  test.needs_index_order = rounds && !order_free;
  test.outputs = {scattered(plan, test, operation)};
  return test;
}

/// Of up to `most_rank` axes, and a few thousand elements at most once each stands for `weight` of them.
Dims list_shape(Random& random, int64_t most_rank, int64_t weight) {
  Dims shape(std::min<int64_t>(most_rank, random.pick({0, 1, 1, 1, 2, 2, 3, 7})));
  int64_t room = 1 + 3000 / (1 + weight);
  for (int64_t& length : shape) {
    length = random.between(1, std::min<int64_t>(room, random.pick({3, 9, 150})));
    room /= length;
  }
  if (!shape.empty() && random.one_in(15)) shape[0] = 0;
  random.shuffle(shape);
  return shape;
}

Addressing any_addressing(Random& random, Form form, bool batches) {
  const Dims x = random_shape_with_an_axis(random);
  const int64_t rank = std::ssize(x);
  if (form == Form::kNd) {
    const int64_t batch_dims = batches && random.one_in(2) ? random.below(rank) : 0;
    const int64_t depth = random.between(1, rank - batch_dims);
    const Dims batch = axes_of(x, 0, batch_dims);
    const Dims rest = axes_of(x, batch_dims + depth);
    const Dims list =
        list_shape(random, 31 - batch_dims - std::ssize(rest), element_count(joined(batch, rest)));
    return {form, x, joined(joined(batch, list), {depth}), batch_dims};
  }
  const int64_t axis = random_axis(random, x);
  const int64_t weight = element_count(replace_axis(x, axis, {}));
  if (form == Form::kSlices) return {form, x, list_shape(random, 33 - rank, weight), axis};
  Dims indices = x;
  for (int64_t& length : indices) {
    if (length > 1 && random.one_in(4)) length = random.between(1, length);
  }
  indices[axis] = element_count(list_shape(random, 1, weight));
  return {form, x, indices, axis};
}

/// The common uses: `count` indices into an axis of length `bound`, each for `width` elements.
Addressing usual_addressing(int64_t use, int64_t bound, int64_t count, int64_t width) {
  switch (use) {
    case 0:
      return {Form::kSlices, {bound}, {count * width}, 0};
    case 1:
      return {Form::kSlices, {bound, width}, {count}, 0};
    case 2:
      return {Form::kSlices, {width, bound}, {count}, 1};
    case 3:
      return {Form::kSlices, {3, bound, width}, {count / 3 + 1}, 1};
    case 4:
      return {Form::kElements, {width, bound}, {width, count}, 1};
    case 5:
      return {Form::kElements, {bound, width}, {count, width}, 0};
    case 6:
      return {Form::kElements, {bound}, {count * width}, 0};
    case 7:
      return {Form::kNd, {bound, width}, {count * width, 2}, 0};
    default:
      return {Form::kNd, {bound, 2, width}, {count, 2}, 0};
  }
}
constexpr int64_t kUses = 9;

std::optional<Order> mostly_c_order(Random& random) {
  return random.one_in(3) ? std::nullopt : std::optional(Order::kC);
}

Plan any_plan(Random& random, int64_t index, bool batches) {
  return {any_addressing(random, static_cast<Form>(index % 3), batches), random.pick(kAllTypes)};
}

/// Each count up to 70, then each width.
Plan every_length(Random& random, int64_t index) {
  const int64_t length = 1 + index / kUses % 70;
  const int64_t other = random.pick({1, 1, 2, 3, 17});
  const bool is_count = index / kUses / 70 % 2 == 0;
  return {usual_addressing(index % kUses, random.pick({1, 5, 16, 33, 200}), is_count ? length : other,
                           is_count ? other : length),
          random.pick(kAllTypes),
          {},
          {},
          mostly_c_order(random)};
}
constexpr int64_t kEveryLengthCount = kUses * 70 * 2;

/// Many indices, wide slices, or an axis longer than a narrow index type can count.
Plan near_blocks(Random& random, int64_t index) {
  const int64_t length = std::min<int64_t>(length_near_a_block(random), 16385);
  const int64_t few = random.between(1, 3);
  const std::array<Dims, 3> sizes{{{random.pick({3, 300, 5000}), length, few},
                                   {random.between(1, 3), few + 1, length},
                                   {random.pick({128, 256, 257, 32768, 32769, 65537}), 300, 1}}};
  const Dims& size = sizes.at(index / kUses % 3);
  return {usual_addressing(index % kUses, size[0], size[1], size[2]),
          random.pick(kAllTypes),
          {},
          {},
          mostly_c_order(random)};
}

Plan threaded_plan(Random& random, int64_t index, Type type) {
  const int64_t use = index % kUses;
  const bool one_index_each = use == 0 || (use >= 4 && use <= 7);
  const int64_t size = one_index_each ? random.between(140000, 200000)
                                      : random.between(1 << 20, 5 << 18) / std::max(3, type.width);
  const int64_t width =
      std::array<int64_t, 3>{random.between(30, 400), random.between(2, 9), size / 8}.at(index / kUses % 3);
  const int64_t count = size / width;
  const int64_t longest = use == 0 || use == 6 ? size : count;
  const int64_t bound = random.pick<int64_t>({std::min<int64_t>(count, 10), longest / 8 + 1, longest});
  return {usual_addressing(use, bound, count, width), type, {}, {}, mostly_c_order(random)};
}

Plan threaded(Random& random, int64_t index) {
  return threaded_plan(random, index, random.pick(kAllTypes));
}

/// Long float sums onto few elements, where any change of order or early rounding shows.
Plan threaded_duplicates(Random& random, int64_t index) {
  Plan plan = threaded_plan(random, index, std::array{kFloat32, kFloat16, kFloat64, kBFloat16}.at(index % 4));
  plan.spread = random.pick({Spread::kAllSame, Spread::kMostlySame, Spread::kFewHot, Spread::kUniform});
  plan.operation = Operation::kAdd;
  return plan;
}

/// Few indices into a large x.
Plan sparse(Random& random, int64_t index) {
  const int64_t width = random.pick({1, 4, 40});
  return {usual_addressing(index % kUses, random.between(20000, 40000) / width, random.between(1, 60), width),
          random.pick({kFloat16, kBFloat16, random.pick(kAllTypes)})};
}

/// Element indices into many rows of a contiguous x: few for each row or many, and rows of up to 160 KB.
Plan many_rows(Random& random, int64_t index) {
  const int64_t bound = std::array<int64_t, 4>{random.between(2, 7), 45, 1100, 20011}.at(index % 4);
  const int64_t count = std::array<int64_t, 3>{bound / 40 + 2, bound / 4 + 9, bound}.at(index % 3);
  return {usual_addressing(4, bound, count, 70000 / bound + 3), random.pick(kAllTypes), {}, {}, Order::kC};
}

/// Many short rows, from which a few columns or pairs of columns are picked.
Plan few_columns(Random& random, int64_t /*index*/) {
  const int64_t longest = random.pick({4, 17});
  const Dims x{random.between(63, 150), random.between(1, longest), random.pick({1, 1, 2})};
  return {.addressing = {Form::kSlices, x, {random.between(1, longest)}, 1},
          .type = random.pick({kUInt8, kFloat16, kFloat32, kFloat32, kInt64}),
          .order = random.pick({Order::kC, Order::kC, Order::kPadded, Order::kReversed})};
}

/// Rows of each length up to a cache line.
Plan narrow_rows(Random& random, int64_t index) {
  const Type type = random.pick(kAllTypes);
  return {.addressing = {Form::kSlices, {9, 2 + index % (64 / type.width)}, {40}, 0},
          .type = type,
          .order = Order::kC};
}

/// Picks along the last axis, which is the outermost in memory.
Plan transposed(Random& random, int64_t index) {
  return {usual_addressing(index % 2 == 0 ? 2 : 4, random.between(14, 40), random.between(14, 70),
                           random.between(14, 90)),
          random.pick(kAllTypes),
          {},
          {},
          Order::kFortran};
}

Case gather_streaming(Random& random, int64_t index) {
  if (index == 4) {
    return gather_case(random, {.addressing = usual_addressing(4, 777, 1003, 1100),
                                .type = kFloat64,
                                .order = Order::kC,
                                .allows_outside = true});
  }
  if (index >= 2) {
    return gather_case(random, {usual_addressing(4, 777, 1003, index == 2 ? 1100 : 2200),
                                index == 2 ? kFloat64 : kInt32,
                                Spread::kUniform,
                                {},
                                Order::kC});
  }
  const int64_t width = index == 0 ? 385 : 3;
  return gather_case(
      random, {usual_addressing(1, 3001, 2700000 / width, width), kInt64, Spread::kUniform, {}, Order::kC});
}

Case filled_gather_case(Random& random, const Plan& given) {
  Plan plan = given;
  plan.allows_outside = true;
  plan.spoiled = random.one_in(2);
  return gather_case(random, plan);
}

Case skipping_scatter_case(Random& random, const Plan& given) {
  Plan plan = given;
  plan.allows_outside = true;
  plan.spoiled = random.one_in(2);
  plan.broadcasts = random.one_in(4);
  return scatter_case(random, plan);
}

Case broadcast_scatter_case(Random& random, const Plan& given) {
  Plan plan = given;
  plan.broadcasts = true;
  plan.spoiled = random.one_in(8);
  return scatter_case(random, plan);
}

Case mean_scatter_case(Random& random, const Plan& given) {
  Plan plan = given;
  Addressing& addressing = plan.addressing;
  if (addressing.form == Form::kSlices) {
    // No op along an axis has a reduction, so the same indices become tuples into the first axis.
    std::swap(addressing.x_shape[0], addressing.x_shape[addressing.axis]);
    addressing = {Form::kNd, addressing.x_shape, {element_count(addressing.indices_shape), 1}, 0};
  }
  if (plan.type == kBool) plan.type = kInt64;
  plan.averages = true;
  plan.allows_outside = random.one_in(2);
  plan.spoiled = random.one_in(8);
  plan.broadcasts = random.one_in(6);
  return scatter_case(random, plan);
}

using MakePlan = Plan (*)(Random& random, int64_t index);
using MakeCall = Case (*)(Random& random, const Plan& plan);

Suite suite_of(std::string name, int64_t count, Scale scale, MakePlan make_plan, MakeCall call,
               bool spoiled = false) {
  return {std::move(name), count, scale, [=](Random& random, int64_t index) {
            Plan plan = make_plan(random, index);
            plan.spoiled = spoiled;
            return call(random, plan);
          }};
}

void add_suites(std::vector<Suite>& suites, const std::string& name, MakePlan any, MakeCall call) {
  suites.push_back(suite_of(name, 2400, Scale::kSmall, any, call));
  suites.push_back(suite_of(name + "_every_length", kEveryLengthCount, Scale::kSmall, every_length, call));
  suites.push_back(suite_of(name + "_near_blocks", 12 * kUses, Scale::kSmall, near_blocks, call));
  suites.push_back(suite_of(name + "_threaded", 3 * kUses, Scale::kThreaded, threaded, call));
  suites.push_back(suite_of(name + "_bad_indices", 900, Scale::kSmall, any, call, true));
  suites.push_back(
      suite_of(name + "_bad_indices_near_blocks", 6 * kUses, Scale::kSmall, near_blocks, call, true));
  suites.push_back(suite_of(name + "_bad_indices_threaded", kUses, Scale::kThreaded, threaded, call, true));
}

/// Fewer cases, for a form of the call that shares its loops with the plain one.
void add_form(std::vector<Suite>& suites, const std::string& name, MakePlan any, MakeCall call) {
  suites.push_back(suite_of(name, 900, Scale::kSmall, any, call));
  suites.push_back(
      suite_of(name + "_every_length", kEveryLengthCount / 2, Scale::kSmall, every_length, call));
  suites.push_back(suite_of(name + "_near_blocks", 6 * kUses, Scale::kSmall, near_blocks, call));
  suites.push_back(suite_of(name + "_threaded", 2 * kUses, Scale::kThreaded, threaded, call));
}

Plan any_gather(Random& random, int64_t index) {
  return any_plan(random, index, true);
}

Plan any_scatter(Random& random, int64_t index) {
  return any_plan(random, index, false);
}

std::vector<Suite> suites() {
  std::vector<Suite> all{
      {"gather_streaming", 5, Scale::kStreaming, gather_streaming},
      suite_of("gather_transposed", 40, Scale::kSmall, transposed, gather_case),
      suite_of("gather_few_columns", 200, Scale::kSmall, few_columns, gather_case),
      suite_of("gather_fill_few_columns", 40, Scale::kSmall, few_columns, filled_gather_case),
      suite_of("scatter_narrow_rows", 600, Scale::kSmall, narrow_rows, scatter_case),
      suite_of("scatter_many_rows", 24, Scale::kSmall, many_rows, scatter_case),
      suite_of("scatter_sparse", 6 * kUses, Scale::kSmall, sparse, scatter_case),
      suite_of("scatter_threaded_duplicates", 2 * kUses, Scale::kThreaded, threaded_duplicates, scatter_case),
      suite_of("gather_fill_transposed", 40, Scale::kSmall, transposed, filled_gather_case),
      suite_of("scatter_skip_many_rows", 12, Scale::kSmall, many_rows, skipping_scatter_case),
      suite_of("scatter_skip_sparse", 6 * kUses, Scale::kSmall, sparse, skipping_scatter_case),
      suite_of("scatter_broadcast", 900, Scale::kSmall, any_scatter, broadcast_scatter_case),
      suite_of("scatter_broadcast_near_blocks", 6 * kUses, Scale::kSmall, near_blocks,
               broadcast_scatter_case),
      suite_of("scatter_broadcast_threaded", kUses, Scale::kThreaded, threaded, broadcast_scatter_case),
  };
  add_suites(all, "gather", any_gather, gather_case);
  add_suites(all, "scatter", any_scatter, scatter_case);
  add_form(all, "gather_fill", any_gather, filled_gather_case);
  add_form(all, "scatter_skip", any_scatter, skipping_scatter_case);
  add_form(all, "scatter_mean", any_scatter, mean_scatter_case);
  return all;
}

const Registration registration("index", suites);

}  // namespace
}  // namespace conformance
