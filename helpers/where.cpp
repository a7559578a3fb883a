#include "helpers/where.h"

#include "cuda/backend.h"
#include "helpers/elementwise.h"
#include "helpers/kernels/blend.h"

namespace tadpole::helpers {

void where(const NDArray& cond, const NDArray& x, const NDArray& y, const NDArray& out) {
  if (on_cuda(out)) return cuda_helpers()->where(cond, x, y, out);
  map_elements(kernels::blend_kernel(out.item_size()), out,
               {mask_input(cond), {x, out.dtype()}, {y, out.dtype()}});
}

}  // namespace tadpole::helpers
