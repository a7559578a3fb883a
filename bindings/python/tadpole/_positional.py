# Generated from the declarations in ops/. To update it: cmake --build build --target tadpole_python_api
# ruff: noqa
# fmt: off
"""The order of each built-in op's parameters, which callers rely on.

Generating keeps each line's order and appends what the op has gained. Until an op is released, its line may
be deleted, to have it ordered afresh.
"""

ORDER: dict[str, str] = {
    "Where": "cond x y",
    "add": "x y",
    "argmax": "x axis keep_dims last_tie",
    "argmin": "x axis keep_dims last_tie",
    "boolean_and": "x y",
    "boolean_mask": "x mask axis",
    "boolean_not": "x",
    "boolean_or": "x y",
    "cast": "x dtype",
    "concat": "inputs axis",
    "equals": "x y",
    "filter_logits": "logits temperature top_k top_p min_p mask packed bit_offset",
    "gather": "x indices axis fill",
    "gather_elements": "x indices axis fill",
    "gather_nd": "x indices batch_dims fill",
    "greater": "x y",
    "greater_equal": "x y",
    "hardmax": "x axis all_ties",
    "identity": "x",
    "less": "x y",
    "less_equal": "x y",
    "matmul": "a b transpose_a transpose_b allow_tf32",
    "matmul_top_k": "queries items k allow_tf32 mask",
    "multiply": "x y",
    "nonzero": "x size fill",
    "not_equals": "x y",
    "onehot": "indices depth axis on off wrap_negative dtype",
    "pad": "x paddings mode value",
    "penalize": "logits history repetition frequency presence",
    "permute": "x axes",
    "reshape": "x shape",
    "sample": "logits uniform temperature top_k top_p min_p mask packed bit_offset",
    "scatter_add": "x indices updates axis skip_outside",
    "scatter_elements": "x indices updates axis reduction skip_outside",
    "scatter_max": "x indices updates axis skip_outside",
    "scatter_min": "x indices updates axis skip_outside",
    "scatter_mul": "x indices updates axis skip_outside",
    "scatter_nd_add": "x indices updates skip_outside",
    "scatter_nd_update": "x indices updates reduction skip_outside",
    "scatter_sub": "x indices updates axis skip_outside",
    "scatter_upd": "x indices updates axis skip_outside",
    "select": "cond x y axis",
    "slice": "x begin size",
    "strided_slice": "x begin end strides begin_mask ellipsis_mask end_mask new_axis_mask shrink_axis_mask",
    "subtract": "x y",
    "top_k": "x k axis sorted largest mask",
    "where": "cond x y",
}
