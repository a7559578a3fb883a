/* The C API: an op into the caller's buffer, an op that allocates its result, and an error. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <tadpole/tadpole.h>

static void check(tp_error* error) {
  if (error == NULL) return;
  (void)fprintf(stderr, "%s\n", tp_error_message(error));
  tp_error_free(error);
  exit(EXIT_FAILURE);
}

/* A view of the caller's memory. Null strides mean C order. */
static DLTensor tensor(void* data, DLDataType dtype, int rank, int64_t* shape) {
  return (DLTensor){.data = data, .device = {kDLCPU, 0}, .ndim = rank, .dtype = dtype, .shape = shape};
}

int main(void) {
  const DLDataType boolean = {TP_DL_BOOL, 8, 1};
  const DLDataType float32 = {kDLFloat, 32, 1};
  int64_t shape[] = {2, 3};
  uint8_t mask[] = {1, 0, 0, 1, 0, 1};
  float x[] = {1, 2, 3, 4, 5, 6};
  float zero = 0;
  float chosen[6];

  const DLTensor inputs[] = {tensor(mask, boolean, 2, shape), tensor(x, float32, 2, shape),
                             tensor(&zero, float32, 0, NULL)};
  const DLTensor output = tensor(chosen, float32, 2, shape);
  tp_call call = {.struct_size = sizeof(tp_call), .inputs = inputs, .num_inputs = 3};

  const tp_op* where = NULL;
  check(tp_op_find("where", &where));
  check(tp_op_run_into(where, &call, &output, 1));
  printf("where:");
  for (int i = 0; i < 6; ++i) printf(" %g", chosen[i]);

  /* This result's shape depends on the data, so Tadpole allocates it. */
  const tp_op* nonzero = NULL;
  tp_result* result = NULL;
  call.num_inputs = 1;
  check(tp_op_find("nonzero", &nonzero));
  check(tp_op_run(nonzero, &call, &result));
  const DLTensor* found = tp_result_tensor(result, 0);
  const int64_t* coordinates = (const int64_t*)((const char*)found->data + found->byte_offset);
  printf("\nnonzero:");
  for (int64_t i = 0; i < found->shape[0]; ++i) {
    printf(" (%" PRId64 ", %" PRId64 ")", coordinates[2 * i], coordinates[2 * i + 1]);
  }
  tp_result_free(result);

  /* One input is too few for where. */
  tp_error* error = tp_op_run_into(where, &call, &output, 1);
  printf("\nerror %" PRId32 ": %s\n", tp_error_code(error), tp_error_message(error));
  tp_error_free(error);
  return EXIT_SUCCESS;
}
