#include <algorithm>
#include <memory>
#include <utility>

#include "conformance/placed_case.h"
#include "conformance/runner.h"
#include "tadpole/tadpole.h"

namespace conformance {
namespace {

using OwnedResult = std::unique_ptr<tp_result, decltype(&tp_result_free)>;

/// An output over the memory of `input`: the very same elements, or shifted, reversed or transposed.
Slot overlapping_slot(Random& random, const Input& input, const Tensor& output) {
  const Dims& shape = output.shape();
  const int64_t width = output.type().width;
  const int64_t shift = random.one_in(2) ? 0 : random.pick({-17, -1, 1, 2, 64});
  Slot slot{&output, {input.layout.strides}, true, shift * width};
  if (shape == input.values.shape() && !repeats_elements(shape, input.layout.strides) && !random.one_in(3))
    return slot;

  slot.layout =
      make_layout(random, shape, random.pick({Order::kC, Order::kC, Order::kReversed, Order::kFortran}));
  const int64_t input_begin =
      extent_of(input.values.shape(), input.layout.strides).begin * input.values.type().width;
  slot.origin += (input_begin / width - extent_of(shape, slot.layout.strides).begin) * width;
  return slot;
}

/// One case through each entry point.
class CaseRun : PlacedCase {
 public:
  using PlacedCase::PlacedCase;

  /// The results of one run, right or wrong.
  std::vector<Tensor> actual_outputs() const {
    const OwnedResult result = call_for_result(tp_op_run, inputs_, {});
    std::vector<Tensor> outputs;
    for (const Tensor& expected : test_.outputs) {
      const DLTensor& tensor = *tp_result_tensor(result.get(), outputs.size());
      Bytes bytes(expected.bytes().size());
      backend_.download(bytes.data(), static_cast<const uint8_t*>(tensor.data) + tensor.byte_offset,
                        bytes.size());
      Tensor& output = outputs.emplace_back(expected.type(), expected.shape());
      const int width = output.type().width;
      for (int64_t i = 0; i < output.size(); ++i) output.set_bits(i, load_bits(&bytes[i * width], width));
    }
    return outputs;
  }

  void run(const std::vector<Setting>& settings) {
    under_each(settings, "tp_op_run", [&] {
      const OwnedResult result = call_for_result(tp_op_run, inputs_, test_.error);
      if (result) check_values(result.get());
    });
  }

  void run_into(const std::vector<Setting>& settings, Order order) {
    Outputs outputs = place_outputs(order);
    run_into(settings, "tp_op_run_into", inputs_, outputs);
  }

  void run_over_an_input(const std::vector<Setting>& settings) {
    if (test_.inputs.empty()) return;
    const int64_t input_index = random_.below(std::ssize(test_.inputs));
    const int64_t output_index = random_.below(std::ssize(test_.outputs));
    run_over(settings, input_index, output_index,
             overlapping_slot(random_, test_.inputs[input_index], test_.outputs[output_index]));
  }

  void run_in_place(const std::vector<Setting>& settings) {
    const Input& input = test_.inputs.at(0);
    if (repeats_elements(input.values.shape(), input.layout.strides)) return;
    run_over(settings, 0, 0, {&test_.outputs.at(0), {input.layout.strides}, true});
  }

  void run_with_allocator(const std::vector<Setting>& settings) {
    Outputs outputs = place_outputs(random_.one_in(2) ? Order::kC : random_output_order(random_));
    under_each(settings, "tp_op_run_with_allocator", [&] {
      Allocation allocation{this, &outputs, Dims(test_.outputs.size(), 0)};
      const tp_call call = call_with(inputs_);
      check_status(tp_op_run_with_allocator(op_, &call, allocate, &allocation), test_.op, test_.error);
      if (!test_.error && allocation.calls != Dims(test_.outputs.size(), 1)) {
        throw Mismatch("the allocator's calls for each output were " + to_string(allocation.calls));
      }
      check_and_reset(outputs);
    });
  }

  void infer(const std::vector<Setting>& settings) {
    under_each(settings, "tp_op_infer", [&] {
      if (test_.error && test_.error->lies_in_values) return;
      infer_from(inputs_, test_.error);
      if (test_.error) return;

      std::vector<DLTensor> needed = inputs_;
      for (DLTensor& input : needed) drop_data(input);
      for (const size_t index : test_.shape_inputs) needed[index] = inputs_[index];
      infer_from(needed, {});
      for (const size_t index : test_.shape_inputs) {
        if (test_.inputs[index].values.size() == 0) continue;
        std::vector<DLTensor> too_few = needed;
        drop_data(too_few[index]);
        infer_from(too_few, ExpectedError{TP_ERROR_NEEDS_VALUES, {}});
      }
    });
  }

 private:
  struct Allocation {
    const CaseRun* run;
    const Outputs* outputs;
    Dims calls;
  };

  static void drop_data(DLTensor& tensor) {
    tensor.data = nullptr;
    tensor.byte_offset = 0;
  }

  static int32_t allocate(void* context, size_t index, DLTensor* output) {
    auto& [run, outputs, calls] = *static_cast<Allocation*>(context);
    if (index >= calls.size() || !describes(*output, run->test_.outputs[index], run->backend_.device()))
      return 1;
    ++calls[index];
    const DLTensor& buffer = outputs->tensors[index];
    output->data = buffer.data;
    output->byte_offset = buffer.byte_offset;
    if (buffer.strides != nullptr) std::copy_n(buffer.strides, buffer.ndim, output->strides);
    return 0;
  }

  template <typename Trial>
  void under_each(const std::vector<Setting>& settings, const std::string& how, const Trial& trial) {
    for (const Setting& setting : settings) {
      setting.apply();
      try {
        trial();
        // A changed input stays changed, so one look is enough.
        if (&setting != &settings.back()) continue;
        check_inputs_untouched();
      } catch (const Mismatch& mismatch) {
        throw Mismatch(how + ", " + setting.name + ": " + mismatch.what());
      }
    }
  }

  /// Null after an expected error.
  OwnedResult call_for_result(decltype(&tp_op_run) function, const std::vector<DLTensor>& inputs,
                              const std::optional<ExpectedError>& error) const {
    const tp_call call = call_with(inputs);
    tp_result* pointer = nullptr;
    tp_error* status = function(op_, &call, &pointer);
    OwnedResult result(pointer, tp_result_free);
    check_status(status, test_.op, error);
    if (error && pointer != nullptr) throw Mismatch("there is both an error and a result");
    if (!error) check_shapes(pointer);
    return result;
  }

  void infer_from(const std::vector<DLTensor>& inputs, const std::optional<ExpectedError>& error) const {
    const OwnedResult result = call_for_result(tp_op_infer, inputs, error);
    for (size_t i = 0; i < tp_result_count(result.get()); ++i) {
      if (tp_result_tensor(result.get(), i)->data != nullptr) throw Mismatch(output_name(i) + " has data");
    }
  }

  void run_into(const std::vector<Setting>& settings, const std::string& how,
                const std::vector<DLTensor>& inputs, Outputs& outputs) {
    under_each(settings, how, [&] {
      const tp_call call = call_with(inputs);
      check_status(tp_op_run_into(op_, &call, outputs.tensors.data(), outputs.tensors.size()), test_.op,
                   test_.error);
      check_and_reset(outputs);
    });
  }

  void run_over(const std::vector<Setting>& settings, int64_t input_index, int64_t output_index,
                const Slot& slot) {
    const Input& input = test_.inputs[input_index];
    Outputs outputs = place_outputs(Order::kC);
    Arena& shared = outputs.arenas[output_index] = Arena(backend_, {{&input.values, input.layout}, slot});
    std::vector<DLTensor> inputs = inputs_;
    inputs[input_index] = shared.tensor(0);
    outputs.tensors[output_index] = shared.tensor(1);
    const std::string how =
        "tp_op_run_into, " + std::to_string(slot.origin) + " bytes from input " + std::to_string(input_index);
    run_into(settings, how, inputs, outputs);
  }
};

}  // namespace

void adapt_case(Case& test, Backend& backend, Random& random) {
  if (test.needs_index_order && !backend.keeps_index_order())
    test.outputs = CaseRun(test, backend, random).actual_outputs();
}

void run_case(const Case& test, Scale scale, Backend& backend, const std::vector<Setting>& settings,
              Random& random) {
  const auto any_setting = [&] { return std::vector{random.pick(settings)}; };
  const auto affordable_settings = [&] { return scale == Scale::kSmall ? settings : any_setting(); };

  CaseRun run(test, backend, random);
  run.run_into(settings, Order::kC);
  run.run(any_setting());
  run.infer(any_setting());
  if (scale == Scale::kStreaming) return;
  run.run_into(affordable_settings(), random_output_order(random));
  run.run_over_an_input(affordable_settings());
  if (test.in_place) run.run_in_place(affordable_settings());
  if (scale == Scale::kSmall) run.run_with_allocator(any_setting());
}

}  // namespace conformance
