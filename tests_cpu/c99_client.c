/* Compiled as strict C99, with tadpole.h first to show that it stands alone. */
#include "tadpole/tadpole.h"

#include "tadpole/tadpole_graph.h"

#if __STDC_VERSION__ != 199901L || !defined(__STRICT_ANSI__)
#error "this file must be compiled with -std=c99"
#endif

int c99_client_count_nonzero(const float* values, int64_t length, int64_t* count) {
  const DLTensor input = {
      .data = (void*)values, .device = {kDLCPU, 0}, .ndim = 1, .dtype = {kDLFloat, 32, 1}, .shape = &length};
  const tp_call call = {.struct_size = sizeof(tp_call), .inputs = &input, .num_inputs = 1};
  const tp_op* op = NULL;
  tp_result* result = NULL;
  tp_error* error = tp_op_find("nonzero", &op);
  if (error == NULL) error = tp_op_run(op, &call, &result);
  if (error == NULL) *count = tp_result_tensor(result, 0)->shape[0];
  const int code = tp_error_code(error);
  tp_result_free(result);
  tp_error_free(error);
  return code;
}
