#include "malformed/malformed_call.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "conformance/declarations.h"

namespace conformance {
namespace {

Dims shape_of(const DLTensor& tensor) {
  return {tensor.shape, tensor.shape + tensor.ndim};
}

Dims strides_of(const DLTensor& tensor) {
  return tensor.strides != nullptr ? Dims(tensor.strides, tensor.strides + tensor.ndim)
                                   : Dims(shape_of(tensor).size(), 0);
}

bool is_empty(const DLTensor& tensor) {
  return std::count(tensor.shape, tensor.shape + tensor.ndim, 0) != 0;
}

DLDataType unknown_type(Random& random) {
  return random.pick<DLDataType>({{3, 64, 1},
                                  {5, 64, 1},
                                  {255, 8, 1},
                                  {kDLFloat, 8, 1},
                                  {kDLFloat, 32, 0},
                                  {kDLFloat, 32, 4},
                                  {kDLInt, 0, 1},
                                  {kDLInt, 24, 1},
                                  {kDLUInt, 128, 1},
                                  {kDLBfloat, 32, 1},
                                  {TP_DL_BOOL, 1, 1}});
}

}  // namespace

DLDevice absent_device(Random& random) {
  const auto type = random.pick<int32_t>({kDLCUDA, kDLCUDA, 0, -1, 4, 17, INT32_MAX});
  DLDevice device{kDLCPU, random.pick({-1, 1 << 20, INT32_MIN})};
  std::memcpy(&device.device_type, &type, sizeof(type));
  return device;
}

MalformedCall::MalformedCall(const Case& test, Backend& backend, Random& random)
    : PlacedCase(test, backend, random),
      op(op_),
      call(PlacedCase::call()),
      inputs(inputs_),
      placed_outputs_(place_outputs(Order::kC)),
      iargs_(test.iargs),
      targs_(test.targs),
      types_(call.dargs, call.dargs + call.num_dargs) {
  outputs = placed_outputs_.tensors;
  const std::vector<tp_param> declared = parameters_of(op, TP_PARAM_INPUT);
  has_input_list_ = declared.back().presence == TP_PARAM_LIST;
  for (const size_t position : input_positions(test))
    input_names_.push_back(declared[std::min(position, declared.size() - 1)].name);
  if (random.one_in(4)) call.input_names = input_names_.data();
  const bool breaks = random.one_in(2);
  for (int64_t changes = breaks ? 0 : random.between(1, 3); changes > 0; --changes) stretch();
  output_list = outputs.data();
  output_count = outputs.size();
  call.inputs = inputs.data();
  call.num_inputs = inputs.size();
  call.iargs = iargs_.data();
  call.num_iargs = iargs_.size();
  call.targs = targs_.data();
  call.dargs = types_.data();
  if (random.one_in(2)) name_arguments();
  if (breaks) break_a_part();
}

void MalformedCall::break_a_part() {
  const int64_t part = random_.below(5);
  if (part == 2) return break_input_names();
  if (part == 0) return break_outputs();
  if (part == 1) return is_by_name_ ? break_named_argument() : break_lists();
  DLTensor& input = inputs[random_.below(std::ssize(inputs))];
  spoiled_input = &input;
  description += "an input's ";
  has_bad_input = has_bad_operands = has_bad_call = break_tensor(input);
}

void MalformedCall::check_outputs_untouched() {
  for (Arena& arena : placed_outputs_.arenas) arena.check_untouched("an output");
}

int64_t* MalformedCall::keep(Dims values) {
  return kept_.emplace_back(std::move(values)).data();
}

void MalformedCall::reshape(DLTensor& tensor, Dims shape, Dims strides) {
  tensor.ndim = static_cast<int>(shape.size());
  tensor.shape = keep(std::move(shape));
  tensor.strides = strides.empty() ? nullptr : keep(std::move(strides));
}

int64_t MalformedCall::extreme_integer() {
  if (random_.one_in(4)) return random_.between(-34, 34);
  const uint64_t power = uint64_t{1} << random_.pick({31, 32, 40, 60, 61, 62, 63, 63, 63});
  return static_cast<int64_t>((random_.one_in(2) ? power : -power) + random_.pick({-1, 0, 0, 1}));
}

void MalformedCall::stretch() {
  DLTensor& input = inputs[random_.below(std::ssize(inputs))];
  const int64_t change = random_.below(13);
  description += "change " + std::to_string(change) + ", ";
  if (change < 3 && !iargs_.empty()) {
    iargs_[random_.below(std::ssize(iargs_))] = extreme_integer();
  } else if (change < 4) {
    iargs_.resize(random_.pick<size_t>({iargs_.size() + 1, iargs_.size() / 2, 97, 101}), extreme_integer());
  } else if (change == 4 && !targs_.empty()) {
    targs_[random_.below(std::ssize(targs_))] =
        random_.pick<double>({NAN, -INFINITY, 1e308, 0x1p63, -0x1p64, 0.5});
  } else if (change == 5) {
    op = random_.pick(built_in_ops());
  } else if (change == 6) {
    input = random_.pick(inputs);
  } else if (change == 7) {
    input.dtype = {random_.pick<uint8_t>({kDLInt, kDLUInt, kDLFloat}), input.dtype.bits, 1};
    for (DLDataType& type : types_) type = to_dlpack(random_.pick(kAllTypes));
  } else if (change == 8) {
    stretch_input_values();
  } else if (change == 9) {
    random_.shuffle(input_names_);
    call.input_names = input_names_.data();
  } else {
    stretch_empty_axes();
  }
}

/// Parameters such as k and paddings also come as inputs.
void MalformedCall::stretch_input_values() {
  for (DLTensor& input : inputs) {
    if (input.dtype.code > kDLUInt || is_empty(input) || input.ndim > 2) continue;
    Dims values(element_count(shape_of(input)));
    for (int64_t& value : values) value = random_.one_in(2) ? extreme_integer() : random_.below(3);
    input = {keep(values), input.device, input.ndim, {input.dtype.code, 64, 1}, input.shape, nullptr, 0};
  }
}

/// An empty tensor costs no memory however long its other axes are, and must cost no time.
void MalformedCall::stretch_empty_axes() {
  const int64_t huge = int64_t{1} << random_.pick({40, 50, 59});
  const Dims model = shape_of(random_.pick(inputs));
  const bool prepends = model.size() < 2 || random_.one_in(3);
  const Dims prefix = random_.pick<Dims>({{huge, 0}, {0, huge}});
  const int64_t emptied = prepends ? -1 : random_.pick(model);
  const int64_t stretched = prepends ? -1 : random_.pick(model);
  for (DLTensor& input : inputs) {
    if (random_.one_in(6) || input.ndim > 30) continue;
    Dims shape = shape_of(input);
    if (prepends) shape.insert(shape.begin(), prefix.begin(), prefix.end());
    std::ranges::replace(shape, emptied, 0);
    if (std::ranges::count(shape, 0) == 0) continue;
    if (stretched != 0) std::ranges::replace(shape, stretched, huge);
    reshape(input, shape, {});
    spoiled_input = &input;
  }
}

void MalformedCall::name_arguments() {
  is_by_name_ = true;
  arguments_ = named_arguments(op, call);
  call.num_iargs = call.num_targs = call.num_bargs = call.num_dargs = 0;
  call.arguments = arguments_.data();
  call.num_arguments = arguments_.size();
}

/// False if this tensor gave no hold for the fault that was drawn.
bool MalformedCall::break_tensor(DLTensor& tensor) {
  Dims shape = shape_of(tensor);
  Dims strides = strides_of(tensor);
  const auto longest = std::ranges::max_element(shape) - shape.begin();
  const bool has_steps = !is_empty(tensor) && element_count(shape) > 1;
  const int64_t fault = random_.below(10);
  description += "fault " + std::to_string(fault);
  switch (fault) {
    case 0:
      tensor.ndim = random_.pick({-1, 33, INT32_MIN, INT32_MAX});
      return true;
    case 1:
      tensor.shape = nullptr;
      return tensor.ndim != 0;
    case 2:
      shape.push_back(random_.pick<int64_t>({-1, -2, INT64_MIN}));
      random_.shuffle(shape);
      reshape(tensor, shape, {});
      return true;
    case 3:
      reshape(tensor, random_.pick<Dims>({{INT64_MAX, 2}, {int64_t{1} << 32, int64_t{1} << 32}, Dims(32, 5)}),
              {});
      return true;
    case 4:
      if (!has_steps) return false;
      strides[longest] = random_.pick<int64_t>({INT64_MAX, INT64_MIN, int64_t{1} << 61, -(int64_t{1} << 58)});
      reshape(tensor, shape, strides);
      return true;
    case 5:
      tensor.dtype = unknown_type(random_);
      return true;
    case 6:
      tensor.device = absent_device(random_);
      return true;
    case 7:
      tensor.data = nullptr;
      return !is_empty(tensor);
    case 8:
      if (tensor.dtype.bits == 8 || is_empty(tensor)) return false;
      ++tensor.byte_offset;
      return true;
    default:
      tensor.byte_offset = random_.pick<uint64_t>({UINT64_MAX, uint64_t{1} << 63, UINT64_MAX - 7});
      return tensor.data != nullptr;
  }
}

void MalformedCall::break_outputs() {
  DLTensor& output = outputs[random_.below(std::ssize(outputs))];
  Dims shape = shape_of(output);
  const int64_t fault = random_.below(8);
  description += "wrong outputs " + std::to_string(fault) + " ";
  has_bad_outputs = true;
  if (fault == 0) {
    output_count = random_.pick<size_t>({0, output_count + 1, SIZE_MAX});
  } else if (fault == 1) {
    output_list = nullptr;
  } else if (fault == 2) {
    output.dtype = {output.dtype.code == kDLInt ? uint8_t{kDLUInt} : uint8_t{kDLInt}, output.dtype.bits, 1};
  } else if (fault == 3) {
    shape.push_back(random_.below(2));
    reshape(output, shape, {});
  } else if (fault == 4) {
    has_bad_outputs = element_count(shape) > 1;
    reshape(output, shape, Dims(shape.size(), 0));
  } else {
    has_bad_outputs = break_tensor(output);
  }
}

void MalformedCall::break_lists() {
  const int64_t fault = random_.below(6);
  description += "wrong lists " + std::to_string(fault);
  const auto too_many = random_.pick<size_t>({has_input_list_ ? 100000U : 100U, size_t{1} << 32, SIZE_MAX});
  has_bad_call = true;
  if (fault == 0) call.num_inputs = random_.one_in(4) ? 0 : too_many;
  if (fault == 1) *random_.pick({&call.num_targs, &call.num_bargs, &call.num_dargs}) = too_many;
  if (fault == 2) call.inputs = nullptr;
  if (fault == 3) call.struct_size = random_.below(offsetof(tp_call, deferred));
  if (fault == 4) {
    call = {sizeof(tp_call), call.inputs, call.num_inputs, {}, 0, {}, 0, {}, 0, {}, 0, {}, {}, {}, 0, {}, 0};
    ++*random_.pick(
        {&call.num_iargs, &call.num_targs, &call.num_bargs, &call.num_dargs, &call.num_arguments});
  }
  if (fault == 5) {
    types_ = {unknown_type(random_)};
    call.dargs = types_.data();
    call.num_dargs = 1;
  }
}

void MalformedCall::break_input_names() {
  const int64_t fault = inputs.size() < 2 ? 0 : random_.below(has_input_list_ ? 2 : 5);
  description += "wrong input names " + std::to_string(fault);
  has_bad_call = true;
  call.input_names = input_names_.data();
  const int64_t index = random_.between(fault == 0 ? 0 : 1, std::ssize(inputs) - 1);
  if (fault == 0) input_names_[index] = random_.pick({"", "no such input", "\xFF\n"});
  if (fault == 1) input_names_[index] = nullptr;
  if (fault == 2 || fault == 3) input_names_[index] = input_names_[0];
  if (fault == 3) input_names_[0] = nullptr;  // it is given both by position and by name
  if (fault == 4) {                           // the first input is skipped, though it is required
    ++call.inputs;
    ++call.input_names;
    --call.num_inputs;
  }
}

void MalformedCall::break_named_argument() {
  const int64_t fault = arguments_.empty() ? 0 : random_.below(7);
  description += "wrong named argument " + std::to_string(fault);
  has_bad_operands = has_bad_call = true;
  if (fault == 0) arguments_.emplace_back().name = random_.pick({"", "no such argument", "\xFF\n"});
  if (fault == 1) arguments_.push_back(random_.pick(arguments_));
  tp_argument& argument = arguments_[random_.below(std::ssize(arguments_))];
  if (fault == 2) argument.name = nullptr;
  if (fault == 3) argument.kind = random_.pick({-1, 5, INT32_MAX});
  if (fault == 4) argument.kind = argument.kind == TP_ARGUMENT_BOOL ? TP_ARGUMENT_FLOAT : TP_ARGUMENT_BOOL;
  if (fault == 5) argument = {argument.name, TP_ARGUMENT_LIST, 0, 0, 0, {}, nullptr, 3};
  if (fault == 6) argument = {argument.name, TP_ARGUMENT_TYPE, 0, 0, 0, unknown_type(random_), nullptr, 0};
  call.arguments = arguments_.data();
  call.num_arguments = arguments_.size();
}

}  // namespace conformance
