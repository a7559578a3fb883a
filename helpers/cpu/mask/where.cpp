#include "helpers/cpu/helpers.h"
#include "helpers/cpu/loop/map_elements.h"
#include "helpers/cpu/mask/blend.h"

namespace tadpole::cpu {

void where(const NDArray& cond, const NDArray& x, const NDArray& y, const NDArray& out) {
  map_elements(kernels::blend_kernel(out.item_size()), out,
               {mask_input(cond), {x, out.dtype()}, {y, out.dtype()}});
}

}  // namespace tadpole::cpu
