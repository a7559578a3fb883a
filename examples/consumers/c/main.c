/* Runs `where`, and says how many ops this Tadpole has. */
#include <stdio.h>
#include <stdlib.h>
#include <tadpole/tadpole.h>

int main(void) {
  int64_t length = 3;
  uint8_t mask[] = {1, 0, 1};
  float x[] = {1, 2, 3};
  float y[] = {-1, -2, -3};
  float chosen[3];

  const DLTensor inputs[] = {{mask, {kDLCPU, 0}, 1, {TP_DL_BOOL, 8, 1}, &length, NULL, 0},
                             {x, {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, &length, NULL, 0},
                             {y, {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, &length, NULL, 0}};
  const DLTensor output = {chosen, {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, &length, NULL, 0};
  const tp_call call = {.struct_size = sizeof(tp_call), .inputs = inputs, .num_inputs = 3};

  const tp_op* where = NULL;
  tp_error* error = tp_op_find("where", &where);
  if (error == NULL) error = tp_op_run_into(where, &call, &output, 1);
  if (error != NULL) {
    (void)fprintf(stderr, "%s\n", tp_error_message(error));
    tp_error_free(error);
    return EXIT_FAILURE;
  }
  printf("where: %g %g %g\nops: %zu\n", chosen[0], chosen[1], chosen[2], tp_op_count());
  return EXIT_SUCCESS;
}
